"""Fast marching against eikonalfm, on a smooth map with slow blobs, from seeded random places."""

from functools import partial

import eikonalfm
import numpy as np
from scipy import ndimage

from _timing import race, report
from footfall.models.crowd_energy.fast_marching import march, route
from footfall.models.crowd_energy.routes import each

for columns, rows in ((480, 270), (1920, 1080)):
    random = np.random.default_rng(0)
    noise = ndimage.zoom(random.normal(size=(18, 32)), rows / 18)
    speed = np.exp(-(np.maximum(noise, 0) ** 2)).clip(1 / 30)
    slowness = (1 / speed).astype(np.float32)
    pairs = random.integers(0, (columns, rows), (60 if rows < 500 else 12, 2, 2))

    def theirs(speed=speed, pairs=pairs):
        return [eikonalfm.fast_marching(speed, tuple(start[::-1]), (1, 1), 1) for start, _ in pairs]

    def whole(slowness=slowness, pairs=pairs):
        return [march(slowness, [start]) for start, _ in pairs]

    def between(slowness=slowness, pairs=pairs):
        return [route(slowness, start * 1.0, goal * 1.0, 32) for start, goal in pairs]

    def in_parallel(slowness=slowness, pairs=pairs):
        return each(partial(route, slowness, points=32), *pairs.swapaxes(0, 1) * 1.0)

    peer, maps, routes, parallel = race(theirs, whole, between, in_parallel, rounds=3 if rows < 500 else 1)
    one = pairs[:1]
    error = np.abs(whole(pairs=one)[0] - (exact := theirs(pairs=one)[0])).max() / exact.max()
    report(
        f"Fast marching, {columns}x{rows}: a whole map against eikonalfm",
        f"{peer / maps:.1f}x",
        f"differs by {error:.0e}",
    )
    report(
        f"Fast marching, {columns}x{rows}: between two points",
        f"{peer / routes:.1f}x",
        f"{peer / parallel:.1f}x on all cores",
    )

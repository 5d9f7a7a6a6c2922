"""The peak memory of ingesting simulated clips and reading them all back, for 480 and for 4,800."""

import resource
import tempfile
from pathlib import Path

import numpy as np

from _timing import report
from footfall.data.simulations.motion import save
from footfall.tasks.action.task import Action
from footfall.tasks.base import chunks
from support.inputs import read

peaks, random = [], np.random.default_rng(0)
for count in (480, 4800):
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            save(Path(folder, f"{number}.mp4"), random.integers(0, 255, (3, 48, 64, 3), np.uint8), 8)
        clips = read("clips", folder)
        examples = Action.from_data(clips, {"frames": 3}).examples(clips, clips.groups.index)
        for indices in chunks(examples, 16):
            examples.batch(indices)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
decoded = count * 3 * 160 * 120 * 3 / 2**20
report(
    "Clips: peak memory at ten times the data",
    f"{peaks[1] / peaks[0]:.2f}x",
    f"{peaks[1]:.0f} MB, for {decoded:.0f} MB of frames",
)

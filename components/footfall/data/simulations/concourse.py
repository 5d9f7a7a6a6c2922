"""The simulated square, with groups that stand about in it."""

from pathlib import Path

import numpy as np
import pandas as pd

from footfall.config.source import Source
from footfall.data.simulations.crowd import simulate

PIXELS = 40  # to a metre, for an imagined camera straight overhead


def write(folder: Path, seed: int = 0) -> Source:
    folder.mkdir(parents=True, exist_ok=True)
    frame, person, x, y = simulate(720, seed, arrivals=0.6, groups=24).T
    box = {
        "left": (x + 10) * PIXELS - 9,
        "top": (y + 10) * PIXELS - 59,
        "width": 20,
        "height": 60,
        "confidence": 1,
    }
    rows = pd.DataFrame({"frame": frame + 1, "id": person}, dtype=np.int64).assign(**box).round(1)
    rows.to_csv(folder / "simulated-concourse.txt", header=False, index=False)
    return Source(format="mot", paths=[str(folder)], fps=25, homography=(1, 0, 0, 0, 1, 0, 0, 0, PIXELS))

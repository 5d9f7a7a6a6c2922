"""People who walk with a phone in their pocket, and do one other thing for a few seconds."""

from pathlib import Path

import numpy as np
import pandas as pd

from footfall.config.source import Source

RATE, LENGTH, BURST = 50, 512, 128
PEOPLE, RECORDINGS = 30, 9
# Steps a second, and the swing in g along x, y and z.
GAITS = {
    "walking": (1.8, (0.15, 0.3, 0.15)),
    "jogging": (2.8, (0.3, 0.9, 0.3)),
    "stairs": (1.4, (0.15, 0.35, 0.6)),
    "skipping": (2.2, (0.7, 0.5, 0.1)),
}


def write(folder: Path, seed: int = 0) -> Source:
    folder.mkdir(parents=True, exist_ok=True)
    random, time, tables = np.random.default_rng(seed), np.arange(LENGTH) / RATE, []
    for person in range(PEOPLE):
        quick, strong = random.normal(1, 0.08, 2)
        for recording in range(RECORDINGS):
            label, start = list(GAITS)[1 + recording % 3], random.integers(LENGTH - BURST)
            truth = (start <= np.arange(LENGTH)) & (np.arange(LENGTH) < start + BURST)
            phase = (
                2 * np.pi * quick * np.cumsum(np.where(truth, GAITS[label][0], GAITS["walking"][0])) / RATE
            )
            swing = strong * np.where(truth[:, None], GAITS[label][1], GAITS["walking"][1])
            signal = swing * np.sin(phase[:, None] + random.uniform(0, 6, 3))
            signal += random.normal([0, 1, 0], 0.08, (LENGTH, 3))
            about = {
                "person": f"simulated {person}",
                "recording": recording,
                "label": label,
                "truth": truth.astype(int),
            }
            tables.append(
                pd.DataFrame(signal.round(3), columns=["acc_x", "acc_y", "acc_z"]).assign(time=time, **about)
            )
    pd.concat(tables).to_csv(folder / "simulated-pockets.csv", index=False)
    return Source(format="signals", paths=[str(folder)])

"""An hour of New York's Grand Central Terminal. It is issued without an address to pin, so it is added by path."""

from dataclasses import replace

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.public import Public

FIRST_TEST_FRAME, FIRST_VALIDATION_FRAME = 80_000, 75_000


def early_and_late(tracks: Tracks) -> dict[str, Tracks]:
    """Tracks that end before frame 80,000 teach, and those that start there or later test. The rest are context."""
    frames = (tracks.table["time"] * 25).round().groupby(tracks.table["agent"], observed=True)
    first, last = frames.transform("min"), frames.transform("max")
    rules = [first >= FIRST_TEST_FRAME, last >= FIRST_TEST_FRAME, first >= FIRST_VALIDATION_FRAME]
    split = pd.Categorical.from_codes(
        np.select(rules, [0, 1, 2], 3), ["test", "neither", "validation", "train"]
    )
    return {"test": replace(tracks, table=tracks.table.assign(split=split, group=split))}


PUBLIC = Public(
    format="grand-central",
    terms="It is issued with no licence.",
    citation="Yi, Li and Wang, CVPR 2015.",
    folds=early_and_late,
)

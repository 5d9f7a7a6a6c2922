"""Assembling a table of tracks that may not fit in memory, a stretch of time at once."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data import bad_rows, spilling, splits
from footfall.data.kinds.tracks.data import Tracks

CYCLE = len(splits.CYCLE)
REACH = CYCLE * 2**28  # time blocks on either side of a file's middle


def in_pieces(
    blocks: Iterator[pd.DataFrame], assemble: Callable[[pd.DataFrame], Tracks], name_of: Callable[[str], str]
) -> Iterator[Tracks]:
    """The blocks have a `time` and a `recording`, which `assemble` renames as `name_of` does.

    Each piece is assembled with a time block more on both sides, so that resampling sees across its ends.
    """
    keys = _Keys()
    for rows, own in spilling.regrouped(blocks, keys.of, Tracks.part_rows, every=CYCLE, margin=1):
        tracks = assemble(rows)
        if own == spilling.ALL:
            yield tracks
            continue
        segments, names = tracks.segments, {name_of(name): name for name in keys.numbers}
        key = keys.of(
            pd.DataFrame({"recording": segments["recording"].map(names), "time": segments["start"]})
        )
        if (inside := (own.start <= key) & (key < own.stop)).any():
            yield tracks.select(segments[inside])


class _Keys:
    """They rise with the recording, and with the time block."""

    def __init__(self) -> None:
        self.numbers, self.zero = dict[str, int](), 0

    def of(self, rows: pd.DataFrame) -> NDArray[np.int64]:
        names, time = rows["recording"].astype("category").array, rows["time"].to_numpy()
        if not self.numbers:
            self.zero = int(bad_rows.usual(time) / splits.BLOCK_SECONDS) // CYCLE * CYCLE
        number = np.array([self.numbers.setdefault(name, len(self.numbers)) for name in names.categories])
        block = splits.block_of(time).clip(self.zero - REACH, self.zero + REACH)
        return np.asarray((number * 4 * REACH - self.zero)[names.codes] + block)

"""Frames of clips as examples, and as a stored model is given them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from footfall.data.checks import Check, require
from footfall.data.kinds.clips import contract
from footfall.data.pictures import Store, opened
from footfall.data.shelf import Shelf
from footfall.errors import DataError

MOST_DECODED = 2**30  # bytes


class Footage:
    """`table` has a row an example, and `pictures` [examples, time] says where its frames lie in the store."""

    def __init__(self, store: Store, table: pd.DataFrame, pictures: NDArray[np.int64]) -> None:
        self.store, self.table, self.pictures = store, table.reset_index(drop=True), pictures
        self._decoded = Shelf(MOST_DECODED)  # Decoding costs a small model a third of its step.

    def __len__(self) -> int:
        return len(self.table)

    def frames(self, indices: NDArray[np.int64]) -> Tensor:
        """[examples, time, height, width, channels], bytes."""
        numbers = self.pictures[indices].ravel()
        found = self._decoded.stack(
            numbers.tolist(), lambda new: (np.atleast_3d(self.store.picture(n)) for n in numbers[new])
        )
        return torch.from_numpy(found.reshape(len(indices), -1, *found.shape[1:]))

    def probe(self, index: int, steps: Sequence[int]) -> pd.DataFrame:
        return pd.DataFrame(
            {"picture": [self.store.content(number) for number in self.pictures[index, steps]]}
        )


def given(
    table: pd.DataFrame,
    shape: tuple[int, int, int],
    pick: Callable[[int], NDArray[np.int64]],
    at_once: int,
    checks: Sequence[Check],
) -> Iterator[tuple[np.ndarray, Tensor]]:
    """The names and frames of `at_once` clips at a time, from a table that has a row a frame, in order.

    `shape` is the width, height and channels to give them. `pick` says which of a clip's so many are wanted.
    The `checks` count shares of all clips, so they are made when the last has been given.
    """
    if "picture" not in table or table.empty:
        raise DataError("Clips need a `picture` column, with a row a frame.")
    pictures = table["picture"].to_numpy()
    number, names = pd.factorize(
        np.asarray(table.get("clip", np.zeros(len(table), int))), use_na_sentinel=False
    )
    clips = np.split(np.argsort(number, kind="stable"), np.bincount(number).cumsum()[:-1])

    def resized(row: int) -> np.ndarray:
        image = opened(pictures[row]).convert("L" if shape[2] == 1 else "RGB")
        return np.atleast_3d(np.asarray(image.resize(shape[:2], Image.Resampling.BOX)))

    measured: list[dict[str, float]] = []
    for start in range(0, len(clips), at_once):
        frames = [[resized(row) for row in rows[pick(len(rows))]] for rows in clips[start : start + at_once]]
        measured += map(contract.statistics, frames)
        yield names[start : start + at_once], torch.from_numpy(np.array(frames))
    titles = [f"the clip {name}" for name in names] if "clip" in table else ""
    require(pd.DataFrame(measured).assign(name=titles, frames=np.bincount(number)), checks, "a row a frame")

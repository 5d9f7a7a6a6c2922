"""Frames of clips as examples, and as a stored model is given them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from footfall.data.array_cache import ArrayCache
from footfall.data.kinds.clips import contract
from footfall.data.pictures import Pictures, opened
from footfall.data.validation.checks import Check, Limits, require
from footfall.system.errors import DataError

MAX_DECODED = 2**30  # bytes


class ClipExamples:
    """`table` has a row an example, and `pictures` [examples, time] says where its frames lie in the store."""

    def __init__(self, store: Pictures, table: pd.DataFrame, pictures: NDArray[np.int64]) -> None:
        self.store, self.table, self.pictures = store, table.reset_index(drop=True), pictures
        self._decoded = ArrayCache(MAX_DECODED)  # Decoding costs a small model a third of its step.

    def __len__(self) -> int:
        return len(self.table)

    def frames(self, indices: NDArray[np.int64]) -> Tensor:
        """[examples, time, height, width, channels], bytes."""
        numbers = self.pictures[indices].ravel()
        frames = self._decoded.stack(
            numbers.tolist(), lambda new: (np.atleast_3d(self.store.picture(n)) for n in numbers[new])
        )
        return torch.from_numpy(frames.reshape(len(indices), -1, *frames.shape[1:]))

    def input_example(self, index: int, steps: Sequence[int]) -> pd.DataFrame:
        return pd.DataFrame(
            {"picture": [self.store.content(number) for number in self.pictures[index, steps]]}
        )


def input_batches(
    table: pd.DataFrame,
    shape: tuple[int, int, int],
    pick: Callable[[int], NDArray[np.int64]],
    batch_size: int,
    checks: Sequence[Check],
    limits: Limits,
) -> Iterator[tuple[np.ndarray, Tensor]]:
    """The names and frames of `batch_size` clips at a time, from a table that has a row a frame, in order.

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
    for start in range(0, len(clips), batch_size):
        frames = [
            [resized(row) for row in rows[pick(len(rows))]] for rows in clips[start : start + batch_size]
        ]
        measured += map(contract.statistics, frames)
        yield names[start : start + batch_size], torch.from_numpy(np.array(frames))
    titles = [f"the clip {name}" for name in names] if "clip" in table else ""
    require(
        pd.DataFrame(measured).assign(name=titles, frames=np.bincount(number)),
        checks,
        limits,
        "a row a frame",
    )

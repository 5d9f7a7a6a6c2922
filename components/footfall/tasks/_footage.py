"""Frames of clips as examples, and as a stored model is given them."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from footfall.data.pictures import Store, opened
from footfall.errors import DataError

MOST_DECODED = 2**30  # bytes


class Footage:
    """`table` has a row an example, and `pictures` [examples, time] says where its frames lie in the store."""

    def __init__(self, store: Store, table: pd.DataFrame, pictures: NDArray[np.int64]) -> None:
        self.store, self.table, self.pictures = store, table.reset_index(drop=True), pictures
        self._decoded, self._places, self._shape = Store(), dict[int, int](), tuple[int, ...]()

    def __len__(self) -> int:
        return len(self.table)

    def frames(self, indices: NDArray[np.int64]) -> Tensor:
        """[examples, time, height, width, channels], bytes."""
        return torch.from_numpy(
            np.array([[self._frame(number) for number in row] for row in self.pictures[indices]])
        )

    def _frame(self, number: int) -> NDArray[np.uint8]:
        """Decoding costs a small model a third of its step, so frames are kept raw, on disk."""
        if number in self._places:
            return np.frombuffer(self._decoded.content(self._places[number]), np.uint8).reshape(self._shape)
        frame = np.atleast_3d(self.store.picture(number))
        if self._decoded.ends[-1] < MOST_DECODED:
            self._places[number], self._shape = self._decoded.add(frame.tobytes()), frame.shape
        return frame

    def probe(self, count: int) -> pd.DataFrame:
        return pd.DataFrame(
            {"picture": [self.store.content(number) for number in self.pictures[len(self) // 2, :count]]}
        )


def given(table: pd.DataFrame, width: int, height: int, channels: int) -> list[tuple[object, Tensor]]:
    """Each `clip` of a table that has a row a frame, in order, with its frames at this size."""
    if "picture" not in table or table.empty:
        raise DataError("Clips need a `picture` column, with a row a frame.")

    def resized(picture: object) -> np.ndarray:
        image = opened(picture).convert("L" if channels == 1 else "RGB")
        return np.atleast_3d(np.asarray(image.resize((width, height), Image.Resampling.BOX)))

    clips = table["picture"].groupby(table.get("clip", np.zeros(len(table), int)), sort=False, dropna=False)
    return [
        (name, torch.from_numpy(np.array([resized(picture) for picture in rows]))) for name, rows in clips
    ]

"""SignalWindows of signal as examples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from footfall.data.counting import spread
from footfall.tasks.base import Predict, Tensors

SAMPLES_PER_BATCH = 2**18


class SignalWindows:
    """`table` has a row an example: start and end in `samples`, and its `class`, or -1 where that is unknown.

    inputs   signal [stretches, time, channels], with each one's last sample repeated past its end; length [stretches]
    targets  label [stretches]
    """

    def __init__(
        self, samples: NDArray[np.float32], table: pd.DataFrame, truth: pd.DataFrame | None = None
    ) -> None:
        self.samples, self.table = torch.from_numpy(samples), table.reset_index(drop=True)
        self.truth = truth  # example, start, end; for scoring alone
        self.start, end, self.label = torch.from_numpy(
            table[["start", "end", "class"]].to_numpy(np.int64, copy=True)
        ).T
        self.length = end - self.start

    def __len__(self) -> int:
        return len(self.table)

    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        start, length = self.start[indices, None], self.length[indices]
        rows = start + torch.minimum(torch.arange(int(length.max())), length[:, None] - 1)
        signal = self.samples.index_select(0, rows.flatten()).unflatten(0, rows.shape)
        return {"signal": signal, "length": length}, {"label": self.label[indices]}

    def batches(self) -> Iterator[Tensors]:
        """The inputs of all examples, in order and in bounded memory."""
        size = max(1, SAMPLES_PER_BATCH // int(self.length.max()))
        return (
            self.batch(indices)[0] for indices in np.split(np.arange(len(self)), range(size, len(self), size))
        )


def cut(table: pd.DataFrame, length: int, stride: int) -> pd.DataFrame:
    """Windows that cover each row's start to end. The last ends with it, and a shorter row stays whole."""
    start, end = table["start"].to_numpy(), table["end"].to_numpy()
    row, place = spread(1 + -(-np.maximum(end - start - length, 0) // stride))
    first = np.minimum(start[row] + stride * place, end[row] - length).clip(start[row])
    return table.iloc[row].assign(start=first, end=np.minimum(first + length, end[row]))


def predict_all(examples: SignalWindows, predict: Predict) -> Tensors:
    parts = [predict(inputs) for inputs in examples.batches()]
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


def whole_window_outputs(logits: Tensor, length: Tensor) -> Tensors:
    """The outputs of a model that does not say where: its one place is the whole stretch."""
    places = torch.stack([torch.zeros_like(length), length], 1)[:, None]
    return {"logits": logits, "places": places, "evidence": logits.log_softmax(1).amax(1, keepdim=True).exp()}

"""The frames task."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from footfall.data.counting import spread
from footfall.data.kinds.clips.contract import NOT_BLANK
from footfall.data.kinds.clips.data import Clips
from footfall.data.pictures import Pictures
from footfall.system.errors import DataError
from footfall.tasks._clips import ClipExamples, input_batches
from footfall.tasks.base import Predict, Scores, Task, Tensors, chunks, count_of
from footfall.tasks.frames.metrics import psnr, ssim

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BATCH_SIZE = 4  # windows


class Sequences(ClipExamples):
    def __init__(
        self, store: Pictures, table: pd.DataFrame, pictures: NDArray[np.int64], observed: int
    ) -> None:
        super().__init__(store, table, pictures)
        self.observed = observed

    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        frames = self.frames(indices)
        return {"past": frames[:, : self.observed]}, {"future": frames[:, self.observed :]}


class Frames(Task):
    name = "frames"
    kind = "clips"
    metric = "psnr"
    higher_is_better = True
    simulation = "motion"

    width: PositiveInt
    height: PositiveInt
    channels: PositiveInt
    observed: int = Field(10, ge=2)
    horizon: PositiveInt = 20

    @classmethod
    def from_data(cls, data: Clips, settings: Mapping[str, Any]) -> Self:
        return cls.parse({**settings, **data.about}, "Task settings")

    def examples(self, data: Clips, groups: Collection[str], *, training: bool = False) -> Sequences:
        rows, length = data.rows_of(groups), self.observed + self.horizon
        stride = np.ones(len(rows), int) if training else rows["stride"].to_numpy()
        clip, place = spread(((rows["frames"].to_numpy() - length) // stride + 1).clip(0))
        start = rows["first"].to_numpy()[clip] + stride[clip] * place
        return Sequences(data.store, rows.iloc[clip], start[:, None] + np.arange(length), self.observed)

    def score(self, examples: Sequences, predict: Predict, *, brief: bool = False) -> Scores:
        measures = {"psnr": psnr} if brief else {"psnr": psnr, "ssim": ssim}
        parts = []
        for indices in chunks(examples, BATCH_SIZE):
            inputs, targets = examples.batch(indices)
            predicted = predict(inputs)["future"].clamp(0, 255).round()
            parts.append(
                torch.stack([measure(predicted, targets["future"].float()) for measure in measures.values()])
            )
        steps = dict(zip(measures, torch.cat(parts, 1).double(), strict=True))  # each [windows, horizon]
        table = pd.DataFrame({name: values.mean(1).numpy() for name, values in steps.items()})
        whole = {
            f"{name}_{n:02d}": float(mean)
            for name, values in steps.items()
            for n, mean in enumerate(values.mean(0), 1)
        }
        return Scores(
            table.assign(group=examples.table["group"], label=examples.table["label"]), ("label",), whole
        )

    def baseline(self, data: Clips) -> tuple[str, Predict]:
        return "copying the last frame", lambda inputs: {
            "future": inputs["past"][:, [-1] * self.horizon].float()
        }

    def plots(self, examples: Sequences, predict: Predict) -> dict[str, "Figure"]:
        from footfall.tasks.frames import plots

        return {"frames": plots.frames(examples, predict)}

    def plot_answer(self, question: pd.DataFrame, answer: pd.DataFrame) -> "Figure":
        from footfall.tasks.frames import plots

        return plots.answer_plot(question, answer)

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        """For each `clip` and `step`: `pixels`, from 0 to 1, to be reshaped to height, width and channels."""

        def latest(length: int) -> NDArray[np.int64]:
            if length < self.observed:
                raise DataError(f"This model needs {self.observed} frames, and a clip has {length}.")
            return np.arange(length - self.observed, length)

        parts, steps = [], np.arange(1, self.horizon + 1)
        for names, past in input_batches(
            table, (self.width, self.height, self.channels), latest, BATCH_SIZE, [NOT_BLANK], self.limits
        ):
            pixels = predict({"past": past})["future"].clamp(0, 255).flatten(0, 1).flatten(1) / 255
            rows = pd.DataFrame({"clip": names.repeat(self.horizon), "step": np.tile(steps, len(names))})
            parts.append(rows.assign(pixels=list(pixels.numpy())))
        shape = {"height": self.height, "width": self.width, "channels": self.channels}
        return pd.concat(parts, ignore_index=True).assign(**shape)

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        return count_of(table, "clip") * self.horizon * self.width * self.height * self.channels

    def input_example(self, examples: Sequences, index: int) -> pd.DataFrame:
        return examples.input_example(index, range(self.observed))

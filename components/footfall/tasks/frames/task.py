"""The frames task."""

from collections.abc import Collection, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from footfall.data.counting import spread
from footfall.data.kinds.clips.contract import NOT_BLANK
from footfall.data.kinds.clips.data import Clips
from footfall.data.pictures import Store
from footfall.errors import DataError
from footfall.tasks import Predict, Scores, Task, Tensors, chunks, count_of
from footfall.tasks._footage import Footage, given
from footfall.tasks.frames.quality import psnr, ssim

AT_ONCE = 4  # windows


class Sequences(Footage):
    def __init__(self, store: Store, table: pd.DataFrame, pictures: NDArray[np.int64], observed: int) -> None:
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

    width: PositiveInt
    height: PositiveInt
    channels: PositiveInt
    observed: int = Field(10, ge=2)
    horizon: PositiveInt = 20

    @classmethod
    def pose(cls, data: Clips, settings: Mapping[str, Any]) -> Self:
        return cls.parse({**settings, **data.about}, "Task settings")

    def examples(self, data: Clips, groups: Collection[str], *, training: bool = False) -> Sequences:
        rows, length = data.rows_of(groups), self.observed + self.horizon
        stride = np.ones(len(rows), int) if training else rows["stride"].to_numpy()
        clip, place = spread(((rows["frames"].to_numpy() - length) // stride + 1).clip(0))
        start = rows["first"].to_numpy()[clip] + stride[clip] * place
        return Sequences(data.store, rows.iloc[clip], start[:, None] + np.arange(length), self.observed)

    def score(self, examples: Sequences, predict: Predict, *, brief: bool = False) -> Scores:
        measures = {"psnr": psnr} if brief else {"psnr": psnr, "ssim": ssim}
        found = []
        for indices in chunks(examples, AT_ONCE):
            inputs, targets = examples.batch(indices)
            predicted = predict(inputs)["future"].clamp(0, 255).round()
            found.append(
                torch.stack([measure(predicted, targets["future"].float()) for measure in measures.values()])
            )
        steps = dict(zip(measures, torch.cat(found, 1).double(), strict=True))  # each [windows, horizon]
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

    def pictures(self, examples: Sequences, predict: Predict) -> dict[str, Figure]:
        """Two windows, evenly spread and so not chosen by how well they went."""
        figure = Figure(figsize=(12, 7.4), layout="constrained")
        inputs, targets = examples.batch(np.linspace(0, len(examples) - 1, 4).astype(int)[1:-1])
        both = torch.stack([targets["future"], predict(inputs)["future"].clamp(0, 255).byte()], 1).flatten(
            0, 1
        )
        for number, (row, future) in enumerate(zip(figure.subplots(4, 7), both, strict=True)):
            frames = torch.cat([inputs["past"][number // 2, -1:], future])
            for axes, step in zip(row, np.linspace(0, self.horizon, 7).round().astype(int), strict=True):
                axes.imshow(frames[step].squeeze(2).numpy(), cmap="gray", vmin=0, vmax=255)
                axes.set(xticks=[], yticks=[], title="" if number else f"+{step}" if step else "last seen")
            row[0].set_ylabel("predicted" if number % 2 else "true")
        return {"frames": figure}

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        """For each `clip` and `step`: `pixels`, from 0 to 1, to be reshaped to height, width and channels."""

        def latest(length: int) -> NDArray[np.int64]:
            if length < self.observed:
                raise DataError(f"This model needs {self.observed} frames, and a clip has {length}.")
            return np.arange(length - self.observed, length)

        found, steps = [], np.arange(1, self.horizon + 1)
        for names, past in given(
            table, (self.width, self.height, self.channels), latest, AT_ONCE, [NOT_BLANK]
        ):
            pixels = predict({"past": past})["future"].clamp(0, 255).flatten(0, 1).flatten(1) / 255
            rows = pd.DataFrame({"clip": names.repeat(self.horizon), "step": np.tile(steps, len(names))})
            found.append(rows.assign(pixels=list(pixels.numpy())))
        shape = {"height": self.height, "width": self.width, "channels": self.channels}
        return pd.concat(found, ignore_index=True).assign(**shape)

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        return count_of(table, "clip") * self.horizon * self.width * self.height * self.channels

    def probe(self, examples: Sequences, index: int) -> pd.DataFrame:
        return examples.probe(index, range(self.observed))


TASK = Frames

"""The forecast task."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt

from footfall.data.counting import spread
from footfall.data.kinds.tracks.data import Tracks
from footfall.system.errors import UsageError
from footfall.tasks._padding import padded_size
from footfall.tasks.base import Animation, Predict, Scores, Task, Tensors, chunks, count_of
from footfall.tasks.forecast import inference
from footfall.tasks.forecast.examples import Windows
from footfall.tasks.forecast.metrics import conditional, errors, likelihood
from footfall.tasks.forecast.realism import Realism

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BATCH_SIZE = 128
ENOUGH_PATHS = 1000  # to follow training by
DAMPINGS = (1.0, 0.9)
CROWDS = {"up to 5 in view": 5, "6 to 20 in view": 20, "over 20 in view": np.inf}


class Forecast(Task):
    name = "forecast"
    kind = "tracks"
    metric = "ade"
    higher_is_better = False
    simulation = "crowd"
    answer_options: ClassVar[Mapping[str, int | float | str | bool]] = {"samples": 0}

    step: PositiveFloat  # seconds
    observed: int = Field(8, ge=2)
    horizon: PositiveInt = 12
    samples: PositiveInt = 20  # K, in "best of K"
    stride: PositiveInt = 1  # steps from one scored window to the next
    damping: float | None = Field(None, gt=0, le=1)  # the baseline's; by default, whichever validates better

    @classmethod
    def from_data(cls, data: Tracks, settings: Mapping[str, Any]) -> Self:
        if "step" in settings:
            raise UsageError("The step belongs to the dataset. Set it with `footfall data add --step`.")
        return cls.parse({**data.scene.get(cls.name, {}), **settings, "step": data.step}, "Task settings")

    def adapt_predictor(self, other: Self, predict: Predict) -> Predict | None:
        same = (self.step, self.observed, self.horizon) == (other.step, other.observed, other.horizon)
        return predict if same else None

    def examples(self, data: Tracks, groups: Collection[str], *, training: bool = False) -> Windows:
        usable = data.table["group"].isin(groups).to_numpy()
        windows = Windows(data, self.observed, self.horizon, usable)
        if training:
            return windows.select(windows.scored)
        first = pd.Series(data.tick).groupby(data.table["recording"], observed=True).transform("min")
        on_stride = (data.tick - first.to_numpy() - self.observed + 1) % self.stride == 0
        return windows.select(windows.scored & on_stride)

    def subsample_validation(self, examples: Windows) -> Windows:
        """Windows a step apart share all but a step, so many of them say little more than a few."""
        every = min(max(1, self.observed // self.stride), max(1, examples.size.sum() // ENOUGH_PATHS))
        examples.start, examples.size = examples.start[::every], examples.size[::every]
        return examples

    def output_shapes(self, inputs: Tensors) -> Mapping[str, tuple[int | str, ...]]:
        agents = len(inputs["past"])
        return {"best": (agents, self.horizon, 2), "samples": (agents, "K", self.horizon, 2)}

    def padded(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        """Every scene gets as many agents, the added ones never seen. `seats` [scenes, agents] numbers them."""
        sizes = np.bincount(inputs["scene"])
        seats = torch.arange(len(sizes) * (width := padded_size(int(sizes.max())))).view(-1, width)
        taken = seats[spread(sizes)]
        inputs, targets = (
            {
                name: t.new_zeros(seats.numel(), *t.shape[1:]).index_copy_(0, taken, t)
                for name, t in part.items()
            }
            for part in (inputs, targets)
        )
        return inputs | {"scene": seats.flatten() // width, "seats": seats}, targets

    def score(self, examples: Windows, predict: Predict, *, brief: bool = False) -> Scores:
        parts, realism, given = [], Realism(self.step), []
        for indices in chunks(examples, BATCH_SIZE):
            inputs, targets = examples.batch(indices)
            outputs = predict(inputs | ({"brief": torch.tensor(True)} if brief else {}))
            parts.append(errors(inputs, targets, outputs, brief=brief))
            if not brief:
                parts[-1] |= likelihood(inputs, targets, predict)
                given.append(conditional(inputs, targets, predict))
                realism.add(inputs, targets, outputs)
        whole = {} if brief else {"conditional_ade": float(torch.cat(given).mean()), **realism.distances()}
        everyone = np.arange(len(examples))
        rows = examples.describe(everyone)[examples.scored[examples.members(everyone)[0]]]
        table = pd.DataFrame({name: torch.cat([part[name] for part in parts]).double() for name in parts[0]})
        if "game" in rows:
            slices = {"role": rows["role"].array}
        else:
            crowd = pd.cut(rows["crowd"], [0, *CROWDS.values()], labels=list(CROWDS))
            slices = {"recording": rows["recording"].array, "crowd": crowd.array}
        return Scores(table.assign(group=rows["group"].array, **slices), tuple(slices), whole)

    def baseline(self, data: Tracks) -> tuple[str, Predict]:
        damping = self.damping
        if damping is None:
            validation = self.subsample_validation(self.examples(data, data.names("validation")))
            scores = [
                self.score(validation, partial(self._constant_velocity, d), brief=True) for d in DAMPINGS
            ]
            damping = DAMPINGS[np.argmin([score.means()["ade"] for score in scores])]
        name = "constant velocity" if damping == 1 else f"velocity damped by {damping:g} a step"
        return name, partial(self._constant_velocity, damping)

    def _constant_velocity(self, damping: float, inputs: Tensors) -> Tensors:
        last, before = inputs["past"][:, -1:], inputs["past"][:, -2:-1]
        best = last + (last - before) * (damping ** torch.arange(1, self.horizon + 1)).cumsum(0)[:, None]
        return {"best": best, "samples": best[:, None]}

    def plots(self, examples: Windows, predict: Predict) -> dict[str, "Figure | Animation"]:
        from footfall.tasks.forecast import pitch_plots, plots

        if "pitch" not in examples.tracks.scene:
            return {"paths": plots.paths(examples, predict)}
        return {
            "plays": pitch_plots.still(examples, predict),
            "play": pitch_plots.animated(examples, predict),
        }

    def plot_answer(self, question: pd.DataFrame, answer: pd.DataFrame) -> "Figure":
        from footfall.tasks.forecast import plots

        return plots.answer_plot(question, answer)

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        samples = int(options.get("samples", 0))
        if not 0 <= samples <= self.samples:
            raise UsageError(f"This model gives 0 to {self.samples} samples, not {samples}.")
        return inference.forecast(
            table, predict, self.step, self.observed, self.horizon, samples, self.limits
        )

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        paths = 1 + min(options.get("samples", 0), self.samples)
        return int(count_of(table, "recording", "id") * paths * self.horizon * 6)

    def input_example(self, examples: Windows, index: int) -> pd.DataFrame:
        row, _ = examples.members(np.array([index]))
        back = np.arange(self.observed)
        rows = (row[:, None] - back)[back <= examples.before[row, None]]
        past = examples.tracks.table.iloc[np.sort(rows)]
        return (
            past.filter(["time", "x", "y", "team", "role"])
            .assign(id=past["agent"].cat.codes)
            .reset_index(drop=True)
        )

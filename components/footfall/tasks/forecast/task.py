"""The forecast task."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt

from footfall.data.kinds.tracks.assembly import ordered
from footfall.data.kinds.tracks.data import Tracks, continues
from footfall.data.kinds.tracks.resampling import resample
from footfall.errors import DataError, UsageError
from footfall.tasks import Predict, Scores, Task, Tensors, chunks
from footfall.tasks.forecast.metrics import errors
from footfall.tasks.forecast.windows import Windows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WINDOWS_AT_ONCE = 128
DAMPINGS = (1.0, 0.9)
CROWDS = {"up to 5 in view": 5, "6 to 20 in view": 20, "over 20 in view": np.inf}


class Forecast(Task):
    name = "forecast"
    kind = "tracks"
    metric = "ade"
    higher_is_better = False
    answer_options: ClassVar[Mapping[str, int | float | str | bool]] = {"samples": 0}

    step: PositiveFloat  # seconds
    observed: int = Field(8, ge=2)
    horizon: PositiveInt = 12
    samples: PositiveInt = 20  # K, in "best of K"
    stride: PositiveInt = 1  # steps from one scored window to the next
    damping: float | None = Field(None, gt=0, le=1)  # the baseline's; by default, whichever validates better

    @classmethod
    def pose(cls, data: Tracks, settings: Mapping[str, Any]) -> Self:
        if "step" in settings:
            raise UsageError("The step belongs to the dataset. Set it with `footfall data add --step`.")
        return cls.parse({**data.scene.get(cls.name, {}), **settings, "step": data.step}, "Task settings")

    def comparable(self, other: Self) -> bool:
        return (self.step, self.observed, self.horizon) == (other.step, other.observed, other.horizon)

    def examples(self, data: Tracks, groups: Collection[str], *, training: bool = False) -> Windows:
        usable = data.table["group"].isin(groups).to_numpy()
        windows = Windows(data, self.observed, self.horizon, usable)
        if training:
            return windows.select(windows.scored)
        first = pd.Series(data.tick).groupby(data.table["recording"], observed=True).transform("min")
        on_stride = (data.tick - first.to_numpy() - self.observed + 1) % self.stride == 0
        return windows.select(windows.scored & on_stride)

    def score(self, examples: Windows, predict: Predict, *, brief: bool = False) -> Scores:
        found = []
        for indices in chunks(examples, WINDOWS_AT_ONCE):
            inputs, targets = examples.batch(indices)
            found.append(errors(inputs, targets, predict(inputs), brief=brief))
        everyone = np.arange(len(examples))
        rows = examples.describe(everyone)[examples.scored[examples.members(everyone)[0]]]
        table = pd.DataFrame({name: torch.cat([part[name] for part in found]).double() for name in found[0]})
        labels = {
            "group": rows["group"].array,
            "recording": rows["recording"].array,
            "crowd": pd.cut(rows["crowd"], [0, *CROWDS.values()], labels=list(CROWDS)).array,
        }
        return Scores(table.assign(**labels), ("recording", "crowd"))

    def baseline(self, data: Tracks) -> tuple[str, Predict]:
        damping = self.damping
        if damping is None:
            validation = self.examples(data, data.names("validation"))
            scores = [self.score(validation, partial(self._coast, d), brief=True) for d in DAMPINGS]
            damping = DAMPINGS[np.argmin([score.means()["ade"] for score in scores])]
        name = "constant velocity" if damping == 1 else f"velocity damped by {damping:g} a step"
        return name, partial(self._coast, damping)

    def _coast(self, damping: float, inputs: Tensors) -> Tensors:
        last, before = inputs["past"][:, -1:], inputs["past"][:, -2:-1]
        best = last + (last - before) * (damping ** torch.arange(1, self.horizon + 1)).cumsum(0)[:, None]
        return {"best": best, "samples": best[:, None]}

    def pictures(self, examples: Windows, predict: Predict) -> dict[str, "Figure"]:
        from footfall.tasks.forecast.pictures import paths

        return {"paths": paths(examples, predict)}

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        """Rows of id, time (seconds), x and y (metres), onward from the end of each `recording`.

        With `samples`, that many alternatives follow the best prediction, told apart by a `sample` column.
        """
        samples = int(options.get("samples", 0))
        if not 0 <= samples <= self.samples:
            raise UsageError(f"This model gives 0 to {self.samples} samples, not {samples}.")
        windows, ends = self._last_windows(table)
        everyone = np.arange(len(windows))
        outputs = predict(windows.batch(everyone)[0])
        paths = torch.cat([outputs["best"][:, None], outputs["samples"][:, :samples]], 1).double().numpy()
        paths += windows.origins(everyone)[windows.members(everyone)[1], None, None]
        who = table.iloc[windows.describe(everyone)["row"]]
        agent, sample, ahead = np.indices(paths.shape[:3]).reshape(3, -1)
        return (
            who.filter(["recording", "id"])
            .iloc[agent]
            .assign(**({"sample": sample} if samples else {}))
            .assign(time=(ends[windows.describe(everyone)["row"]][agent] + (ahead + 1) * self.step).round(6))
            .assign(x=paths[..., 0].ravel(), y=paths[..., 1].ravel())
            .reset_index(drop=True)
        )

    def _last_windows(self, table: pd.DataFrame) -> tuple[Windows, np.ndarray]:
        """The window that ends each recording, and for each row of `table` the time of that end."""
        if missing := [column for column in ("id", "time", "x", "y") if column not in table]:
            raise DataError(f"Tracks need the columns id, time, x and y. Missing: {', '.join(missing)}.")
        values = table[["time", "x", "y"]].apply(pd.to_numeric, errors="coerce").astype(float)
        keys = pd.DataFrame({"recording": table.get("recording", ""), "agent": table["id"]})
        if table.empty or not np.isfinite(values.to_numpy()).all() or keys.isna().any(axis=None):
            raise DataError("Tracks need at least one row, and an id and finite time, x and y in each.")
        rows = pd.concat([keys, values], axis=1).assign(row=np.arange(len(table)))
        ends = rows.groupby("recording", observed=True)["time"].transform("max").to_numpy()
        rows = ordered(rows.assign(time=rows["time"] - ends))  # The steps are counted back from the end.
        if (continues(rows) & (rows["time"].diff() == 0)).any():
            raise DataError("An id has two rows at one time. Keep one, or tell them apart by `recording`.")
        tracks = Tracks(resample(rows, self.step), self.step)
        windows = Windows(tracks, self.observed, self.horizon, tracks.tick <= 0)
        return windows.select(tracks.tick == 0), ends

    def probe(self, examples: Windows) -> pd.DataFrame:
        row, _ = examples.members(np.array([len(examples) // 2]))
        back = np.arange(self.observed)
        rows = (row[:, None] - back)[back <= examples.before[row, None]]
        found = examples.tracks.table.iloc[np.sort(rows)]
        return found[["time", "x", "y"]].assign(id=found["agent"].cat.codes).reset_index(drop=True)


TASK = Forecast

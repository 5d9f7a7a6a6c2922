"""The route task."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat

from footfall.data.kinds.tracks.data import Tracks
from footfall.system.errors import DataError, UsageError
from footfall.tasks.base import Animation, Predict, Scores, Task, Tensors, count_of
from footfall.tasks.route import inference
from footfall.tasks.route.examples import POINTS, Walks, crowds_of, predict_walks, spans
from footfall.tasks.route.floor import Floor

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_POINTS = 10


def measured_walks(data: Tracks, groups: Collection[str]) -> pd.DataFrame:
    """The measured rows of the walks that set out in these groups. Walks outlast time blocks, so each is kept whole."""
    rows = data.table[~data.table["filled"]]
    first, count = spans(rows)
    return rows[
        np.repeat(rows["group"].iloc[first].isin(groups).to_numpy() & (count >= FEWEST_POINTS), count)
    ]


class Route(Task):
    name = "route"
    kind = "tracks"
    metric = "route_error"
    higher_is_better = False
    simulation = "concourse"
    answer_options: ClassVar[Mapping[str, int | float | str | bool]] = {"question": "route"}

    step: PositiveFloat
    floor: Floor = Field(repr=False)

    @classmethod
    def from_data(cls, data: Tracks, settings: Mapping[str, Any]) -> Self:
        if settings:
            raise UsageError("The route task has no settings.")
        if (rows := measured_walks(data, data.names("train"))).empty:
            raise DataError(f"No training walk has {FEWEST_POINTS} points. {data.advice()}")
        xy, (first, count) = rows[["x", "y"]].to_numpy(), spans(rows)
        return cls(step=data.step, floor=Floor.of(data.scene, xy, xy[np.append(first, first + count - 1)]))

    def adapt_predictor(self, other: Self, predict: Predict) -> Predict | None:
        """Each model keeps its own floor. Only routes are compared, so only positions need moving."""
        shift = torch.tensor(np.subtract(self.floor.corner, other.floor.corner), dtype=torch.float32)

        def translated(inputs: Tensors) -> Tensors:
            shifted = {name: inputs[name] + shift for name in ("start", "goal", "people")}
            return {"route": predict(inputs | shifted)["route"] - shift}

        return translated if self.step == other.step else None

    def examples(self, data: Tracks, groups: Collection[str], *, training: bool = False) -> Walks:
        rows = measured_walks(data, groups)
        if "exits" in data.scene:  # Then a walk that ends elsewhere was lost by its tracker.
            first, count = spans(rows)
            taken = self.floor.exit_at(rows[["x", "y"]].to_numpy()[first + count - 1])
            rows = rows[np.repeat(taken >= 0, count)]
        return Walks(rows, crowds_of(data), self.floor)

    def score(self, examples: Walks, predict: Predict, *, brief: bool = False) -> Scores:
        true, whole = examples.known, dict[str, float]()
        error = (
            (predict_walks(examples, predict, "start", "goal")["route"] - true["walked"]).norm(dim=2).mean(1)
        )
        far = np.where((true["goal"] - true["start"]).norm(dim=1) > 15, "over 15 m", "up to 15 m")
        if not brief:
            labelled = true["exit"] >= 0
            for name, scores in predict_walks(examples, predict, "part", "recent", "elapsed").items():
                right = (
                    scores.argsort(dim=1, descending=True, stable=True)[labelled]
                    == true["exit"][labelled, None]
                )
                whole |= {
                    name.replace("exits", f"top{k}"): float(right[:, :k].any(1).float().mean())
                    for k in (1, 3)
                }
            if judged := predict_walks(examples, predict, "walked", "seconds"):
                whole["median_over_cost"] = float(judged["over_cost"].median())
        table = pd.DataFrame(
            {"route_error": error.double(), "group": examples.table["group"], "distance": far}
        )
        return Scores(table, ("distance",), whole)

    def baseline(self, data: Tracks) -> tuple[str, Predict]:
        centres = torch.tensor(self.floor.outlines().mean(axis=1), dtype=torch.float32)

        def straight(inputs: Tensors) -> Tensors:
            """To the goal; and to the exit that lies most nearly ahead."""
            if "goal" in inputs:
                along = torch.linspace(0, 1, POINTS)[:, None]
                return {"route": torch.lerp(inputs["start"][:, None], inputs["goal"][:, None], along)}
            if "part" in inputs:
                start, now = inputs["part"][:, :1], inputs["part"][:, -1:]
                return {"exits": torch.cosine_similarity(now - start, centres - now, dim=2)}
            return {}

        return "the straight line", straight

    def plots(self, examples: Walks, predict: Predict) -> dict[str, "Figure | Animation"]:
        from footfall.tasks.route import plots

        return {"routes": plots.routes(examples, predict), "groups": plots.groups(examples, predict)}

    def plot_answer(self, question: pd.DataFrame, answer: pd.DataFrame) -> "Figure":
        from footfall.tasks.route import plots

        return plots.answer_plot(question, answer)

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        return inference.answer(
            table, predict, self.step, self.floor, options.get("question", "route"), self.limits
        )

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        return count_of(table, "recording", "id") * POINTS * 6

    def input_example(self, examples: Walks, index: int) -> pd.DataFrame:
        tracks, moment = examples.crowds.tracks, examples.moment[index]
        rows = tracks.table[abs(tracks.moment - moment) <= 8]
        rows = rows[rows["agent"].isin(rows["agent"].unique()[:8])]
        return rows[["time", "x", "y"]].assign(id=rows["agent"].cat.codes).reset_index(drop=True)

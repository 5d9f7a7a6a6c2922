"""The outline task."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from footfall.data.kinds.outlines.data import Outlines
from footfall.data.kinds.outlines.geometry import to_crop
from footfall.tasks.base import Predict, Scores, Task, Tensors, chunks
from footfall.tasks.outline import inference
from footfall.tasks.outline.examples import (
    BATCH_SIZE,
    GRID,
    MAX_VERTICES,
    Objects,
    cells_of,
    points_of,
    polygons,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TOLERANCE = 2  # cells that a simulated annotator lets a vertex lie from the outline
STRIDE = 4


def annotator(outline: Tensor) -> Tensors:
    """A vertex that strays is put a stride further along the outline than the one before it."""
    centres = torch.tensor(points_of(torch.arange(GRID * GRID)), dtype=torch.float32).expand(
        len(outline), -1, -1
    )
    distance, nearest = torch.cdist(centres, outline).min(2)
    stride = (STRIDE / GRID / outline.diff(dim=1).norm(dim=2).mean(1, keepdim=True)).round().long()
    onward = cells_of(outline).gather(1, (nearest + stride) % outline.shape[1])
    return {"acceptable": distance * GRID <= TOLERANCE, "onward": onward}


class Outline(Task):
    name = "outline"
    kind = "outlines"
    metric = "iou"
    higher_is_better = True
    simulation = "shapes"
    answer_options: ClassVar[Mapping[str, int | float | str | bool]] = {"export": "table"}
    list_columns = ("vertices",)

    @classmethod
    def from_data(cls, data: Outlines, settings: Mapping[str, Any]) -> Self:
        return cls.parse(settings, "Task settings")

    def examples(self, data: Outlines, groups: Collection[str], *, training: bool = False) -> Objects:
        return Objects(data.store, data.rows_of(groups))

    def padded(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        return inputs | {"padded": torch.tensor(True)}, targets

    def score(self, examples: Objects, predict: Predict, *, brief: bool = False) -> Scores:
        parts = []
        for indices in chunks(examples, BATCH_SIZE):
            inputs, targets = examples.batch(indices)
            outputs = predict(inputs)
            metrics = {"iou": list(map(examples.iou, indices, polygons(outputs)))}
            if not brief and "vertices" in outputs:
                helped = predict(inputs | annotator(targets["outline"]))
                metrics["clicks"] = (helped["vertices"] != helped["proposed"]).sum(1).tolist()
                metrics["iou_with_clicks"] = list(map(examples.iou, indices, polygons(helped)))
            parts.append(pd.DataFrame(metrics, dtype=float))
        rows = examples.table
        size = pd.cut(rows["size"], [0, 32, 96, np.inf], labels=["small", "medium", "large"])
        table = pd.concat(parts, ignore_index=True).assign(
            group=rows["group"], size=size, label=rows["label"]
        )
        return Scores(table, ("size", "label"), {"class_iou": table.groupby("label")["iou"].mean().mean()})

    def baseline(self, data: Outlines) -> tuple[str, Predict]:
        turn = np.arange(96) * np.pi / 48
        ellipse = torch.tensor(to_crop(np.stack([np.cos(turn), np.sin(turn)], axis=1), (-1, -1, 1, 1)))
        return "the ellipse in the box", lambda inputs: {
            "points": ellipse.expand(len(inputs["crop"]), -1, -1)
        }

    def plots(self, examples: Objects, predict: Predict) -> dict[str, "Figure"]:
        from footfall.tasks.outline import plots

        return {"outlines": plots.outlines(examples, predict)}

    def plot_answer(self, question: pd.DataFrame, answer: pd.DataFrame) -> "Figure":
        from footfall.tasks.outline import plots

        return plots.answer_plot(question, answer)

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        return inference.outlines(table, predict, options.get("export", "table"), self.limits)

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        return len(table) * 2 * MAX_VERTICES

    def input_example(self, examples: Objects, index: int) -> pd.DataFrame:
        crop = examples.store.content(examples.table["first"][index])
        return pd.DataFrame([{"picture": crop, "left": 22, "top": 22, "right": 202, "bottom": 202}])

"""The outline task."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from torch import Tensor

from footfall.data.kinds.outlines.data import Outlines
from footfall.data.kinds.outlines.geometry import Points, to_crop
from footfall.tasks import Predict, Scores, Task, Tensors, chunks
from footfall.tasks.outline import answers
from footfall.tasks.outline.objects import AT_ONCE, GRID, MOST_VERTICES, Objects, cells_of, points_of

TOLERANCE = 2  # cells that a simulated annotator lets a vertex lie from the outline
STRIDE = 4


def polygons(outputs: Tensors) -> list[Points]:
    """A model's are on the grid. The baseline's ellipse is not."""
    return (
        list(outputs["points"].numpy())
        if "points" in outputs
        else [points_of(row) for row in outputs["vertices"]]
    )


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
    answer_options: ClassVar[Mapping[str, int | float | str | bool]] = {"export": "table"}
    list_columns = ("vertices",)

    @classmethod
    def pose(cls, data: Outlines, settings: Mapping[str, Any]) -> Self:
        return cls.parse(settings, "Task settings")

    def examples(self, data: Outlines, groups: Collection[str], *, training: bool = False) -> Objects:
        return Objects(data.store, data.rows_of(groups))

    def padded(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        return inputs | {"padded": torch.tensor(True)}, targets

    def score(self, examples: Objects, predict: Predict, *, brief: bool = False) -> Scores:
        parts = []
        for indices in chunks(examples, AT_ONCE):
            inputs, targets = examples.batch(indices)
            outputs = predict(inputs)
            found = {"iou": list(map(examples.iou, indices, polygons(outputs)))}
            if not brief and "vertices" in outputs:
                helped = predict(inputs | annotator(targets["outline"]))
                found["clicks"] = (helped["vertices"] != helped["proposed"]).sum(1).tolist()
                found["iou_with_clicks"] = list(map(examples.iou, indices, polygons(helped)))
            parts.append(pd.DataFrame(found, dtype=float))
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

    def pictures(self, examples: Objects, predict: Predict) -> dict[str, Figure]:
        """Eighteen objects, evenly spread and so not chosen by how well they went."""
        figure = Figure(figsize=(12, 6.8), layout="constrained")
        chosen = np.linspace(0, len(examples) - 1, 18).astype(int)
        inputs, targets = examples.batch(chosen)
        shown = zip(
            figure.subplots(3, 6).flat,
            chosen,
            inputs["crop"],
            targets["outline"],
            polygons(predict(inputs)),
            strict=True,
        )
        for axes, index, crop, true, found in shown:
            axes.imshow(crop.numpy(), extent=(0, 1, 1, 0))
            axes.fill(*true.numpy().T, fill=False, edgecolor="white", linewidth=1)
            axes.plot(
                *np.append(found, found[:1], axis=0).T, ".-", color="#ff922b", linewidth=1.5, markersize=4
            )
            axes.set_title(
                f"{examples.table['label'][index]}, IoU {examples.iou(index, found):.2f}",
                fontsize=9,
                parse_math=False,
            )
            axes.set_axis_off()
        return {"outlines": figure}

    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        return answers.outlines(table, predict, options.get("export", "table"))

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        return len(table) * 2 * MOST_VERTICES

    def probe(self, examples: Objects, index: int) -> pd.DataFrame:
        crop = examples.store.content(examples.table["first"][index])
        return pd.DataFrame([{"picture": crop, "left": 22, "top": 22, "right": 202, "bottom": 202}])


TASK = Outline

"""Pictures of a model on the holdout, and of its answers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from footfall.data.pictures import opened
from footfall.system.errors import UsageError
from footfall.tasks._plots import ANSWER, panels
from footfall.tasks.base import Predict
from footfall.tasks.outline.examples import Objects, polygons


def answer_plot(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    if "polygon" not in answer:
        raise UsageError("An export cannot be drawn. Leave out either --plot or export.")
    figure = Figure()
    for axes, asked, outlines in panels(figure, question, answer, "name"):
        image = opened(asked["picture"].iloc[0]).convert("RGB")
        axes.imshow(image, extent=(0, image.width, image.height, 0))
        for polygon in outlines["polygon"]:
            axes.fill(*polygon.reshape(-1, 2).T, fill=False, edgecolor=ANSWER, linewidth=1.5)
        axes.set_axis_off()
    return figure


def outlines(examples: Objects, predict: Predict) -> Figure:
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
    for axes, index, crop, true, predicted in shown:
        axes.imshow(crop.numpy(), extent=(0, 1, 1, 0))
        axes.fill(*true.numpy().T, fill=False, edgecolor="white", linewidth=1)
        axes.plot(
            *np.append(predicted, predicted[:1], axis=0).T, ".-", color="#ff922b", linewidth=1.5, markersize=4
        )
        axes.set_title(
            f"{examples.table['label'][index]}, IoU {examples.iou(index, predicted):.2f}",
            fontsize=9,
            parse_math=False,
        )
        axes.set_axis_off()
    return figure

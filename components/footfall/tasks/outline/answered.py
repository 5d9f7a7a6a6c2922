"""The picture of `predict --plot`."""

import pandas as pd
from matplotlib.figure import Figure

from footfall.data.pictures import opened
from footfall.errors import UsageError
from footfall.tasks._panels import ANSWER, panels


def draw(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    if "polygon" not in answer:
        raise UsageError("An export cannot be drawn. Leave out either --plot or export.")
    figure = Figure()
    for axes, asked, found in panels(figure, question, answer, "name"):
        image = opened(asked["picture"].iloc[0]).convert("RGB")
        axes.imshow(image, extent=(0, image.width, image.height, 0))
        for polygon in found["polygon"]:
            axes.fill(*polygon.reshape(-1, 2).T, fill=False, edgecolor=ANSWER, linewidth=1.5)
        axes.set_axis_off()
    return figure

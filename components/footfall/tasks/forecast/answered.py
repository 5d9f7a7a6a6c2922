"""The picture of `predict --plot`."""

import pandas as pd
from matplotlib.figure import Figure

from footfall.tasks._panels import ANSWER, PAST, panels


def draw(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure = Figure()
    for axes, asked, onward in panels(figure, question, answer, "recording"):
        for name, past in asked[asked["id"].isin(onward["id"])].groupby("id"):
            axes.plot(
                past["x"].tail(250), past["y"].tail(250), color=PAST, marker="o", markevery=[-1], markersize=4
            )
            axes.annotate(str(name), tuple(past[["x", "y"]].iloc[-1]), fontsize=8, parse_math=False)
        for key, path in onward.groupby(list(onward.filter(["id", "sample"]))):
            axes.plot(path["x"], path["y"], color=ANSWER, linestyle="--", alpha=0.25 if any(key[1:]) else 1)
        axes.set_aspect("equal", adjustable="datalim")
    figure.supxlabel("Grey is observed and orange predicted, in the file's own unit.", fontsize=10)
    return figure

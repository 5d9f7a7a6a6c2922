"""The picture of `predict --plot`."""

import pandas as pd
from matplotlib.figure import Figure

from footfall.tasks._panels import ANSWER, PAST, panels

MOST_WALKS = 30


def draw(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure = Figure()
    for axes, asked, told in panels(figure, question, answer, "recording"):
        for name in told["id"].unique()[:MOST_WALKS]:
            walk, own = asked[asked["id"] == name], told[told["id"] == name]
            axes.plot(walk["x"], walk["y"], color=PAST, linewidth=1, marker="o", markevery=[0], markersize=3)
            if "x" in own:
                axes.plot(own["x"], own["y"], "--" if "point" in own else "o", color=ANSWER)
            for said in own.filter(["exit", "class"]).iloc[0]:
                axes.annotate(
                    said, tuple(walk[["x", "y"]].iloc[-1]), color=ANSWER, fontsize=8, parse_math=False
                )
        axes.set_aspect("equal", adjustable="datalim")
    figure.supxlabel(f"Up to {MOST_WALKS} walks in grey, and their answers in orange.", fontsize=10)
    return figure

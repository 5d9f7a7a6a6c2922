"""Predicted against true paths."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from footfall.tasks._plots import ANSWER, PAST, panels
from footfall.tasks.base import Predict
from footfall.tasks.forecast.examples import Windows

LINES: dict[str, dict[str, Any]] = {
    "observed": {"color": "#8a8f98", "linewidth": 1.6},
    "true": {"color": "#111111", "linewidth": 1.4},
    "predicted": {"color": "#d9480f", "linewidth": 1.6, "linestyle": "--"},
    "alternatives for one agent": {"color": "#1c7ed6", "linewidth": 0.8, "alpha": 0.45},
}


def paths(windows: Windows, predict: Predict) -> Figure:
    """Six windows, evenly spread over the examples and so not chosen by how well they went."""
    figure = Figure(figsize=(12, 7.5))
    figure.subplots_adjust(0.04, 0.12, 0.99, 0.96, 0.14, 0.2)  # A layout engine would draw it all twice.
    chosen = np.unique(np.linspace(0, len(windows) - 1, 8).astype(np.int64)[1:-1])
    for panel, index in enumerate(chosen[:, None], 1):
        axes = figure.add_subplot(2, 3, panel)
        inputs, targets = windows.batch(index)
        outputs, past, scored = predict(inputs), inputs["past"].numpy(), targets["scored"].numpy()
        walked = np.linalg.norm(past[:, -1] - past[:, 0], axis=-1)
        walker = int(np.argmax(np.where(scored, walked, -1)))
        drawn: list[Any] = [
            past,
            targets["future"][scored],
            outputs["best"][scored],
            outputs["samples"][walker],
        ]
        starts = [past[:, :1], past[scored, -1:], past[scored, -1:], past[[walker] * len(drawn[3]), -1:]]
        for start, lines, style in zip(starts, drawn, LINES.values(), strict=True):
            axes.plot(*np.concatenate([start, lines], axis=1).T, **style)
        axes.scatter(past[:, -1, 0], past[:, -1, 1], s=14, color="#111111", zorder=3)
        where = windows.describe(index).iloc[0]
        axes.set_title(f"{where['recording']} at {where['time']:.1f} s", fontsize=10, parse_math=False)
        axes.set_aspect("equal", adjustable="datalim")
        axes.tick_params(labelsize=8)
    handles = [Line2D([], [], label=label, **style) for label, style in LINES.items()]
    figure.legend(handles=handles, loc="lower center", ncols=4, frameon=False, title="Axes in metres")
    return figure


def answer_plot(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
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

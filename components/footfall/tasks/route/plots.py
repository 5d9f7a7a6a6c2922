"""The map over the floor, with its groups and routes."""

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from footfall.tasks._plots import ANSWER, PAST, panels
from footfall.tasks.base import Animation, Predict, Tensors
from footfall.tasks.route.examples import Walks
from footfall.tasks.route.inference import region

MAX_WALKS = 30  # in the picture of an answer
FRAMES, SECONDS_APART = 24, 5


def _map(axes: Axes, walks: Walks, crowd: Tensors, predict: Predict) -> None:
    floor = walks.floor
    energy = np.where(
        floor.walkable, predict(crowd | {"map": torch.tensor(True)})["energy"][0].numpy(), np.nan
    )
    (rows, columns), (x, y), half = floor.shape, floor.corner, floor.cell / 2
    extent = (x - half, x + columns * floor.cell - half, y - half, y + rows * floor.cell - half)
    axes.imshow(
        np.exp(-energy),
        cmap="YlGnBu_r",
        origin="lower",
        extent=extent,
        vmin=0,
        vmax=1,
        interpolation="bilinear",
    )
    people, group = crowd["people"][0].numpy() + floor.corner, crowd["group"][0].numpy()
    axes.plot(*people[crowd["present"][0].numpy() & (group < 0)].T, ".", color="#343a40", markersize=2)
    for number in np.unique(group[group >= 0]):
        axes.fill(*region(people[group == number]).T, facecolor="#c2255c", edgecolor="white", linewidth=0.5)
    for name, outline in zip(floor.exits, floor.outlines() + floor.corner, strict=True):
        axes.fill(*outline.T, fill=False, edgecolor="#868e96", linewidth=0.8)
        axes.annotate(
            name,
            outline.mean(axis=0),
            ha="center",
            va="center",
            fontsize=8,
            color="#495057",
            parse_math=False,
        )
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.tick_params(labelsize=8)


def routes(walks: Walks, predict: Predict) -> Figure:
    """Four walks, evenly spread over the examples and so not chosen by how well they went."""
    figure = Figure(figsize=(12, 8.5), layout="constrained")
    for axes, index in zip(
        figure.subplots(2, 2).flat, np.linspace(0, len(walks) - 1, 6).astype(int)[1:-1, None], strict=True
    ):
        _map(axes, walks, walks.question(index), predict)
        route = predict(walks.question(index, "start", "goal"))["route"][0]
        for path, style in ((walks.known["walked"][index][0], "k-"), (route, "r--")):
            axes.plot(*(path.numpy() + walks.floor.corner).T, style, marker="o", markevery=[0], markersize=4)
    figure.supxlabel(
        "Metres. Light is easy going and pink is a standing group. Black is the walk, and red its predicted route.",
        fontsize=10,
    )
    return figure


def groups(walks: Walks, predict: Predict) -> Animation:
    figure = Figure(figsize=(7, 5))
    axes, apart = figure.subplots(), round(SECONDS_APART / walks.crowds.tracks.step)

    def draw(frame: int) -> None:
        axes.clear()
        crowd, _ = walks.crowds.at(
            walks.moment.min(keepdims=True) + frame * apart, np.array([-1]), walks.floor
        )
        _map(axes, walks, crowd, predict)
        axes.set_title(f"Standing groups after {frame * apart * walks.crowds.tracks.step:.0f} s", fontsize=10)

    return Animation(figure, draw, FRAMES, 0.3)


def answer_plot(question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
    figure = Figure()
    for axes, asked, answers in panels(figure, question, answer, "recording"):
        for name in answers["id"].unique()[:MAX_WALKS]:
            walk, own = asked[asked["id"] == name], answers[answers["id"] == name]
            axes.plot(walk["x"], walk["y"], color=PAST, linewidth=1, marker="o", markevery=[0], markersize=3)
            if "x" in own:
                axes.plot(own["x"], own["y"], "--" if "point" in own else "o", color=ANSWER)
            for said in own.filter(["exit", "class"]).iloc[0]:
                axes.annotate(
                    said, tuple(walk[["x", "y"]].iloc[-1]), color=ANSWER, fontsize=8, parse_math=False
                )
        axes.set_aspect("equal", adjustable="datalim")
    figure.supxlabel(f"Up to {MAX_WALKS} walks in grey, and their answers in orange.", fontsize=10)
    return figure

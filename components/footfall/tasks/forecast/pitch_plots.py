"""Sampled plays on a court or a pitch."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from footfall.tasks.base import Animation, Predict
from footfall.tasks.forecast.examples import Windows

COLOURS = np.array(["#555555", "#f08c00", "#1c7ed6", "#c92a2a", "#1c7ed6", "#c92a2a"])  # by kind
# Metres: the floor, the centre circle's radius, and the depth and width of the area before each goal.
MARKINGS = {"basketball": ("#f8f0e3", 1.83, 5.79, 4.88), "soccer": ("#ebf5e6", 9.15, 16.5, 40.3)}
TITLES = ("true", "sample 1", "sample 2")


def _pitch(axes: Axes, sport: str, length: float, width: float) -> None:
    floor, radius, depth, across = MARKINGS[sport]
    axes.add_patch(Rectangle((-length / 2, -width / 2), length, width, facecolor=floor, edgecolor="#adb5bd"))
    for left, size in ((-length / 2, depth), (length / 2, -depth)):
        axes.add_patch(Rectangle((left, -across / 2), size, across, fill=False, edgecolor="#adb5bd"))
    axes.add_patch(Circle((0, 0), radius, fill=False, edgecolor="#adb5bd"))
    axes.plot([0, 0], [-width / 2, width / 2], color="#adb5bd", linewidth=1)
    axes.set(xlim=(-0.53 * length, 0.53 * length), ylim=(-0.55 * width, 0.55 * width), aspect="equal")
    axes.set_axis_off()


def _play(windows: Windows, index: int, predict: Predict) -> tuple[list[np.ndarray], np.ndarray]:
    """The true play and two samples, each [agents, observed + horizon, 2], and the agents' colours."""
    inputs, targets = windows.batch(np.array([index]))
    samples = predict(inputs)["samples"]
    futures = (targets["future"], samples[:, 0], samples[:, -1])
    plays = [np.concatenate([inputs["past"], future], axis=1) for future in futures]
    return plays, COLOURS[inputs["kind"].numpy()]


def still(windows: Windows, predict: Predict) -> Figure:
    """Three windows, evenly spread over the examples and so not chosen by how well they went."""
    figure, now = Figure(figsize=(12, 8), layout="constrained"), windows.observed - 1
    for row, index in zip(
        figure.subplots(3, 3), np.linspace(0, len(windows) - 1, 5).astype(int)[1:-1], strict=True
    ):
        plays, colours = _play(windows, index, predict)
        for axes, play, title in zip(row, plays, TITLES, strict=True):
            _pitch(axes, **windows.tracks.scene["pitch"])
            for path, colour in zip(play, colours, strict=True):
                axes.plot(*path[: now + 1].T, color=colour, linewidth=1, alpha=0.3)
                axes.plot(*path[now:].T, color=colour, linewidth=1.3, marker="o", markevery=[0], markersize=4)
            axes.set_title(title, fontsize=10)
    figure.supxlabel(
        "Dots mark the last observed step. Blue attacks to the right; the ball is orange.", fontsize=10
    )
    return figure


def animated(windows: Windows, predict: Predict) -> Animation:
    figure = Figure(figsize=(12, 2.9))
    figure.subplots_adjust(0, 0, 1, 0.9, 0)
    plays, colours = _play(windows, len(windows) // 2, predict)
    dots = []
    for axes, play, title in zip(figure.subplots(1, 3), plays, TITLES, strict=True):
        _pitch(axes, **windows.tracks.scene["pitch"])
        dots.append(axes.scatter(play[:, 0, 0], play[:, 0, 1], c=list(colours), s=45, zorder=3))
        axes.set_title(title, fontsize=10)

    def draw(frame: int) -> None:
        for drawn, play in zip(dots, plays, strict=True):
            drawn.set_offsets(play[:, 2 * frame])
            drawn.set_alpha(0.4 if 2 * frame < windows.observed else 1)

    return Animation(figure, draw, plays[0].shape[1] // 2, 2 * windows.tracks.step)

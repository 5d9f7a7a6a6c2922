"""A small picture of some data, to see at a glance whether it was understood."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from footfall.data.kinds import Data
from footfall.data.kinds._pictured import ImageData
from footfall.data.kinds.signals.data import Signals
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.ordering import continues

PANELS, SECONDS, PATHS = 6, 10, 300


def overview(data: Data, title: str) -> Figure:
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    figure.suptitle(title, fontsize=10, parse_math=False)
    if isinstance(data, Tracks):
        _paths(figure.add_subplot(), data)
    elif isinstance(data, Signals):
        _signals(figure, data)
    elif isinstance(data, ImageData):
        for number, row in enumerate(data.table.drop_duplicates("label").head(PANELS).itertuples(), 1):
            axes = figure.add_subplot(2, 3, number)
            axes.imshow(data.store.picture(row.first), cmap="gray")
            axes.set_title(row.label, fontsize=9, parse_math=False)
            axes.set_axis_off()
    return figure


def _paths(axes: Axes, tracks: Tracks) -> None:
    """Each recording has a colour, so that cameras which disagree about the floor show it."""
    paths = np.split(np.arange(len(tracks.xy)), np.flatnonzero(~continues(tracks.table))[1:])
    recording = tracks.table["recording"].cat.codes.to_numpy()
    paths = paths[:: len(paths) // PATHS + 1]
    colours = [f"C{recording[rows[0]] % 10}" for rows in paths]
    axes.add_collection(
        LineCollection([tracks.xy[rows] for rows in paths], colors=colours, linewidths=0.6, alpha=0.6)
    )
    axes.set(xlabel="x, metres", ylabel="y, metres")
    axes.set_aspect("equal", adjustable="datalim")


def _signals(figure: Figure, signals: Signals) -> None:
    stretches = signals.labelled.drop_duplicates("label").head(PANELS)
    panels = figure.subplots(-(-len(stretches) // 2) or 1, 2, sharey=True, squeeze=False).ravel()
    for axes, row in zip(panels, stretches.itertuples(), strict=False):
        samples = signals.samples[row.start : row.end][: round(SECONDS * signals.rate), :3]
        axes.plot(np.arange(len(samples)) / signals.rate, samples, linewidth=0.7)
        axes.set_title(row.label, fontsize=9, parse_math=False)
    for axes in panels[len(stretches) :]:
        axes.set_axis_off()
    figure.supxlabel(f"{', '.join(signals.channels[:3])}, against seconds", fontsize=9, parse_math=False)

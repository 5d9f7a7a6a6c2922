"""For each task, the same raw data with another truth behind the first of these examples."""

from dataclasses import replace

import numpy as np


def activity(signals, stretches):
    labels = signals.labelled["label"]
    rotated = dict(zip(sorted(set(labels)), np.roll(sorted(set(labels)), 1), strict=True))
    return replace(
        signals, labelled=signals.labelled.assign(label=labels.map(rotated)), truth=signals.truth[:0]
    )


def route(tracks, walks):
    """The first walk strays between its ends."""
    own = np.flatnonzero(tracks.table["agent"] == walks.table["agent"][0])[1:-1]
    return replace(tracks, table=tracks.table.assign(x=tracks.table["x"] + 3 * tracks.table.index.isin(own)))


def forecast(tracks, windows):
    now = windows.describe(np.array([0]))["time"].iloc[0]
    return replace(tracks, table=tracks.table.assign(x=tracks.table["x"] + 3 * (tracks.table["time"] > now)))

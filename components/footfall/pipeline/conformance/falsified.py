"""For each task, the same raw data with another truth behind the first of these examples."""

from dataclasses import replace
from typing import Any

import numpy as np

from footfall.data.pictures import ImageStore


def activity(signals: Any, stretches: Any) -> Any:
    labels = signals.labelled["label"]
    rotated = dict(zip(sorted(set(labels)), np.roll(sorted(set(labels)), 1), strict=True))
    return replace(
        signals, labelled=signals.labelled.assign(label=labels.map(rotated)), truth=signals.truth[:0]
    )


def route(tracks: Any, walks: Any) -> Any:
    """The first walk strays between its ends."""
    own = np.flatnonzero(tracks.table["agent"] == walks.table["agent"][0])[1:-1]
    return replace(tracks, table=tracks.table.assign(x=tracks.table["x"] + 3 * tracks.table.index.isin(own)))


def action(clips: Any, examples: Any) -> Any:
    labels = sorted(set(clips.table["label"]))
    return replace(
        clips, table=clips.table.replace({"label": dict(zip(labels, np.roll(labels, 1), strict=True))})
    )


def frames(clips: Any, sequences: Any) -> Any:
    store, future = ImageStore(), sequences.pictures[0, sequences.observed :]
    for number in range(len(clips.store)):
        store.add(clips.store.content(0 if number in future else number))
    return replace(clips, store=store)


def outline(outlines: Any, objects: Any) -> Any:
    return replace(outlines, table=outlines.table.assign(outline=outlines.table["outline"] / 2))


def forecast(tracks: Any, windows: Any) -> Any:
    now = windows.describe(np.array([0]))["time"].iloc[0]
    return replace(tracks, table=tracks.table.assign(x=tracks.table["x"] + 3 * (tracks.table["time"] > now)))

"""How the agents of each recording move. A wrong unit or clock shows in these figures."""

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks.data import SPRINT
from footfall.data.kinds.tracks.ordering import continues
from footfall.data.kinds.tracks.resampling import gaps

MOVING = 0.3  # m/s
ROOM = 2.5  # metres


def speeds(table: pd.DataFrame) -> np.ndarray:
    """From the same agent's row above, or NaN."""
    across, along = (np.diff(table[axis].to_numpy(), prepend=0) for axis in "xy")
    return np.asarray(np.sqrt(across**2 + along**2) / gaps(table))


def statistics(table: pd.DataFrame, speed: np.ndarray) -> dict[str, np.ndarray]:
    """An entry for each recording of a sorted table in which anyone has two rows.

    name, and its numbers of `moves` and of `movers`; `fastest_row`, of the table; `extent`, in metres
    median_speed  of those who move           too_fast  the share of moves that are faster than a sprint
    pace          the median of all moves     briskest  the usual top speed of those who cross a room
    """
    xy, recording = table[["x", "y"]].to_numpy(), table["recording"].cat.codes.to_numpy()
    starts = np.flatnonzero(np.diff(recording, prepend=-1))
    first = np.flatnonzero(~continues(table))
    top = np.fmax.reduceat(speed, first)
    # Those who stand all day are no sign of a wrong rate, so only those who cross a room are timed.
    crosses = np.linalg.norm(xy[np.append(first[1:], 0) - 1] - xy[first], axis=1) > ROOM
    extent = (np.maximum.reduceat(xy, starts) - np.minimum.reduceat(xy, starts)).max(axis=1)
    agents = np.split(np.arange(len(first)), np.searchsorted(first, starts[1:]))
    rows = []
    for number, own in enumerate(np.split(speed, starts[1:])):
        if len(moves := own[~np.isnan(own)]):
            tops = top[agents[number]]
            rows.append(
                {
                    "name": recording[starts[number]],
                    "moves": len(moves),
                    "movers": (tops > MOVING).sum(),
                    "fastest_row": starts[number] + np.nanargmax(own),
                    "extent": extent[number],
                    "median_speed": _median(moves[moves > MOVING], 0),
                    "too_fast": (moves > SPRINT).mean(),
                    "pace": np.median(moves),
                    "briskest": _median(tops[crosses[agents[number]]], MOVING),
                }
            )
    if not rows:
        return {}
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return columns | {"name": table["recording"].cat.categories.to_numpy()[columns["name"]]}


def _median(values: np.ndarray, default: float) -> float:
    return float(np.median(values)) if len(values) else default

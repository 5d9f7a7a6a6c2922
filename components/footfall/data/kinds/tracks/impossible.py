"""Rows that cannot be true: a time in another unit, a placeholder such as -9999, or a leap there and back."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data import bad_rows
from footfall.data.kinds.tracks.data import SPRINT
from footfall.data.kinds.tracks.ordering import continues
from footfall.data.kinds.tracks.resampling import recording_starts

LEAP = 3.0  # metres in one move, beyond what the greatest speed allows
BRIEF = 3  # rows
FAR = 50.0  # metres from the middle of the floor, at the least


def without_impossible(table: pd.DataFrame, places: bad_rows.Places | None) -> tuple[pd.DataFrame, list[str]]:
    """A sorted table without them, and a note for each recording that had any."""
    time, x, y = (table[name].to_numpy() for name in ("time", "x", "y"))
    same, keep, notes = continues(table), np.ones(len(table), bool), []
    edges = [*recording_starts(table), len(table)]
    for name, own in zip(table["recording"].cat.categories, map(slice, edges, edges[1:]), strict=True):
        bad = bad_rows.impossible_times(time[own]) | ~np.isfinite(x[own] + y[own])
        if bad.any():
            rest, track = np.flatnonzero(~bad), np.cumsum(~same[own])[~bad]
            bad[rest] = _strays(np.diff(track, prepend=0) == 0, time[own][rest], x[own][rest], y[own][rest])
        else:
            bad = _strays(same[own], time[own], x[own], y[own])
        if bad.any():
            keep[own], where = ~bad, _where(name, table[own][bad], places)
            notes.append(bad_rows.note(int(bad.sum()), len(bad), "time or position", where))
    return table[keep].reset_index(drop=True) if notes else table, notes


def _strays(
    same: NDArray[np.bool_], time: NDArray[np.float64], x: NDArray[np.float64], y: NDArray[np.float64]
) -> NDArray[np.bool_]:
    """Each track is cut into runs where it leaps. Limits grow with the usual speed and extent, so that a wrong unit
    is left for the contract to name. A swap of ids leaves two long runs, and both stay."""
    if not same.any():
        return np.zeros(len(same), bool)
    gap, squared = np.diff(time), np.diff(x) ** 2 + np.diff(y) ** 2
    moves = np.flatnonzero(same[1:] & (gap > 0))[:: len(same) // 5000 + 1]
    fastest = max(SPRINT, 10 * np.quantile(np.sqrt(squared[moves]) / gap[moves], 0.75) if len(moves) else 0)
    leap = same & np.append(False, (gap > 0) & (squared > (LEAP + fastest * gap) ** 2))
    first = np.flatnonzero(~same | leap)
    size, leap_in = np.diff(first, append=len(same)), leap[first]
    leap_out = np.roll(leap_in, -1)

    far, stuck = np.zeros((2, 2, len(first)), bool)  # [axis, run]
    for number, axis in enumerate((x, y)):
        some = axis[:: len(axis) // 5000 + 1]
        spread = np.median(abs(some - (middle := np.median(some))))
        far[number] = abs(axis[first] - middle) > max(FAR, 20 * spread)
        stuck[number] = np.minimum.reduceat(axis, first) == np.maximum.reduceat(axis, first)
    # Of the two sides of a leap, the one that is not far out and lasts longer is believed.
    credit = np.where(far.any(axis=0), 0, size)
    outweighed = (leap_in & (credit < np.roll(credit, 1))) | (leap_out & (credit < np.roll(credit, -1)))
    doubtful = far.any(axis=0) | stuck.all(axis=0) | (size <= BRIEF)
    return np.repeat((far & stuck).any(axis=0) | (outweighed & doubtful), size)


def _where(recording: str, rows: pd.DataFrame, places: bad_rows.Places | None) -> str:
    if places:
        return places(recording, sorted(rows["row"])[: bad_rows.SHOWN])
    shown = (f"id {row.agent} at {row.time:.15g} s" for row in rows[: bad_rows.SHOWN].itertuples())
    return ", ".join([recording, *shown])

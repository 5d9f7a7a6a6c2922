"""Bringing tracks to a regular step. No position is computed from a later one."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.counting import spread
from footfall.data.kinds.tracks.ordering import continues
from footfall.system.errors import DataError

LONGEST_BRIDGE = 1.25  # seconds
SLOWEST = (
    60.0  # seconds. Rows that are usually further apart than this are not followed from one to the next.
)
MAX_ADDED = 1_000_000  # rows that resampling may add, beyond doubling them
ENOUGH = 200_000  # steps, evenly spread, to tell a recording's rate by


def gaps(table: pd.DataFrame) -> NDArray[np.float64]:
    """Seconds since the same agent's row above, or NaN."""
    gap, time = np.empty(len(table)), table["time"].to_numpy()
    with np.errstate(invalid="ignore"):
        np.subtract(time[1:], time[:-1], out=gap[1:])
    gap[~continues(table)] = np.nan
    return gap


def recording_starts(table: pd.DataFrame) -> NDArray[np.int64]:
    """The first row of each recording in a sorted table."""
    recordings = table["recording"].cat
    return np.searchsorted(
        recordings.codes, np.arange(len(recordings.categories), dtype=recordings.codes.dtype)
    )


def native_steps(table: pd.DataFrame, gap: NDArray[np.float64]) -> pd.Series:
    """Each recording's usual number of seconds between two rows of one agent."""
    usual = []
    for own in np.split(gap, recording_starts(table)[1:]):
        some = own[:: len(own) // ENOUGH * 2 + 1]
        usual.append(np.median(some[some > 0]) if (some > 0).any() else np.nan)
    return pd.Series(usual, table["recording"].cat.categories).round(6)


def resample(table: pd.DataFrame, step: float) -> pd.DataFrame:
    """Rows at whole multiples of `step`, each carried on from the last observation at the last velocity.

    A row that is a native step or more past its observation bridges a gap, and is marked `filled`.
    """
    time, gap, recording = table["time"].to_numpy(), gaps(table), table["recording"].cat.codes.to_numpy()
    native = native_steps(table, gap).fillna(step).to_numpy()
    reach = np.maximum(LONGEST_BRIDGE + step, 1.5 * native.clip(max=max(SLOWEST, step)))
    linked = gap <= (reach[recording] if np.ptp(reach) else reach[0])

    # Each observation speaks for the ticks from its own time until its agent's next one.
    first = np.ceil(time / step - 1e-4)
    count, ends = np.diff(first, append=0), np.flatnonzero(~np.roll(linked, -1))
    last = np.floor((time[ends] + np.minimum(native[recording[ends]], step)) / step - 1e-3)
    count[ends] = last + 1 - first[ends]
    if count.sum() > 2 * len(table) + MAX_ADDED:
        raise DataError(
            f"At a step of {step:g} s, these {len(table):,} rows would become {count.sum():,.0f}. "
            "Check the unit of time, or give fewer tracks at once."
        )
    if not (count == 1).all():
        speaking = np.flatnonzero(count > 0)
        row, later = spread(count[speaking].astype(np.int64))
        row = speaking[row]
        rows, time, first = table.iloc[row].reset_index(drop=True), time[row], first[row] + later
    else:
        rows, row = table, np.arange(len(table))
    age = first * step - time
    aged = np.flatnonzero(age >= 1e-4 * step)
    own = row[aged]
    age = age[aged]
    columns = {name: rows[name].to_numpy(copy=True) for name in ("x", "y", "filled")}
    for axis in "xy":
        at = table[axis].to_numpy()
        columns[axis][aged] += np.where(linked[own], (at[own] - at[own - 1]) / gap[own], 0) * age
    usual = native[recording[own]]
    skipped = gap[(own + 1) % len(gap)] >= 1.9 * usual  # The next row is missing, and not just a little late.
    columns["filled"][aged] |= age >= np.maximum(np.where(skipped, 0.95, 1.5) * usual, step / 2) - 1e-6
    return rows.assign(time=first * step, **columns)

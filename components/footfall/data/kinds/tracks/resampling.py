"""Bringing tracks to a regular step. No position is computed from a later one."""

import numpy as np
import pandas as pd

from footfall.data.counting import spread
from footfall.data.kinds.tracks.data import continues

LONGEST_BRIDGE = 1.25  # seconds


def native_steps(table: pd.DataFrame) -> pd.Series:
    """Each recording's usual number of seconds between two rows of one agent."""
    gap = table["time"].diff().where(continues(table))
    return gap.where(gap > 0).groupby(table["recording"], observed=True).median().round(6)


def resample(table: pd.DataFrame, step: float) -> pd.DataFrame:
    """Rows at whole multiples of `step`, each carried on from the last observation at the last velocity.

    A row that is more than one native step past its observation bridges a gap, and is marked `filled`.
    """
    time, xy = table["time"].to_numpy(), table[["x", "y"]].to_numpy()
    native = native_steps(table).fillna(step).reindex(table["recording"]).to_numpy()
    gap = np.diff(time, prepend=0)
    linked = continues(table) & (gap <= np.maximum(LONGEST_BRIDGE + step, 1.5 * native))
    velocity = np.zeros_like(xy)
    np.divide(np.diff(xy, axis=0, prepend=0), gap[:, None], out=velocity, where=linked[:, None])

    # Each observation speaks for the ticks from its own time until its agent's next one.
    first = np.ceil(time / step - 1e-4).astype(np.int64)
    last = np.floor((time + np.minimum(native, step)) / step - 1e-3).astype(np.int64)
    count = np.where(np.roll(linked, -1), np.roll(first, -1), last + 1) - first
    row, later = spread(count.clip(0))
    tick = first[row] + later
    age = tick * step - time[row]
    age[age < 1e-4 * step] = 0
    x, y = (xy[row] + velocity[row] * age[:, None]).T
    filled = table["filled"].to_numpy()[row] | (age >= np.maximum(1.5 * native[row], step / 2) - 1e-6)
    return table.iloc[row].assign(time=tick * step, x=x, y=y, filled=filled).reset_index(drop=True)

"""Tracks as a stored model is given them: a table of id, time (seconds), x and y (metres)."""

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks.assembly import ordered
from footfall.data.kinds.tracks.data import continues
from footfall.errors import DataError

LABELS: dict[str, set[object]] = {
    "team": {"home", "away", "none"},
    "role": {"player", "keeper", "ball"},
    "planned": {True, False},
}


def checked(table: pd.DataFrame) -> pd.DataFrame:
    """The rows in canonical order and columns, each with its `row` in `table`."""
    if missing := [column for column in ("id", "time", "x", "y") if column not in table]:
        raise DataError(f"Tracks need the columns id, time, x and y. Missing: {', '.join(missing)}.")
    values = table[["time", "x", "y"]].apply(pd.to_numeric, errors="coerce").astype(float)
    keys = pd.DataFrame({"recording": table.get("recording", ""), "agent": table["id"]})
    if table.empty or not np.isfinite(values.to_numpy()).all() or keys.isna().any(axis=None):
        raise DataError("Tracks need at least one row, and an id and finite time, x and y in each.")
    for column, known in LABELS.items():
        if column in table and (unknown := set(table[column].dropna()) - known):
            raise DataError(
                f"The column {column} takes {', '.join(sorted(map(str, known)))}, not {unknown.pop()!r}."
            )
    rows = pd.concat([keys.astype(str), values, table.filter(LABELS)], axis=1)
    rows = ordered(rows.assign(row=np.arange(len(table))))
    if (continues(rows) & (rows["time"].diff() == 0)).any():
        raise DataError("An id has two rows at one time. Keep one, or tell them apart by `recording`.")
    return rows

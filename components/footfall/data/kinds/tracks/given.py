"""Tracks as a stored model is given them: a table of id, time (seconds), x and y (metres)."""

import numpy as np
import pandas as pd

from footfall.data.kinds.tracks.assembly import in_order
from footfall.data.kinds.tracks.resampling import gaps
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
    values = {
        name: pd.to_numeric(table[name], errors="coerce").to_numpy(float) for name in ("time", "x", "y")
    }
    keys = {"recording": table.get("recording", pd.Series("", table.index)), "agent": table["id"]}
    if (
        table.empty
        or not np.isfinite(list(values.values())).all()
        or any(key.hasnans for key in keys.values())
    ):
        raise DataError("Tracks need at least one row, and an id and finite time, x and y in each.")
    for column, known in LABELS.items():
        if column in table and (unknown := set(table[column].dropna().unique()) - known):
            raise DataError(
                f"The column {column} takes {', '.join(sorted(map(str, known)))}, not {unknown.pop()!r}."
            )
    names = {name: _as_text(key) for name, key in keys.items()}
    labels = {name: table[name].array for name in LABELS if name in table}
    rows = in_order(pd.DataFrame(names | values | labels | {"filled": False, "row": np.arange(len(table))}))
    if (gaps(rows) == 0).any():
        raise DataError("An id has two rows at one time. Keep one, or tell them apart by `recording`.")
    return rows


def _as_text(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    return pd.Categorical(values.astype(str)).take(codes)

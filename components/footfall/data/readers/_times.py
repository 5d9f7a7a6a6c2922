"""A table's column of time: seconds, timestamps or frames."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from footfall.config.source import Source
from footfall.data import bad_rows
from footfall.data.readers._cells import Table
from footfall.data.source_units import SourceUnits
from footfall.system.errors import UsageError

USUAL = {
    "time": (
        "time",
        "times",
        "timesec",
        "timems",
        "timestamp",
        "timestampms",
        "datetime",
        "seconds",
        "sec",
        "t",
        "ts",
    ),
    "frame": ("frame", "frameid", "frameno", "framenumber", "frameindex", "frameidx", "sample"),
}
A_SECOND = {
    "s": 1,
    "sec": 1,
    "seconds": 1,
    "ms": 1e3,
    "us": 1e6,
    "µs": 1e6,
    "ns": 1e9,
    "min": 1 / 60,
    "utc": 1,
}


def clock_and_numbers(
    table: Table, source: Source, *others: str
) -> tuple[np.ndarray, SourceUnits, np.ndarray]:
    """Seconds, how they were written, and the `others` as numbers. Together they show the decimal mark."""
    ours = "frame" if "frame" in table.columns and (source.fps or "time" not in table.columns) else "time"
    if ours == "time" and source.fps and not source.for_inference:
        raise UsageError(
            f"{table.file.name} has no frames for --fps to count. Name them with --columns frame=NAME."
        )
    if ours == "frame" and not source.fps:
        raise UsageError(f"{table.file.name} counts time in frames. Say how many make a second with --fps.")
    column = table.columns[ours]
    few_are_empty = pa.types.is_floating(column.type) and column.null_count <= bad_rows.FEW * len(column)
    if column.null_count and (source.for_inference or not few_are_empty):  # Otherwise those rows become gaps.
        raise table.refuse(
            ours, compute.index(column.is_null(), True).as_py(), "Fill it in, or remove the row."
        )
    if pa.types.is_temporal(column.type) or (len(column) and ":" in str(column[0])):
        return *_stamps(table, ours), table.numbers(*others)
    numbers = table.numbers(ours, *others)
    time, unit = numbers[:, 0], table.unit(ours)
    if ours == "frame":
        return time / (source.fps or 1), SourceUnits(source.fps or 1), numbers[:, 1:]
    if unit and unit not in A_SECOND:
        raise table.refuse(ours, 0, f"Its unit is not one of {', '.join(A_SECOND)}.")
    # Since 1970, more than 1e11 cannot be seconds, nor more than 1e14 milliseconds.
    since_1970 = 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], bad_rows.usual(time))
    a_second = A_SECOND[unit] if unit and unit != "utc" else since_1970
    time /= a_second
    return time, SourceUnits(a_second), numbers[:, 1:]


def _stamps(table: Table, ours: str) -> tuple[np.ndarray, SourceUnits]:
    """Seconds since 1970 in UTC, or since midnight where there is no date."""
    values = table.columns[ours].to_pandas()
    if pd.api.types.is_datetime64_any_dtype(values):
        units = SourceUnits(stamps="dates", zone=values.dt.tz)
    else:
        codes, text = pd.factorize(values.astype(str).str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True))
        if text[0][:3].count(":"):
            parsed = pd.Timestamp(0) + pd.to_timedelta(text, errors="coerce")
        elif text[0][:4].isdigit():
            parsed = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        else:
            with warnings.catch_warnings(action="ignore"):
                parsed, other = (
                    pd.to_datetime(text, format="mixed", dayfirst=f, utc=True, errors="coerce")
                    for f in (True, False)
                )
            if not parsed.equals(other):
                row = int(np.argmax((parsed != other)[codes]))
                raise table.refuse(ours, row, "Is the day first, or the month? Write dates as 2027-01-31.")
        if parsed.isna().any():
            raise table.refuse(
                ours,
                int(np.argmax(parsed.isna()[codes])),
                "It should be a time such as 2027-01-31 08:15:00.25.",
            )
        values, last = pd.Series(parsed.take(codes)), text[parsed.argmax()]
        units = (
            SourceUnits(stamps="hours")
            if ":" in last[:3]
            else SourceUnits(stamps="dates", zone=pd.Timestamp(last).tz)
        )
    return np.asarray(
        (pd.to_datetime(values, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    ), units

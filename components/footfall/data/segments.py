"""Segments: the smallest pieces of data that the store tells apart.

A segment is a time block of a recording of tracks, a recording of signals, a clip or an image. A table of them has:

recording, slot   its name. The slot counts the time blocks of tracks, and is 0 for the other kinds
group, split      as its rows have them
subject           the game or the person, if any
labels            those that it holds, a line each
start, end        seconds, on the recording's clock
rows
digest            of its rows with their labels, blind to the names of files
content, head     the same without the labels; and of its beginning alone, where a segment can grow unrecognised
date              in the store alone: seconds since 1970, or NaN where neither its clock nor its name tells
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CALENDAR = 9e8  # seconds. A clock that is past this counts from 1970.
KEY = ["recording", "slot"]
TYPES = {
    **dict.fromkeys(("recording", "group", "split", "subject", "labels"), "object"),
    **dict.fromkeys(("slot", "rows"), "int64"),
    **dict.fromkeys(("start", "end"), "float64"),
    **dict.fromkeys(("digest", "content", "head"), "uint64"),
}


def table(**columns: Any) -> pd.DataFrame:
    """Columns that a kind has no use for may be left out."""
    content, size = columns.get("content", columns["digest"]), len(columns["digest"])
    usual = {
        "slot": 0,
        "subject": "",
        "labels": "",
        "start": 0,
        "end": 0,
        "content": content,
        "head": content,
    }
    arrays = {
        name: np.broadcast_to(np.asarray(own, TYPES.get(name)), size)
        for name, own in (usual | columns).items()
    }
    return pd.DataFrame(
        {name: pd.array(own, "str") if own.dtype == object else own for name, own in arrays.items()}
    )


def dated(segments: pd.DataFrame, name: str = "") -> pd.DataFrame:
    """With a `date`: by the clock where that is a calendar's, and else by a date in the file's name."""
    return segments.assign(date=segments["start"].where(segments["start"] >= CALENDAR, date_in(name)))


def date_in(name: str) -> float:
    """The last such as 2027-01-31 or 20270131."""
    for year, _, month, day in reversed(
        re.findall(r"(?<!\d)(20\d\d)([-_./]?)([01]\d)\2([0-3]\d)(?:\d{4}|\d{6})?(?!\d)", name)
    ):
        with suppress(ValueError):
            return datetime(int(year), int(month), int(day), tzinfo=UTC).timestamp()
    return np.nan


def as_numbers(digests: Iterable[str]) -> NDArray[np.uint64]:
    return np.array([int(digest[:16], 16) for digest in digests], np.uint64)


def as_text(digests: pd.Series) -> list[str]:
    """As groups and stored models have them."""
    return [f"{digest:016x}" for digest in digests.tolist()]


def join_digests(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()[:16]


def join_labels(labels: Iterable[str]) -> str:
    return "\n".join(sorted(set(labels)))


def label_counts(segments: pd.DataFrame) -> pd.Series:
    """The number of segments that hold each label, commonest first."""
    return segments["labels"][segments["labels"] != ""].astype(str).str.split("\n").explode().value_counts()


def stem_of(name: str) -> str:
    """The name that a recording had in its file. The store numbers those whose name was taken."""
    stem, mark, number = name.rpartition("#")
    return stem if mark and number.isdigit() else name


def among(segments: pd.DataFrame, wanted: pd.DataFrame) -> NDArray[np.bool_]:
    return np.asarray(pd.MultiIndex.from_frame(segments[KEY]).isin(pd.MultiIndex.from_frame(wanted[KEY])))


class Stretches:
    """Finds the segments that reach into a stretch of a recording."""

    def __init__(self, segments: pd.DataFrame) -> None:
        self.of_recording = segments.groupby("recording", sort=False).indices
        self.start, self.end = segments["start"].to_numpy(), segments["end"].to_numpy()

    def rows(self, stretches: Iterable[tuple[str, tuple[float, float]]]) -> NDArray[np.int64]:
        """Each stretch is a recording, with a start and an end."""
        inside = [none := np.zeros(0, np.int64)]
        for recording, (low, high) in stretches:
            own = self.of_recording.get(recording, none)
            inside.append(own[(self.start[own] <= high) & (low <= self.end[own])])
        return np.concatenate(inside)


def within(segments: pd.DataFrame, stretches: Iterable[tuple[str, tuple[float, float]]]) -> NDArray[np.bool_]:
    return np.isin(np.arange(len(segments)), Stretches(segments).rows(stretches))


def hash_of(kind: str, facts: Mapping[str, Any], segments: pd.DataFrame, groups: int) -> str:
    """Covers the content and its splits, but no name, and not how the content is ordered or stored."""
    sums = {split: int(own.to_numpy().sum()) for split, own in segments["digest"].groupby(segments["split"])}
    return hashlib.sha256(json.dumps([kind, facts, sums, groups], sort_keys=True).encode()).hexdigest()[:32]

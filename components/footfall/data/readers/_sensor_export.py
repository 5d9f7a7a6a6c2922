"""One table of signals, read a block at a time and regrouped into recordings."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.config.source import Source, SourceFile
from footfall.data import bad_rows, spilling
from footfall.data.kinds.signals.data import Signals
from footfall.data.readers import _headers, _tables, _times
from footfall.data.readers._cells import Table
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError

G = 9.80665
PLACEHOLDERS = [10**digits - less for digits in range(3, 10) for less in (0, 1)]  # 999, or 999.9 rounded
USUAL = {
    **_times.USUAL,
    "person": tuple(
        who + suffix for who in ("person", "subject", "user", "participant") for suffix in ("", "id")
    ),
    "label": ("label", "activity", "class"),
    "recording": ("recording", "recordingid", "trial", "session"),
    "truth": ("truth",),
}
KEYS = ("person", "recording")
SENSORS = {
    "acc": "|a|acc|accel|acceleration|accelerometer",
    "gyro": "g|gyr|gyro|gyroscope|rotationrate",
    "mag": "m|mag|magnetometer",
}


class Part(NamedTuple):
    name: str
    person: str
    time: np.ndarray  # sorted; the next three have as many rows
    values: np.ndarray
    labels: pd.Categorical
    truth: np.ndarray
    units: SourceUnits


class Export:
    """A file, and what reading it has shown so far."""

    def __init__(self, name: str, file: SourceFile, source: Source) -> None:
        self.name, self.file, self.source = name, file, source
        self.numbers = dict[tuple[str, ...], int]()  # of each person's each recording
        self.notes = list[str]()

    def pieces(self) -> Iterator[list[Part]]:
        """Its recordings, some at a time."""
        for rows, _ in spilling.regrouped(
            self._blocks(), lambda rows: rows["number"].to_numpy(), Signals.part_rows
        ):
            number, time, keys = rows["number"].to_numpy(), rows["time"].to_numpy(), list(self.numbers)
            if (np.diff(number) < 0).any() or ((np.diff(time) < 0) & (np.diff(number) == 0)).any():
                rows = rows.take(np.lexsort([time, number]))
            number, time, truth = (rows[name].to_numpy() for name in ("number", "time", "truth"))
            if np.bincount(number).max() > _tables.MAX_ROWS:
                raise DataError(
                    f"{self.file.name} has a recording of over {_tables.MAX_ROWS:,} rows. Cut it in two."
                )
            values, labels, parts = rows[self.channels].to_numpy(), rows["label"].array, []
            for start, end in pairwise([0, *np.flatnonzero(np.diff(number)) + 1, len(number)]):
                key, own = keys[number[start]], slice(start, end)
                called = "/".join((self.name, *key)) if len(keys) > 1 else self.name
                parts.append(
                    Part(called, key[0], time[own], values[own], labels[own], truth[own], self.units)
                )
            yield parts

    def _blocks(self) -> Iterator[pd.DataFrame]:
        """Rows of the recording's `number`, time, label, truth and the channels, with accelerations in g."""
        source, bad, total = self.source, [np.zeros(0, np.int64)], 0
        for table in _tables.read_blocks(self.file, self._choose, self._needs):
            self.channels, self.others = sorted(set(table.columns) - set(USUAL)), table.others
            extra = ["truth"] if "truth" in table.columns else []
            time, self.units, values = _times.clock_and_numbers(table, source, *self.channels, *extra)
            if not len(time):
                continue
            mistimed = np.zeros(len(time), bool)
            if not source.for_inference:
                mistimed = bad_rows.impossible_times(time)
                bad.append(table.first_row + np.flatnonzero(mistimed))
                for column in values.T[: len(self.channels)]:
                    column[wrong := _impossible(column)] = np.nan
                    bad.append(table.first_row + wrong)
            in_si = [_in_si(table, source, channel) for channel in self.channels]
            self.unit, total = "m/s2" if any(in_si) else "g", total + len(time)
            nothing = pd.Series(pd.Categorical([""]).repeat(len(time)))
            rows = {
                "number": self._numbered(
                    [table.text(key) for key in KEYS if key in table.columns] or [nothing]
                ),
                "time": time,
                "label": nothing if source.for_inference else table.text("label", required=False),
                "truth": (values[:, len(self.channels) :] > 0).any(axis=1),
            }
            for channel, column, is_si in zip(self.channels, values.T, in_si, strict=False):
                rows[channel] = column / G if is_si else column
            yield (
                pd.DataFrame(rows, copy=False)[~mistimed]
                if mistimed.any()
                else pd.DataFrame(rows, copy=False)
            )
        if not total:
            raise DataError(f"{self.file.name} has no rows. Remove it, or export it again.")
        if len(wrong := np.unique(np.concatenate(bad))):
            where = table.places(wrong[: bad_rows.SHOWN].tolist())
            self.notes.append(bad_rows.note(len(wrong), total, "time or value", where))

    def _numbered(self, keys: list[pd.Series]) -> NDArray[np.int64]:
        codes = [key.array.codes.astype(np.int64) for key in keys]
        first = np.flatnonzero(np.any([np.diff(own, prepend=-1) != 0 for own in codes], axis=0))
        run, pairs = pd.MultiIndex.from_arrays([key.array[first] for key in keys]).factorize(sort=True)
        numbers = np.array([self.numbers.setdefault(pair, len(self.numbers)) for pair in pairs], np.int64)
        return np.repeat(numbers[run], np.diff(first, append=len(codes[0])))

    def _choose(self, header: Sequence[str]) -> dict[str, str]:
        given = self.source.columns
        return _headers.recognise(header, USUAL, given) | _channels(header, given.get("channels"))

    def _needs(self, columns: dict[str, str]) -> list[str]:
        wanted = (
            "frame" if "frame" in columns else "time",
            "person",
            "label",
            *self.source.columns,
            "channels",
        )
        have = {*columns, *(["channels"] if set(columns) - set(USUAL) else [])}
        have |= {"person", "label", "truth"} if self.source.for_inference else set()
        return [ours for ours in dict.fromkeys(wanted) if ours not in have]


def _channels(header: Sequence[str], given: str | None) -> dict[str, str]:
    usual = {
        f"{sensor}_{axis}": [
            key for word in words.split("|") for key in dict.fromkeys((word + axis, axis + word))
        ]
        for sensor, words in SENSORS.items()
        for axis in "xyz"
    }
    if not given:
        return _headers.recognise(header, usual, {})
    names = {_headers.plain(name) for name in given.split("+")}
    chosen = [name for name in header if _headers.plain(name) in names]
    known = _headers.recognise(chosen, usual, {})
    rest = {re.sub(r"\W+", "_", name.lower()): name for name in chosen if name not in known.values()}
    return known | rest if len(chosen) == len(names) else {}


def _in_si(table: Table, source: Source, channel: str) -> bool:
    return "acc" in channel and (source.unit or table.unit(channel) or "g").startswith("m/s")


def _impossible(values: np.ndarray) -> np.ndarray:
    """Rows with placeholders, or values far beyond what a channel otherwise reads. A fall or a blow is neither."""
    usual, high = np.quantile(np.nan_to_num(abs(values[:: len(values) // 5000 + 1]), posinf=0), [0.5, 0.95])
    limit = max(100, 20 * usual)
    rows = np.flatnonzero((values > limit) | (values < -limit))
    return np.asarray(
        rows[np.isin(abs(values[rows]).round(), PLACEHOLDERS) | (abs(values[rows]) > 1000 * high)]
    )

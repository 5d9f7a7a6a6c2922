"""A table with a header: time, person, label and sensor channels.

A label that never changes within a recording is weak: the activity is somewhere in it. Labels that change, or
are left empty in places, mark intervals. An optional `truth` column is 1 where a weak label's activity is.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data import bad_rows
from footfall.data.kinds import Question
from footfall.data.kinds.signals import resampling
from footfall.data.kinds.signals.assembly import Recording, assemble_signals
from footfall.data.kinds.signals.data import Signals
from footfall.data.reader import reader
from footfall.data.readers import _headers, _tables, _times
from footfall.data.readers._cells import Table
from footfall.data.readers._text import by_recording
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError, UsageError

OPTIONS = ("labels",)  # "dense" says that a recording's one label holds throughout it
RATE = 50.0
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


@reader("signals", patterns=_tables.PATTERNS, options=OPTIONS, by_line=True)
def read(files: list[SourceFile], source: Source) -> Signals | Question:
    _headers.check_columns(source.columns, [*USUAL, "channels"])
    if source.unit not in (None, "g", "m/s2") or source.options.get("labels") not in (None, "dense"):
        raise UsageError("Signals take --unit g or m/s2, and --option labels=dense.")

    def choose(header: Sequence[str]) -> dict[str, str]:
        return _headers.recognise(header, USUAL, source.columns) | _channels(
            header, source.columns.get("channels")
        )

    def needs(columns: dict[str, str]) -> list[str]:
        wanted = ("frame" if "frame" in columns else "time", "person", "label", *source.columns, "channels")
        have = {*columns, *(["channels"] if set(columns) - set(USUAL) else [])}
        have |= {"person", "label", "truth"} if source.for_inference else set()
        return [ours for ours in dict.fromkeys(wanted) if ours not in have]

    _tables.check_size(files, _tables.MAX_ROWS)
    channels, others, parts, gaps, unit = list[str](), set[str](), list[Part](), list[str](), "g"
    for name, file in by_recording(files).items():
        table = _tables.read_table(file, choose, needs)
        own = sorted(set(table.columns) - set(USUAL))
        if own != (channels := channels or own):
            raise DataError(
                f"{file.name} has the channels {', '.join(own)}, but earlier files have {', '.join(channels)}."
            )
        others.update(table.others)
        parts += _parts(name, table, source, channels, gaps)
        unit = "m/s2" if any(_in_si(table, source, channel) for channel in channels) else unit
    if source.for_inference:
        return _question(parts, channels)
    for part in parts:
        resampling.check(part.name, part.time)
    fastest = max(resampling.native_rate(part.time) for part in parts)
    rate = round(1 / source.step, 6) if source.step else min(RATE, max(1.0, round(fastest)))
    recordings = [_recording(part, rate) for part in parts]
    varied = [r.name for r in recordings if r.labelled and r.labelled[0][:2] != (0, len(r.samples))]
    if 0 < len(varied) <= len(recordings) / 2 and "labels" not in source.options:
        raise DataError(
            f"The label changes or is empty within {varied[0]}, but not in most recordings. Correct it; "
            "or, if every label holds throughout its rows, give --option labels=dense."
        )
    dense = bool(varied) or "labels" in source.options
    where = "throughout its interval" if dense else "somewhere in its recording"
    notes = [f"Channels {', '.join(channels)} at {rate:g} Hz. A label holds {where}."]
    notes += [f"These columns were not used: {', '.join(sorted(others))}."] if others else []
    return replace(assemble_signals(recordings, rate, channels, dense=dense, notes=notes + gaps), unit=unit)


def _question(parts: list[Part], channels: list[str]) -> Question:
    """The rows keep their own times, so that the model sees the gaps."""
    table = pd.DataFrame(np.concatenate([part.values for part in parts]), columns=channels).assign(
        recording=pd.Categorical([part.name for part in parts]).repeat([len(part.time) for part in parts]),
        time=np.concatenate([part.time for part in parts]),
    )
    return Question(Signals.kind, table, {part.name: part.units for part in parts})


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


def _parts(name: str, table: Table, source: Source, channels: list[str], notes: list[str]) -> Iterator[Part]:
    time, units, values = _times.clock_and_numbers(
        table, source, *channels, *(["truth"] if "truth" in table.columns else [])
    )
    if not len(time):
        raise DataError(f"{table.file.name} has no rows. Remove it, or export it again.")
    mistimed = np.zeros(len(time), bool)
    if not source.for_inference:
        mistimed, impossible = bad_rows.impossible_times(time), _impossible(values[:, : len(channels)])
        if len(bad := np.flatnonzero(mistimed | impossible.any(axis=1))):
            values[:, : len(channels)][impossible] = np.nan
            where = table.places(bad[: bad_rows.SHOWN].tolist())
            notes.append(bad_rows.note(table.file.name, len(bad), len(time), "time or value", where))
    for index, channel in enumerate(channels):
        if _in_si(table, source, channel):
            values[:, index] /= G
    nothing = pd.Series(pd.Categorical.from_codes(np.zeros(len(time), np.int8), [""]))
    keys = [table.text(key) for key in ("person", "recording") if key in table.columns] or [nothing]
    labels = nothing if source.for_inference else table.text("label", required=False)
    groups = pd.Series(time).groupby(keys, observed=True).indices
    for key, rows in groups.items():
        if not len(rows := rows[~mistimed[rows]]):
            continue
        key, rows = (key,) if len(keys) == 1 else key, rows[np.argsort(time[rows], kind="stable")]
        called, own = "/".join((name, *key)) if len(groups) > 1 else name, values[rows]
        truth = (own[:, len(channels) :] > 0).any(axis=1)
        yield Part(called, key[0], time[rows], own[:, : len(channels)], labels.array[rows], truth, units)


def _in_si(table: Table, source: Source, channel: str) -> bool:
    return "acc" in channel and (source.unit or table.unit(channel) or "g").startswith("m/s")


def _impossible(values: np.ndarray) -> np.ndarray:
    """Placeholders, and values far beyond all that a channel otherwise reads. A fall or a blow is neither."""
    size = abs(values)
    some = np.nan_to_num(size[:: len(size) // 5000 + 1], posinf=0)
    high, extreme = np.quantile(some, [0.5, 0.95], axis=0)
    impossible = size > np.maximum(100, 20 * high)
    suspect, limit = size[impossible], np.broadcast_to(1000 * extreme, size.shape)[impossible]
    impossible[impossible] = np.isin(suspect.round(), PLACEHOLDERS) | (suspect > limit)
    return np.asarray(impossible)


def _recording(part: Part, rate: float) -> Recording:
    resampled, names = resampling.resample(part.name, part.time, part.values, rate), part.labels.categories
    labelled = [
        (start, end, names[code])
        for start, end, code in _runs(part.labels.codes[resampled.rows])
        if code >= 0
    ]
    truth = [(start, end) for start, end, true in _runs(part.truth[resampled.rows]) if true]
    return Recording(
        part.name,
        part.person,
        resampled.samples,
        labelled,
        truth,
        part.time[0],
        resampled.native_rate,
        resampled.missing,
    )


def _runs(values: np.ndarray) -> list[tuple[int, int, int]]:
    """The start, end and value of each run of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1), len(values)]
    return [(int(start), int(end), int(values[start])) for start, end in pairwise(edges)]

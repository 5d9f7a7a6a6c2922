"""A table with a header: time, person, label and sensor channels.

A label that never changes within a recording is weak: the activity is somewhere in it. Labels that change, or
are left empty in places, mark intervals. An optional `truth` column is 1 where a weak label's activity is.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds import Question
from footfall.data.kinds.signals import resampling
from footfall.data.kinds.signals.assembly import Recording, assemble_signals
from footfall.data.kinds.signals.data import Signals
from footfall.data.reader import reader
from footfall.data.readers import _headers, _tables
from footfall.data.readers._sensor_export import USUAL, Export, Part
from footfall.data.readers._text import by_recording
from footfall.system.errors import DataError, UsageError

OPTIONS = ("labels",)  # "dense" says that a recording's one label holds throughout it
RATE = 50.0


@reader("signals", patterns=_tables.PATTERNS, options=OPTIONS, by_line=True)
def read(files: list[SourceFile], source: Source) -> Signals | Question | Iterator[Signals]:
    """A single file that is to be stored comes in pieces, so that only each recording has to fit in memory."""
    _headers.check_columns(source.columns, [*USUAL, "channels"])
    if source.unit not in (None, "g", "m/s2") or source.options.get("labels") not in (None, "dense"):
        raise UsageError("Signals take --unit g or m/s2, and --option labels=dense.")
    exports = [Export(name, file, source) for name, file in by_recording(files).items()]
    if len(files) == 1 and not source.for_inference:
        _tables.check_size(files, _tables.MAX_FILE_ROWS)
        return _pieces(exports[0], source)
    _tables.check_size(files, _tables.MAX_ROWS)
    parts = [part for export in exports for piece in export.pieces() for part in piece]
    for export in exports:
        if export.channels != exports[0].channels:
            raise DataError(
                f"{export.file.name} has the channels {', '.join(export.channels)}, "
                f"but earlier files have {', '.join(exports[0].channels)}."
            )
    return (
        _question(parts, exports[0].channels) if source.for_inference else _assembled(parts, exports, source)
    )


def _pieces(export: Export, source: Source) -> Iterator[Signals]:
    """The first settles the rate and the kind of label for the others."""
    for parts in export.pieces():
        yield (signals := _assembled(parts, [export], source))
        source = source.model_copy(update=Signals.settled(signals.metadata()))


def _assembled(parts: list[Part], exports: list[Export], source: Source) -> Signals:
    for part in parts:
        resampling.check(part.name, part.time)
    fastest = (resampling.native_rate(part.time) for part in parts)
    rate = round(1 / source.step, 6) if source.step else min(RATE, max(1.0, round(max(fastest))))
    recordings, channels = [_recording(part, rate) for part in parts], exports[0].channels
    varied = [r.name for r in recordings if r.labelled and r.labelled[0][:2] != (0, len(r.samples))]
    if 0 < len(varied) <= len(recordings) / 2 and "labels" not in source.options:
        raise DataError(
            f"The label changes or is empty within {varied[0]}, but not in most recordings. Correct it; "
            "or, if every label holds throughout its rows, give --option labels=dense."
        )
    dense, others = (
        bool(varied) or "labels" in source.options,
        {name for each in exports for name in each.others},
    )
    where = "throughout its interval" if dense else "somewhere in its recording"
    notes = [f"Channels {', '.join(channels)} at {rate:g} Hz. A label holds {where}."]
    notes += [f"These columns were not used: {', '.join(sorted(others))}."] if others else []
    notes += [note for export in exports for note in export.notes]
    return replace(
        assemble_signals(recordings, rate, channels, dense=dense, notes=notes), unit=exports[0].unit
    )


def _question(parts: list[Part], channels: list[str]) -> Question:
    """The rows keep their own times, so that the model sees the gaps."""
    table = pd.DataFrame(np.concatenate([part.values for part in parts]), columns=channels).assign(
        recording=pd.Categorical([part.name for part in parts]).repeat([len(part.time) for part in parts]),
        time=np.concatenate([part.time for part in parts]),
    )
    return Question(Signals.kind, table, {part.name: part.units for part in parts})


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

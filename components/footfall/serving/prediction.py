"""The record of an answer about files. It is apart from `batch`, which imports torch."""

from pathlib import Path

from footfall.system.records import Record


class Prediction(Record):
    name: str
    version: int
    rows: int
    out: Path | None
    plot: Path | None
    notes: list[str]

"""What the commands that run in a process of their own return. Reading these imports no torch."""

from datetime import datetime
from pathlib import Path
from typing import Any

from footfall.data.store.versions import Quarantined
from footfall.data.summary import Summary
from footfall.pipeline.outcomes import Outcome
from footfall.system.records import Record

Metrics = dict[str, float | None]


class Reproduction(Record):
    name: str
    version: int
    hash: str  # of the data
    identical: bool
    difference: float | None  # the largest in any weight; None if they no longer have the same shapes
    metrics: Metrics
    original: Metrics
    causes: list[str]  # what is not as it was


class Benchmark(Record):
    """`metrics` and `baseline` are the mean over folds of the median over seeds."""

    metrics: Metrics
    baseline: Metrics
    baseline_name: str
    folds: list[dict[str, Any]]
    seconds: float


class Conformance(Record):
    model: str
    checks: dict[str, str | None]  # what is wrong, or None for each that passed
    skipped: dict[str, str]  # with the reason

    @property
    def passed(self) -> bool:
        return not any(self.checks.values())


class SourceRecord(Record):
    file: str
    recordings: list[str]
    rows: int  # A copy counts them again.
    arrived: datetime  # its newest rows
    present: bool | None  # among the sources, at the last ingest; None where only the recording is known


class DataOverview(Record):
    dataset: str
    kind: str
    hash: str
    rows: int
    groups: int
    added: datetime
    summary: Summary
    quarantined: list[Quarantined]
    files: list[SourceRecord]  # oldest first
    picture: Path | None


class DataExport(Record):
    dataset: str
    hash: str
    rows: int
    out: Path


class Learner(Record):
    name: str
    version: int
    champion: bool


class Withdrawal(Record):
    dataset: str
    rows: int  # that the current version has lost
    recordings: list[str]
    models: list[Learner]  # that learned from them, and still have their weights


class Demo(Record):
    workspace: Path
    jobs: list[Outcome]

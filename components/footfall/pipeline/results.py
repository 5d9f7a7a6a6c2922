"""What the commands that run in a process of their own return. Reading these imports no torch."""

from pathlib import Path
from typing import Any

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


class Demo(Record):
    workspace: Path
    jobs: list[Outcome]

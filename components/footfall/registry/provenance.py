"""Where a version came from, as its tags record it."""

from typing import Any

from footfall.system.records import Record, short_hash


class Fingerprint(Record):
    """It says whether a job has been done before."""

    data: str
    settings: str
    code: str

    def __str__(self) -> str:
        return short_hash(self.model_dump())


class Recipe(Record):
    """What it takes to train a version again, beside its data and stored settings."""

    settings: dict[str, Any]  # the job's, with those that its sweep chose
    steps: int
    threads: int
    device: str
    parent: int | None  # whose weights it began from


class Provenance(Record):
    """What a version's tags say of it."""

    model: str
    dataset: str
    job: str
    fingerprint: Fingerprint
    address: str  # of its data, in DVC
    recipe: Recipe | None = None
    metric: str  # the one that decides
    metrics: dict[str, float | None]
    baseline: dict[str, float | None]

    def tags(self) -> dict[str, str]:
        shown = {"model": self.model, "job": self.job, "fingerprint": str(self.fingerprint)}
        return shown | {"provenance": self.model_dump_json()}

"""What became of a job, and whether it needs doing at all."""

from typing import Literal, Self

from pydantic import Field

from footfall import markup, models
from footfall.data.versions import Version
from footfall.jobs import Job
from footfall.records import Record
from footfall.registry import health, history
from footfall.registry.client import Registered, Registry


class Drifted(Record):
    feature: str
    before: float  # medians
    after: float
    distance: float


class Outcome(Record):
    model: str
    dataset: str
    name: str | None
    decision: Literal["promoted", "rejected", "unchanged", "failed"]
    reason: str
    version: int | None = None
    run: str | None = None  # in MLflow
    metric: str | None = None  # the one that decides
    metrics: dict[str, float | None] = Field(default_factory=dict)
    baseline: dict[str, float | None] = Field(default_factory=dict)
    changes: list[str] = Field(default_factory=list)
    drift: list[Drifted] = Field(default_factory=list)

    @classmethod
    def of(cls, entry: Registered, decision: str, reason: str) -> Self:
        assert entry.provenance
        told = entry.provenance.model_dump(include={"model", "dataset", "metric", "metrics", "baseline"})
        found = {"name": entry.name, "version": entry.version, "run": entry.run}
        return cls.model_validate(told | found | {"decision": decision, "reason": reason})

    @classmethod
    def failure(cls, job: Job, reason: str) -> Self:
        name = job.name if job.model in models.catalogue() else None
        return cls(model=job.model, dataset=job.dataset, name=name, decision="failed", reason=reason)

    def summary(self) -> tuple[str, str, str]:
        """The version, its score and the baseline's, for a table."""
        if not self.metric:
            return "", "", ""
        own, trivial = (markup.number(scores[self.metric]) for scores in (self.metrics, self.baseline))
        return f"v{self.version}", f"{self.metric} {own}", f"{trivial}"


def registered(registry: Registry, job: Job, data: Version) -> Registered | None:
    """The version that this very job has made already, unless that is a champion that no longer loads."""
    twins = registry.versions(job.name, fingerprint=str(job.fingerprint(data.hash)))
    entry = next((twin for twin in twins if twin.is_original), None)
    if entry and entry.version == registry.champion(job.name) and health.fault(registry, entry):
        return None
    return entry


def judged(registry: Registry, job: Job, data: Version) -> Outcome | None:
    """What the gate made of this job's newest version."""
    entry = registered(registry, job, data)
    event = entry and history.read(registry, job.name).decision(entry.version)
    return Outcome.of(entry, event.decision, event.reason) if entry and event else None


def unchanged(registry: Registry, job: Job, data: Version) -> Outcome | None:
    """The outcome of a job that has been trained and judged before."""
    entry = registered(registry, job, data)
    past = history.read(registry, job.name)
    if not entry or not past.decision(entry.version):
        return None
    champion = f"The champion is v{past.champion()}." if past.champion() else "There is no champion."
    reason = f"v{entry.version} was trained on the same data, settings and code. {champion}"
    return Outcome.of(entry, "unchanged", reason)

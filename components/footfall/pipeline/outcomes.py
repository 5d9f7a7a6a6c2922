"""What became of a job, and whether it needs doing at all."""

from typing import Literal, Self

from pydantic import Field

from footfall.monitoring.drift import Drift
from footfall.pipeline.jobs import Job, JobRequest
from footfall.plugins import discovery
from footfall.registry import health, history
from footfall.registry.client import ModelVersion, Registry
from footfall.system import markup
from footfall.system.records import Record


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
    drift: list[Drift] = Field(default_factory=list)

    @classmethod
    def of(cls, entry: ModelVersion, decision: str, reason: str) -> Self:
        assert entry.provenance
        scores = entry.provenance.model_dump(include={"model", "dataset", "metric", "metrics", "baseline"})
        identity = {"name": entry.name, "version": entry.version, "run": entry.run}
        return cls.model_validate(scores | identity | {"decision": decision, "reason": reason})

    @classmethod
    def failure(cls, job: Job, reason: str) -> Self:
        name = job.name if job.model in discovery.names("model") else None
        return cls(model=job.model, dataset=job.dataset, name=name, decision="failed", reason=reason)

    def summary(self) -> tuple[str, str, str]:
        """The version, its score and the baseline's, for a table."""
        if not self.metric:
            return "", "", ""
        own, trivial = (markup.number(scores[self.metric]) for scores in (self.metrics, self.baseline))
        return f"v{self.version}", f"{self.metric} {own}", f"{trivial}"


def registered(registry: Registry, request: JobRequest) -> ModelVersion | None:
    """The version that this very job has made already, unless that is a champion that no longer loads."""
    name = request.job.name
    twins = registry.versions(name, fingerprint=str(request.fingerprint()))
    entry = next((twin for twin in twins if twin.is_original), None)
    if entry and entry.version == registry.champion(name) and health.fault(registry, entry):
        return None
    return entry


def judged(registry: Registry, request: JobRequest) -> Outcome | None:
    """What the gate made of this job's newest version."""
    entry = registered(registry, request)
    event = entry and history.read(registry, entry.name).decision(entry.version)
    return Outcome.of(entry, event.decision, event.reason) if entry and event else None


def unchanged(registry: Registry, request: JobRequest) -> Outcome | None:
    """The outcome of a job that has been trained and judged before."""
    if request.force or not (outcome := judged(registry, request)):
        return None
    champion = registry.champion(request.job.name)
    standing = f"The champion is v{champion}." if champion else "There is no champion."
    reason = f"v{outcome.version} was trained on the same data, settings and code. {standing}"
    return outcome.model_copy(update={"decision": "unchanged", "reason": reason})

"""Why a job is being retrained."""

from footfall.monitoring.drift import Drift
from footfall.pipeline.jobs import JobRequest
from footfall.registry.client import Registry
from footfall.system import calls
from footfall.system.errors import DataError


def describe(registry: Registry, request: JobRequest) -> tuple[list[str], list[Drift]]:
    """What has changed since this job last ran, and the drift from the champion's training data."""
    job, data = request.job, request.data
    earlier = registry.versions(job.name, job=job.key()) or registry.versions(job.name, model=job.model)
    if earlier and earlier[0].provenance:
        then, now = earlier[0].provenance.fingerprint.model_dump(), request.fingerprint().model_dump()
        changed = " and ".join(part for part in now if now[part] != then[part]) or "nothing"
        changes = [f"Changed since v{earlier[0].version}: {changed}."]
    else:
        changes = [f"This is the first {job.model} on {job.dataset}."]

    champion = registry.champion(job.name)
    trained = registry.version(job.name, champion).provenance if champion else None
    if not trained or trained.fingerprint.data == data.hash:
        return changes, []
    try:  # It loads both versions, so it gets a process of its own.
        new, drift = calls.call(
            "footfall.monitoring.drift:measure",
            registry.workspace,
            job.dataset,
            trained.address,
            data.address,
            data.arrivals,
        )
    except DataError:
        return [*changes, f"Drift is unknown, because the data of v{champion} is gone."], []
    return [*changes, f"{new} of {data.groups} groups are new to the champion, v{champion}."], drift

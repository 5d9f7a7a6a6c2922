"""The steps `register` and `promote`: store a candidate as a version, and put that to the gate."""

from pathlib import Path

from footfall.config.workspace import Workspace
from footfall.pipeline import checkpoint_store
from footfall.pipeline.job_data import selected
from footfall.pipeline.jobs import JobRequest
from footfall.pipeline.outcomes import Outcome
from footfall.registry import packaging, promotion
from footfall.registry.client import Registry
from footfall.registry.provenance import Provenance
from footfall.registry.runs import Run
from footfall.training import devices


def register(
    workspace: Workspace, request: JobRequest, run: Run, folder: Path, provenance: Provenance
) -> int:
    entry = Registry(workspace).register(request.job.name, packaging.log(folder, run), run.id, provenance)
    checkpoint_store.clear(workspace, request.job)
    return entry.version


def promote(workspace: Workspace, request: JobRequest, version: int) -> Outcome:
    job, registry = request.job, Registry(workspace)
    entry, data = (
        registry.version(job.name, version),
        selected(workspace, request).sample,
    )
    with devices.claim_gpus(device := job.config().device):
        event = promotion.challenge(registry, entry, data, request.gate, device)
    name = f"{job.model} on {job.dataset}, v{version}"
    for key, value in {"decision": event.decision, "verdict": event.reason, "mlflow.runName": name}.items():
        registry.call("POST", "runs/set-tag", run_id=entry.run, key=key, value=value)
    return Outcome.of(entry, event.decision, event.reason)

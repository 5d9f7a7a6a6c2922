"""The tasks of the training flows: the library's steps, and what each shows in Prefect."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from footfall.config.workspace import Workspace
from footfall.data.store import wording
from footfall.data.store.ingestion import Ingestion
from footfall.data.store.versions import Version
from footfall.data.validation.findings import ValidationFailed
from footfall.pipeline.candidates import Candidate, Evaluation
from footfall.pipeline.jobs import Job, JobRequest
from footfall.pipeline.outcomes import Outcome
from footfall.registry.client import Registry
from footfall.registry.provenance import Provenance
from footfall.registry.runs import OWNER, Run
from footfall.system import markup
from footfall.system.calls import ChildProcess
from footfall.system.errors import Unavailable
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import log


def _may_pass(task: object, task_run: object, state: State[Any]) -> bool:
    return isinstance(state.data, Unavailable)


# The library knows what is up to date, by content. Each step can be repeated, and training resumes.
step = task(cache_policy=NO_CACHE, retries=3, retry_delay_seconds=[2, 15, 60], retry_condition_fn=_may_pass)


@step
def ingest(ingestion: Ingestion) -> None:
    ingestion.ingest()


@step
def validate(ingestion: Ingestion) -> Version:
    try:
        version = ingestion.validate()
    except ValidationFailed as failure:
        artifacts.show_findings(ingestion.dataset, failure.findings)
        raise
    news = [*wording.describe_quarantine(version.quarantined), *wording.describe_changes(version.changes)]
    artifacts.show_findings(ingestion.dataset, version.findings, [*news, *version.notes])
    for sentence in news:
        log.info(sentence)
    log.info(
        f"{version.dataset} is valid: {version.rows:,} rows in {version.groups} groups, version {version.hash[:8]}."
    )
    return version


@contextmanager
def mlflow_run(registry: Registry, job: Job) -> Iterator[Run]:
    """A run in the task's experiment. It and the flow run link to each other."""
    links = registry.backend.links()
    back = links.flow_run(flow_run.id)
    tags = {
        OWNER: flow_run.id,
        "prefect": back,
        "mlflow.note.content": f"[Open the flow run in Prefect]({back})",
    }
    with Run.started(registry, job.task, f"{job.model} on {job.dataset}", tags) as run:
        there = f"[Open this run in MLflow]({links.mlflow_run(run.experiment, run.id)})"
        artifacts.show("mlflow", there, there)
        yield run


@step
def sweep(
    process: ChildProcess, workspace: Workspace, request: JobRequest, run: Run, deadline: float
) -> dict[str, Any]:
    given = workspace, request, run, deadline - time.monotonic(), flow_run.id
    chosen: dict[str, Any] = process.call("footfall.pipeline.sweeps:search", *given)
    table = markup.table(("Setting", "Best"), chosen.items())
    artifacts.show(f"sweep-{request.job.name}", "The settings that validated best.", table)
    return chosen


@step
def train(
    process: ChildProcess,
    workspace: Workspace,
    request: JobRequest,
    run: Run,
    chosen: dict[str, Any],
    deadline: float,
) -> Candidate:
    progress, given = (
        artifacts.ProgressArtifact(),
        (workspace, request, run, chosen, deadline - time.monotonic()),
    )
    candidate: Candidate = process.call("footfall.pipeline.training:train", *given, on_report=progress.update)
    progress.update(request.job.model, 1, 1)
    log.info(candidate.summary)
    return candidate


@step
def load_weights(process: ChildProcess, workspace: Workspace, request: JobRequest, run: Run) -> Candidate:
    candidate: Candidate = process.call("footfall.pipeline.external_weights:load", workspace, request, run)
    return candidate


@step
def evaluate(
    process: ChildProcess, workspace: Workspace, request: JobRequest, run: Run, candidate: Candidate
) -> Provenance:
    evaluation: Evaluation = process.call(
        "footfall.pipeline.evaluation:evaluate", workspace, request, run, candidate
    )
    job = request.job
    page = "\n\n".join(
        [
            f"## {markup.text(f'{job.model} on {job.dataset}')}",
            markup.text(candidate.summary),
            evaluation.results,
        ]
    )
    artifacts.show(f"scores-{job.name}", "Scores by slice, and pictures.", page, evaluation.pictures)
    return evaluation.provenance


@step
def register(
    process: ChildProcess,
    workspace: Workspace,
    request: JobRequest,
    run: Run,
    folder: Path,
    provenance: Provenance,
) -> int:
    return int(
        process.call("footfall.pipeline.registration:register", workspace, request, run, folder, provenance)
    )


@step
def promote(process: ChildProcess, workspace: Workspace, request: JobRequest, version: int) -> Outcome:
    outcome: Outcome = process.call("footfall.pipeline.registration:promote", workspace, request, version)
    log.info(outcome.reason)
    return outcome

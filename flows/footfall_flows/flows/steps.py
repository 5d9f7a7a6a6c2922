"""The tasks of the train flow: the library's steps, and what each shows in Prefect."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from footfall import markup
from footfall.data import snapshots, versions
from footfall.jobs import Job
from footfall.params import Rules
from footfall.pipeline import candidates, outcomes
from footfall.pipeline.orders import Order
from footfall.pipeline.outcomes import Outcome
from footfall.registry import promotion
from footfall.registry.client import Registered, Registry
from footfall.registry.runs import Run
from footfall.training import devices
from footfall.training.checkpoints import Progress
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import log
from footfall_flows.servers.links import Links
from footfall_flows.servers.recovery import OWNER
from footfall_flows.terminal import progress_bar


def contest(registry: Registry, order: Order) -> Outcome:
    """From validated data to a verdict, on this machine."""
    job, data, config = order.job, order.data, order.job.config()
    with devices.claimed(config.device, config.processes):
        entry = None if order.force else outcomes.registered(registry, job, data)  # by a run that was killed
        if not entry:
            deadline = time.monotonic() + (order.seconds or math.inf)
            with tracking(registry, job) as run:
                chosen = sweep(registry, job, data, run, deadline - time.monotonic()) if job.trials else {}
                candidate = train(registry, job, data, run, deadline - time.monotonic(), chosen)
                entry = register(registry, candidate, evaluate(registry, candidate))
        return promote(registry, entry, order.rules, config.device)


@contextmanager
def tracking(registry: Registry, job: Job) -> Iterator[Run]:
    """An MLflow run in the task's experiment. It and the flow run link to each other."""
    links = Links.of(registry.workspace)
    back = links.flow_run(flow_run.id)
    tags = {
        OWNER: flow_run.id,
        "prefect": back,
        "mlflow.note.content": f"[Open the flow run in Prefect]({back})",
    }
    with Run.started(job.task, f"{job.model} on {job.dataset}", tags) as run:
        there = f"[Open this run in MLflow]({links.mlflow_run(run.experiment, run.id)})"
        artifacts.show("mlflow", there, there)
        yield run


@task(cache_policy=NO_CACHE)
def sweep(registry: Registry, job: Job, data: versions.Version, run: Run, time_left: float) -> dict[str, Any]:
    from footfall.pipeline import sweeps

    chosen = sweeps.search(registry, job, data, run, time_left, {OWNER: flow_run.id})
    artifacts.show(
        f"sweep-{job.name}",
        "The settings that validated best.",
        markup.table(("Setting", "Best"), chosen.items()),
    )
    return chosen


@task(cache_policy=NO_CACHE)
def train(
    registry: Registry, job: Job, data: versions.Version, run: Run, time_left: float, chosen: dict[str, Any]
) -> candidates.Candidate:
    artifact, told = artifacts.ProgressArtifact(), 0
    with progress_bar(job.model) as bar:

        def watch(progress: Progress, total: int) -> None:
            nonlocal told
            bar(progress.step, total)
            artifact.update(progress.step / total)
            if len(progress.curves) > told:
                told = len(progress.curves)
                figures = (
                    f"{name} {value:.4f}" for name, value in progress.curves[-1].items() if name != "step"
                )
                log.info("Epoch %d: %s", told, ", ".join(figures))

        candidate = candidates.train(registry, job, data, run, time_left, watch, chosen)
    artifact.update(1)
    log.info(candidate.training)
    return candidate


@task(cache_policy=NO_CACHE)
def evaluate(registry: Registry, candidate: candidates.Candidate) -> candidates.Evaluation:
    evaluation, job = candidates.assess(registry, candidate), candidate.job
    page = f"## {job.model} on {markup.text(job.dataset)}\n\n{candidate.training}\n\n{evaluation.results}"
    artifacts.show(f"scores-{job.name}", "Scores by slice, and pictures.", page, evaluation.pictures)
    return evaluation


register = task(cache_policy=NO_CACHE)(candidates.register)


@task(cache_policy=NO_CACHE)
def promote(registry: Registry, entry: Registered, rules: Rules, device: str) -> Outcome:
    assert entry.provenance
    data = snapshots.load(registry.workspace, entry.provenance.dataset, entry.provenance.address)
    event = promotion.challenge(registry, entry, data, rules, device)
    name = f"{entry.provenance.model} on {entry.provenance.dataset}, v{entry.version}"
    for key, value in {"decision": event.decision, "verdict": event.reason, "mlflow.runName": name}.items():
        registry.call("POST", "runs/set-tag", run_id=entry.run, key=key, value=value)
    log.info(event.reason)
    return Outcome.of(entry, event.decision, event.reason)

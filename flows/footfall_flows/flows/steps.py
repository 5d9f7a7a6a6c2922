"""The tasks of the train flow: the library's steps, and what each shows in Prefect."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from footfall import markup
from footfall.data import versions
from footfall.jobs import Job
from footfall.params import Rules
from footfall.pipeline import candidates, changes
from footfall.pipeline.outcomes import Outcome
from footfall.registry import promotion
from footfall.registry.client import Registered, Registry
from footfall.registry.runs import Run
from footfall.training.checkpoints import Progress
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import log
from footfall_flows.servers.links import Links
from footfall_flows.servers.recovery import OWNER
from footfall_flows.terminal import progress_bar


def compare(registry: Registry, job: Job, data: versions.Version) -> dict[str, Any]:
    changed, drift = changes.describe(registry, job, data)
    log.info(" ".join(changed))
    return {"changes": changed, "drift": drift}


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
def train(
    registry: Registry, job: Job, data: versions.Version, run: Run, time_left: float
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

        candidate = candidates.train(registry, job, data, run, time_left, watch)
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
def promote(registry: Registry, entry: Registered, rules: Rules) -> Outcome:
    assert entry.provenance
    data = versions.load(registry.workspace, entry.provenance.dataset, entry.provenance.address)
    event = promotion.challenge(registry, entry, data, rules)
    decision = "rejected" if event.action == "rejected" else "promoted"
    name = f"{entry.provenance.model} on {entry.provenance.dataset}, v{entry.version}"
    for key, value in {"decision": decision, "verdict": event.reason, "mlflow.runName": name}.items():
        registry.call("POST", "runs/set-tag", run_id=entry.run, key=key, value=value)
    log.info(event.reason)
    return Outcome.of(entry, decision, event.reason)

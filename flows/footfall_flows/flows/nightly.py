"""The night: take in what is new, retrain what it affects, and write the morning report."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from datetime import UTC, datetime
from threading import Thread
from typing import Any

from prefect import flow
from prefect.runtime import flow_run
from prefect.states import Cancelled, Failed

from footfall.config import params
from footfall.data.store import ingestion
from footfall.pipeline import nights, outcomes
from footfall.pipeline.jobs import Job, JobRequest
from footfall.pipeline.nights import DataNews, Night
from footfall.pipeline.outcomes import Outcome
from footfall.plugins import discovery
from footfall.registry import health
from footfall.registry.client import Registry
from footfall.system import markup
from footfall.system.errors import FootfallError, user_errors
from footfall.system.locks import locked
from footfall_flows.flows import artifacts, executors, notifications, report
from footfall_flows.flows.context import flow_context, log
from footfall_flows.flows.training import ingest_flow, job_flow, train_and_promote


@flow(name="nightly", flow_run_name=lambda: f"night of {datetime.now():%Y-%m-%d %H:%M}")
def nightly_flow() -> Any:
    """Pick up new files, retrain the jobs in params.yaml that they affect, and write the morning report."""
    with flow_context() as workspace, locked(workspace.lock("night")):
        registry, last = Registry(workspace), nights.last(workspace)
        # Only the scheduler's runs are tagged so. Those that were missed, or fell due during a night, end here.
        if "auto-scheduled" in flow_run.tags and last and flow_run.scheduled_start_time < last.finished:
            return Cancelled(name="Skipped", message="A night has run since this one fell due.")
        started, problems, jobs = datetime.now(UTC), dict[str, str](), list[Outcome]()
        news = dict[str, DataNews]()
        with _recording_failure(problems, "params.yaml"):
            settings = params.load(workspace)
            deadline = time.monotonic() + settings.nightly.budget
            for dataset in settings.datasets:
                with _recording_failure(problems, dataset):
                    version = ingestion.fresh(workspace, dataset) or ingest_flow(dataset)
                    news[dataset] = DataNews.of(workspace, version, last)
            jobs = _run_jobs(registry, settings, problems, deadline)
        if faults := discovery.external().faults:
            problems["plugins"] = " ".join(faults)
        with _recording_failure(problems, "MLflow"):
            problems |= {
                name: fault for name in registry.names() if (fault := health.problem(registry, name))
            }

        night = Night(started=started, finished=datetime.now(UTC), jobs=jobs, problems=problems, data=news)
        page = report.morning(night, registry)
        night = nights.save(workspace, night, page)
        artifacts.show("morning-report", markup.text(night.headline()), page)
        notifications.send(night)
        return Failed(message=night.headline()) if night.failed() else night


def _run_jobs(
    registry: Registry, settings: params.Params, problems: dict[str, str], deadline: float
) -> list[Outcome]:
    """Each job that has to train gets an equal share of the time that is left. A cluster takes them all at once."""
    jobs, done = [Job(**dict(job)) for job in settings.nightly.jobs], dict[int, Outcome | None]()
    for number, job in enumerate(jobs):
        with suppress(Exception):  # A job that is at fault says why when it runs.
            if job.dataset in problems:
                done[number] = Outcome.failure(job, problems[job.dataset])
            elif data := ingestion.fresh(registry.workspace, job.dataset):
                done[number] = outcomes.unchanged(
                    registry, JobRequest(job=job, data=data, gate=settings.gate)
                )
    waiting = [number for number in range(len(jobs)) if not done.get(number)]

    def run(number: int, turns: int) -> None:
        failure: dict[str, str] = {}
        with _recording_failure(failure, f"nightly.jobs.{number}"):
            if (left := deadline - time.monotonic()) <= 0:
                raise FootfallError("The night's budget ran out before its turn. Raise nightly.budget.")
            done[number] = job_flow(jobs[number], left / turns)
        for key, reason in failure.items():
            done[number] = Outcome.failure(jobs[number], f"{reason} ({key} in params.yaml)")

    workers = executors.for_workspace(registry.workspace, train_and_promote).workers() if waiting else None
    if workers is not None:
        turns = math.ceil(len(waiting) / max(1, workers))
        threads = [Thread(target=copy_context().run, args=(run, n, turns), daemon=True) for n in waiting]
        for thread in threads:
            thread.start()
        for thread in threads:  # Unlike a pool, these let Ctrl-C through.
            thread.join()
    else:
        for turn, number in enumerate(waiting):
            run(number, len(waiting) - turn)
    return [outcome for _, outcome in sorted(done.items()) if outcome]


@contextmanager
def _recording_failure(problems: dict[str, str], subject: str) -> Iterator[None]:
    """One failure must not end the night."""
    try:
        with user_errors():
            yield
    except Exception as error:
        problems[subject] = str(error) if isinstance(error, FootfallError) else repr(error)
        log.error("%s: %s", subject, problems[subject])

"""Where a job runs: in a child process of this machine, or on one of a cluster's workers."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from prefect import get_client
from prefect.client.schemas import FlowRun
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling

from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.data.store import remote
from footfall.pipeline import outcomes, shipping
from footfall.pipeline.jobs import Job, JobRequest
from footfall.pipeline.outcomes import Outcome
from footfall.registry.client import Registry
from footfall.system.buckets import Bucket
from footfall.system.calls import ChildProcess
from footfall.system.errors import FootfallError
from footfall_flows.flows.context import log
from footfall_flows.services import environment

WORKER_FLOW = "job"
ATTEMPTS = 3
UNSERVED_SECONDS = 120  # how long a job waits on a queue that no worker polls
Steps = Callable[[ChildProcess, Workspace, JobRequest], Outcome]


class Executor(Protocol):
    def run(self, request: JobRequest) -> Outcome: ...

    def workers(self) -> int | None:
        """How many are online, if jobs are handed out all at once. None if they run here, in turn."""


def for_workspace(workspace: Workspace, steps: Steps) -> Executor:
    backend, here = backend_of(workspace), ProcessExecutor(workspace, steps)
    return (
        WorkerExecutor(here, backend.cluster.pool, backend.bucket)
        if backend.cluster and backend.bucket
        else here
    )


@dataclass(frozen=True)
class ProcessExecutor:
    """A job that crashes or runs out of memory takes only its own process with it."""

    workspace: Workspace
    steps: Steps

    def run(self, request: JobRequest) -> Outcome:
        with ChildProcess() as process:
            return self.steps(process, self.workspace, request)

    def workers(self) -> int | None:
        return None


@dataclass(frozen=True)
class WorkerExecutor:
    """If a worker dies, another goes on from the checkpoint."""

    here: ProcessExecutor
    pool: str
    bucket: Bucket

    def run(self, request: JobRequest) -> Outcome:
        if request.weights:  # They are in a file of this machine.
            return self.here.run(request)
        job, registry = request.job, Registry(self.here.workspace)
        remote.push(registry.workspace, job.dataset)
        given = {
            "request": request.model_dump(mode="json"),
            "code": job.code_fingerprint(),
            "plugins": shipping.send(registry, job),
        }
        for _ in range(ATTEMPTS):
            with _submitted(queue := self._queue(job), given) as run:
                state = self._final_state(queue, run)
            if state.is_completed() and (outcome := outcomes.judged(registry, request)):
                return outcome
            if not state.is_crashed():
                message = state.message or state.name
                raise FootfallError(
                    f"On the worker: {message.partition('exception: ')[2].partition(': ')[2] or message}"
                )
            log.warning(
                "The worker of %s on %s was lost. The job is handed out again.", job.model, job.dataset
            )
        raise FootfallError(f"{ATTEMPTS} workers in turn were lost on this job.")

    def workers(self) -> int | None:
        known = get_client(sync_client=True).read_workers_for_work_pool(self.pool)
        return sum(worker.status == "ONLINE" for worker in known)

    def _is_served(self, queue: str) -> bool:
        try:
            return get_client(sync_client=True).read_work_queue_by_name(queue, self.pool).status == "READY"
        except ObjectNotFound:
            return False

    def _queue(self, job: Job) -> str:
        device = job.config().device
        return "gpu" if device.startswith("cuda") or (device == "auto" and self._is_served("gpu")) else "cpu"

    def _final_state(self, queue: str, run: FlowRun) -> Any:
        client, last_served = get_client(sync_client=True), time.monotonic()
        while not (state := client.read_flow_run(run.id).state) or not state.is_final():
            if not state or not state.is_scheduled() or self._is_served(queue):
                last_served = time.monotonic()
            elif time.monotonic() - last_served > UNSERVED_SECONDS:
                raise FootfallError(
                    f"No worker serves the {queue} queue. Start one with `footfall worker --queue {queue}`."
                )
            time.sleep(1)
        return state


@contextmanager
def _submitted(queue: str, parameters: dict[str, Any]) -> Iterator[FlowRun]:
    """If this run is stopped, so is the worker's."""
    try:
        run: Any = run_deployment(f"{WORKER_FLOW}/{queue}", parameters=parameters, timeout=0)
    except ObjectNotFound:
        raise FootfallError(
            "The work pool is not ready yet. Try again once `footfall up` has started."
        ) from None
    try:
        yield run
    except BaseException:
        client = get_client(sync_client=True)
        waiting = (state := client.read_flow_run(run.id).state) and state.is_scheduled()
        client.set_flow_run_state(run.id, Cancelled() if waiting else Cancelling())
        raise


def prepare_worker() -> None:
    """A pod begins with neither a workspace nor MLflow's address."""
    (workspace := Workspace.at()).create()
    os.environ.update(environment.for_process(workspace))


@contextmanager
def on_worker(workspace: Workspace, request: JobRequest, code: str, plugins: str) -> Iterator[None]:
    """Use the head's plug-ins, and refuse to run other code than the head would."""
    registry = Registry(workspace)
    os.environ.update(shipping.receive(registry, plugins))
    if request.job.code_fingerprint() != code:
        raise FootfallError("This worker's Footfall, or a library of it, is another version than the head's.")
    with registry.backend.lock(f"training-{request.job.key()}"):
        yield

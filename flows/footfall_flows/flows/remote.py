"""Handing a job to a cluster's workers, and what the worker then runs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect import flow, get_client
from prefect.client.schemas import FlowRun
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling

from footfall.cluster import Cluster
from footfall.data import ingestion
from footfall.errors import FootfallError
from footfall.jobs import Job
from footfall.locks import held
from footfall.pipeline import outcomes
from footfall.pipeline.orders import Order
from footfall.pipeline.outcomes import Outcome
from footfall.registry.client import Registry
from footfall.workspace import Workspace
from footfall_flows.flows.context import flow_context, log
from footfall_flows.servers.links import point_clients_at

ATTEMPTS = 3
UNSERVED_SECONDS = 120  # how long a job waits on a queue that no worker polls


@flow(name="job", flow_run_name="{order.job.model} on {order.job.dataset}")
def worker_flow(order: Order, code: str) -> None:
    """Pull the data by its hash, then train, evaluate, register and put to the gate."""
    (workspace := Workspace.at()).create()
    point_clients_at(workspace)
    with flow_context() as registry, held(workspace, f"training-{order.job.key()}"):
        if order.job.fingerprint("").code != code:
            raise FootfallError(
                "This worker's Footfall, or a library of it, is another version than the head's."
            )
        from footfall_flows.flows import steps

        steps.contest(registry, order)


def _served(shared: Cluster, queue: str) -> bool:
    try:
        return get_client(sync_client=True).read_work_queue_by_name(queue, shared.pool).status == "READY"
    except ObjectNotFound:
        return False


def queue_of(shared: Cluster, job: Job) -> str:
    device = job.config().device
    return "gpu" if device.startswith("cuda") or (device == "auto" and _served(shared, "gpu")) else "cpu"


def workers(shared: Cluster) -> int:
    found = get_client(sync_client=True).read_workers_for_work_pool(shared.pool)
    return sum(worker.status == "ONLINE" for worker in found)


def contest(registry: Registry, shared: Cluster, order: Order) -> Outcome:
    """As `steps.contest`, on a worker. If that one dies, another goes on from the checkpoint."""
    job = order.job
    ingestion.share(registry.workspace, job.dataset)
    for _ in range(ATTEMPTS):
        with _submitted(queue := queue_of(shared, job), order) as run:
            state = _awaited(shared, queue, run)
        if state.is_completed() and (outcome := outcomes.judged(registry, job, order.data)):
            return outcome
        if not state.is_crashed():
            cause = (state.message or state.name).partition("FootfallError: ")
            raise FootfallError(f"On the worker: {cause[2] or cause[0]}")
        log.warning("The worker of %s on %s was lost. The job is handed out again.", job.model, job.dataset)
    raise FootfallError(
        f"{ATTEMPTS} workers in turn were lost on this job. It may need more memory than they have."
    )


@contextmanager
def _submitted(queue: str, order: Order) -> Iterator[FlowRun]:
    """If this run is stopped, so is the worker's."""
    given = {"order": order.model_dump(mode="json"), "code": order.job.fingerprint("").code}
    try:
        run: Any = run_deployment(f"{worker_flow.name}/{queue}", parameters=given, timeout=0)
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


def _awaited(shared: Cluster, queue: str, run: FlowRun) -> Any:
    client, last_served = get_client(sync_client=True), time.monotonic()
    while not (state := client.read_flow_run(run.id).state) or not state.is_final():
        if not state or not state.is_scheduled() or _served(shared, queue):
            last_served = time.monotonic()
        elif time.monotonic() - last_served > UNSERVED_SECONDS:
            raise FootfallError(
                f"No worker serves the {queue} queue. Start one with `footfall worker --queue {queue}`."
            )
        time.sleep(1)
    return state

"""ingest (DVC) -> validate (Great Expectations) -> train (torch) -> evaluate -> register (MLflow) -> promote"""

import math
import time

from prefect import flow

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data.store.ingestion import Ingestion
from footfall.data.store.versions import Version
from footfall.pipeline import changes, outcomes
from footfall.pipeline.jobs import ExternalWeights, Job, JobRequest
from footfall.pipeline.outcomes import Outcome
from footfall.registry.client import Registry
from footfall.system.calls import ChildProcess
from footfall.system.locks import locked
from footfall_flows.flows import artifacts, executors, steps
from footfall_flows.flows.context import flow_context, log


def ingest_and_validate(workspace: Workspace, dataset: str) -> Version:
    with Ingestion(workspace, dataset) as ingestion:
        steps.ingest(ingestion)
        return steps.validate(ingestion)


def train_and_promote(process: ChildProcess, workspace: Workspace, request: JobRequest) -> Outcome:
    """Each step is a task here, and does its work in the job's own `process`."""
    deadline, registry = time.monotonic() + (request.seconds or math.inf), Registry(workspace)
    if not request.force and (unjudged := outcomes.registered(registry, request)):  # by a run that was killed
        return steps.promote(process, workspace, request, unjudged.version)
    with steps.mlflow_run(registry, request.job) as run:
        if request.weights:
            candidate = steps.load_weights(process, workspace, request, run)
        else:
            chosen = steps.sweep(process, workspace, request, run, deadline) if request.job.trials else {}
            candidate = steps.train(process, workspace, request, run, chosen, deadline)
        provenance = steps.evaluate(process, workspace, request, run, candidate)
        version = steps.register(process, workspace, request, run, candidate.folder, provenance)
    return steps.promote(process, workspace, request, version)


def run_job(
    workspace: Workspace,
    job: Job,
    force: bool = False,
    seconds: float | None = None,
    weights: ExternalWeights | None = None,
) -> Outcome:
    with locked(workspace.lock(f"job-{job.key()}")):
        data, registry = ingest_and_validate(workspace, job.dataset), Registry(workspace)
        gate = params.load(workspace).gate
        request = JobRequest(job=job, data=data, gate=gate, force=force, seconds=seconds, weights=weights)
        if not (outcome := outcomes.unchanged(registry, request)):
            changed, drift = changes.describe(registry, request)
            log.info(" ".join(changed))
            outcome = executors.for_workspace(workspace, train_and_promote).run(request)
            outcome = outcome.model_copy(update={"changes": changed, "drift": drift})
        artifacts.show_verdict(outcome)
        return outcome


@flow(name="ingest", flow_run_name="ingest {dataset}")
def ingest_flow(dataset: str) -> Version:
    """Read a dataset's new and changed files, and check them. Bad files are quarantined, and the others go on.

    Args:
        dataset: A dataset that `footfall data add` has added.
    """
    with flow_context() as workspace:
        return ingest_and_validate(workspace, dataset)


@flow(name="train", flow_run_name="{model} on {dataset}")
def train_flow(
    model: str,
    dataset: str,
    settings: list[str] = [],  # noqa: B006  (A default that the form can show.)
    budget: str = "",
    force: bool = False,
) -> Outcome:
    """Train a model on a dataset's newest data, and promote it if it is shown to beat the champion.

    Args:
        model: The model to train.
        dataset: A dataset that `footfall data add` has added.
        settings: Each is KEY=VALUE, such as epochs=5 or preset=paper.
        budget: The longest that training may take, such as 90s or 5m. Empty means no limit.
        force: Train even if the data, the settings and the code are all as before.
    """
    with flow_context() as workspace:
        return run_job(workspace, Job.from_form(model, dataset, settings, budget), force)


@flow(name="sweep", flow_run_name="sweep {model} on {dataset}")
def sweep_flow(
    model: str,
    dataset: str,
    trials: int = 20,
    settings: list[str] = [],  # noqa: B006
    budget: str = "",
    force: bool = False,
) -> Outcome:
    """Search for a model's settings on validation, and send the best to the gate.

    Args:
        model: The model to tune.
        dataset: A dataset that `footfall data add` has added.
        trials: How many settings to try. Those that were tried before on this data count.
        settings: Each is KEY=VALUE, such as epochs=5. These are not searched.
        budget: The longest that each trial may take, such as 90s or 5m. Empty means no limit.
        force: Train the best settings even if the data, the settings and the code are all as before.
    """
    with flow_context() as workspace:
        return run_job(workspace, Job.from_form(model, dataset, settings, budget, trials), force)


@flow(name="train", flow_run_name="{job.model} on {job.dataset}")
def job_flow(job: Job, seconds: float) -> Outcome:
    """One of a night's jobs."""
    with flow_context() as workspace:
        return run_job(workspace, job, seconds=seconds)


@flow(name="register", flow_run_name="register {model} on {dataset}")
def register_flow(model: str, dataset: str, settings: list[str], weights: ExternalWeights) -> Outcome:
    """Put weights that were trained elsewhere to the gate."""
    with flow_context() as workspace:
        return run_job(workspace, Job.from_form(model, dataset, settings), weights=weights)


@flow(name=executors.WORKER_FLOW, flow_run_name="{request.job.model} on {request.job.dataset}")
def worker_flow(request: JobRequest, code: str, plugins: str) -> None:
    """A job on a cluster's worker, which pulls the data by its hash."""
    executors.prepare_worker()
    with flow_context() as workspace, executors.on_worker(workspace, request, code, plugins):
        executors.ProcessExecutor(workspace, train_and_promote).run(request)

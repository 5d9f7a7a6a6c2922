"""ingest (DVC) -> validate (Great Expectations) -> train (torch) -> evaluate -> register (MLflow) -> promote"""

from prefect import flow

from footfall import cluster, markup, params
from footfall.files import locked
from footfall.jobs import Job
from footfall.pipeline import outcomes
from footfall.pipeline.orders import Order
from footfall.pipeline.outcomes import Outcome
from footfall.registry.client import Registry
from footfall_flows.flows import artifacts, remote
from footfall_flows.flows.context import flow_context, log
from footfall_flows.flows.ingest import newest_data
from footfall_flows.report import job_section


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
    return run_job(Job.typed(model, dataset, settings, budget), force)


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
    return run_job(Job.typed(model, dataset, settings, budget, trials), force)


@flow(name="train", flow_run_name="{job.model} on {job.dataset}")
def job_flow(job: Job, seconds: float) -> Outcome:
    """One of a night's jobs."""
    return run_job(job, seconds=seconds)


def run_job(job: Job, force: bool = False, seconds: float | None = None) -> Outcome:
    with flow_context() as registry, locked(registry.workspace.lock(f"job-{job.key()}")):
        workspace = registry.workspace
        data = newest_data(workspace, job.dataset)
        outcome = None if force else outcomes.unchanged(registry, job, data)
        if not outcome:
            from footfall.pipeline import changes

            changed, drift = changes.describe(registry, job, data)
            log.info(" ".join(changed))
            order = Order(job=job, data=data, rules=params.load(workspace).gate, force=force, seconds=seconds)
            outcome = _contest(registry, order).model_copy(update={"changes": changed, "drift": drift})
        artifacts.show(f"verdict-{job.name}", markup.text(outcome.reason), job_section(outcome))
        return outcome


def _contest(registry: Registry, order: Order) -> Outcome:
    if shared := cluster.of(registry.workspace):
        return remote.contest(registry, shared, order)
    from footfall_flows.flows import steps  # torch and mlflow, which an unchanged job can do without

    return steps.contest(registry, order)

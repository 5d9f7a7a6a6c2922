"""ingest (DVC) -> validate (Great Expectations) -> train (torch) -> evaluate -> register (MLflow) -> promote"""

from prefect import flow

from footfall import markup, params
from footfall.files import locked
from footfall.jobs import Job
from footfall.pipeline import outcomes
from footfall.pipeline.outcomes import Outcome
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import flow_context
from footfall_flows.flows.ingest import ingest, validate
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


@flow(name="train", flow_run_name="{job.model} on {job.dataset}")
def job_flow(job: Job, time_left: float) -> Outcome:
    """One of a night's jobs."""
    return run_job(job, time_left=time_left)


def run_job(job: Job, force: bool = False, time_left: float = float("inf")) -> Outcome:
    with flow_context() as registry, locked(registry.workspace.lock(f"job-{job.key()}")):
        ingest(registry.workspace, job.dataset)
        data = validate(registry.workspace, job.dataset)
        outcome = None if force else outcomes.unchanged(registry, job, data)
        if not outcome:
            from footfall_flows.flows import steps  # torch and mlflow, which an unchanged job can do without

            changes = steps.compare(registry, job, data)
            entry = None if force else outcomes.registered(registry, job, data)  # by a run that was killed
            if not entry:
                with steps.tracking(registry, job) as run:
                    candidate = steps.train(registry, job, data, run, time_left)
                    entry = steps.register(registry, candidate, steps.evaluate(registry, candidate))
            outcome = steps.promote(registry, entry, params.load(registry.workspace).gate).model_copy(
                update=changes
            )
        artifacts.show(f"verdict-{job.name}", markup.text(outcome.reason), job_section(outcome))
        return outcome

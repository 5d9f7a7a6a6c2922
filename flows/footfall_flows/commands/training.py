"""run, sweep and retrain."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from footfall import params
from footfall.errors import FootfallError
from footfall.jobs import Job
from footfall.pipeline import nights
from footfall.pipeline.outcomes import Outcome
from footfall.workspace import Workspace
from footfall_flows.servers import stack
from footfall_flows.terminal import Result, columns


def run(
    at: Path | None,
    model: str,
    dataset: str,
    settings: list[str],
    budget: str | None,
    force: bool,
    nightly: bool,
    trials: int = 0,
) -> Result:
    workspace, job = Workspace.find(at), Job.typed(model, dataset, settings, budget, trials)
    params.load(workspace).source(dataset)
    with stack.using(workspace):
        from footfall_flows.flows.train import sweep_flow, train_flow

        stack.wait(workspace)
        given: dict[str, Any] = {"settings": settings, "budget": budget or "", "force": force}
        outcome = (
            sweep_flow(model, dataset, trials, **given) if trials else train_flow(model, dataset, **given)
        )
    if nightly:
        params.add_job(workspace, job)
    rows = [(metric, value, outcome.baseline.get(metric)) for metric, value in outcome.metrics.items()]
    table = columns(("holdout", f"v{outcome.version}", "baseline"), rows)
    return Result(
        outcome.model_dump(mode="json"), f"{table}\n\n{outcome.name}: {outcome.decision}. {outcome.reason}"
    )


def retrain(at: Path | None) -> Result:
    workspace = Workspace.find(at)
    params.load(workspace)
    with stack.using(workspace):
        from footfall_flows.flows.nightly import nightly_flow

        stack.wait(workspace)
        before = nights.last(workspace)
        state = nightly_flow(return_state=True)
    night = nights.last(workspace)
    if not night or night == before:
        state.result()
        raise FootfallError(f"The night did not finish: {state.message}")
    lines = [summary(night.jobs), ""] if night.jobs else []
    lines += [f"{night.headline()} The report is {workspace.root / night.report}"]
    return Result(night.model_dump(mode="json"), "\n".join(lines), int(night.failed()))


def summary(jobs: Iterable[Outcome]) -> str:
    rows = [(job.model, job.dataset, job.decision, *job.summary()) for job in jobs]
    return columns(("model", "dataset", "decision", "version", "holdout", "baseline"), rows)

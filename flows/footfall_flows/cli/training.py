"""The commands that train."""

import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from shutil import which
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from footfall_flows.cli.output import Result, columns
from footfall_flows.cli.parameters import (
    Budget,
    Client,
    Count,
    Dataset,
    Force,
    Model,
    Nightly,
    Settings,
    parsed,
)

if TYPE_CHECKING:
    from footfall.pipeline.outcomes import Outcome


def run(
    model: Model,
    /,
    *,
    dataset: Dataset,
    settings: Settings = (),
    budget: Budget = None,
    force: Force = False,
    nightly: Nightly = False,
    client: Client,
) -> Result:
    """Train a model, and promote it if it is shown to be better."""
    return _verdict(client.run(model, dataset, parsed(settings), budget=budget, force=force, nightly=nightly))


def sweep(
    model: Model,
    /,
    *,
    dataset: Dataset,
    trials: Annotated[Count, Parameter(help="Default: 20.")] = 20,
    settings: Settings = (),
    budget: Budget = None,
    force: Force = False,
    nightly: Nightly = False,
    client: Client,
) -> Result:
    """Search for settings on validation, then run the best."""
    return _verdict(
        client.sweep(
            model, dataset, parsed(settings), trials=trials, budget=budget, force=force, nightly=nightly
        )
    )


def register(
    model: Model,
    weights: Annotated[Path, Parameter(help="A .safetensors file, or a state_dict from torch.save.")],
    /,
    *,
    dataset: Dataset,
    trained_on: Annotated[
        list[str],
        Parameter(help="What they saw: none, train or all of this dataset, or another dataset. Repeatable."),
    ],
    settings: Settings = (),
    client: Client,
) -> Result:
    """Put weights that were trained elsewhere to the gate."""
    return _verdict(
        client.register(model, dataset, weights, trained_on=trained_on, settings=parsed(settings))
    )


def retrain(*, client: Client) -> Result:
    """Run tonight's flow now."""
    night = client.retrain()
    lines = [_summary(night.jobs), ""] if night.jobs else []
    lines.append(f"{night.headline()} The report is {client.root / night.report}")
    return Result(night, "\n".join(lines), int(night.failed()))


def benchmark(
    model: Model,
    /,
    *,
    dataset: Dataset,
    settings: Settings = (),
    budget: Budget = None,
    seeds: Annotated[
        int | None,
        Parameter(validator=validators.Number(gte=1, lte=25), help="Report the median of this many."),
    ] = None,
    client: Client,
) -> Result:
    """Score a model by the dataset's benchmark protocol. It never promotes."""
    result = client.benchmark(model, dataset, parsed(settings), budget=budget, seeds=seeds)
    places, repeats = (len({fold[key] for fold in result.folds}) > 1 for key in ("name", "seed"))
    folds = {
        " ".join([f["name"]] * places + [f"seed {f['seed']}"] * repeats): f["metrics"] for f in result.folds
    }
    shown = (folds if len(folds) > 1 else {}) | {model: result.metrics, result.baseline_name: result.baseline}
    rows = [(metric, *(scores.get(metric) for scores in shown.values())) for metric in result.metrics]
    return Result(result, f"{columns(('', *shown), rows)}\n\nIt took {result.seconds:.0f} s.")


def check(
    model: Model,
    /,
    *,
    dataset: Annotated[str | None, Parameter(help="Default: simulated data.")] = None,
    settings: Settings = (),
    client: Client,
) -> Result:
    """Run the conformance suite on a model."""
    result = client.check(model, dataset, parsed(settings))
    lines = [
        f"FAILED   {name}: {fault}" if fault else f"passed   {name}" for name, fault in result.checks.items()
    ]
    lines += [f"skipped  {name}: {reason}" for name, reason in result.skipped.items()]
    return Result(result, "\n".join(lines), int(not result.passed))


def demo(*, client: Client) -> Result:
    """Train every model on simulated data, in a workspace of its own."""
    result = client.demo()
    program = "footfall" if which("footfall") else os.path.relpath(sys.argv[0])
    command = shlex.join([program, "up", "--workspace", os.path.relpath(result.workspace)])
    advice = f"This data is simulated. To see these runs in Prefect and MLflow, type:\n\n    {command}"
    return Result(result, f"\n{_summary(result.jobs)}\n\n{advice}")


def _verdict(outcome: "Outcome") -> Result:
    rows = [(metric, value, outcome.baseline.get(metric)) for metric, value in outcome.metrics.items()]
    table = columns(("holdout", f"v{outcome.version}", "baseline"), rows)
    return Result(outcome, f"{table}\n\n{outcome.name}: {outcome.decision}. {outcome.reason}")


def _summary(jobs: Iterable["Outcome"]) -> str:
    rows = [(job.model, job.dataset, job.decision, *job.summary()) for job in jobs]
    return columns(("model", "dataset", "decision", "version", "holdout", "baseline"), rows)

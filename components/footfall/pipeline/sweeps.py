"""A search for settings with Optuna, on validation alone.

Each trial is a nested MLflow run, and those runs are the study's only record. A sweep that was cut short, or is
given more trials, goes on from them on any machine.
"""

import json
import logging
import time
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from footfall.config.workspace import Workspace
from footfall.data.store.selection import Selection
from footfall.models.base import Around
from footfall.pipeline import checkpoint_store
from footfall.pipeline.job_data import selected
from footfall.pipeline.jobs import Job, JobRequest
from footfall.registry.client import Registry
from footfall.registry.runs import OWNER, Run
from footfall.system import markup
from footfall.system.errors import DataError, FootfallError, UsageError
from footfall.system.records import Record, short_hash
from footfall.tasks.base import find_task
from footfall.training.checkpoints import Progress
from footfall.training.trainer import Trainer

log = logging.getLogger(__name__)
STUDY, RESULT, PARENT = "footfall.study", "footfall.trial", "mlflow.parentRunId"
STARTUP = 4  # trials before any is pruned, or is drawn other than at random


class Result(Record):
    number: int
    settings: dict[str, Any]
    state: str  # COMPLETE, PRUNED or FAIL
    score: float | None
    curve: list[float]


def space(job: Job) -> dict[str, BaseDistribution]:
    """The model's own, round the job's values. What the job sets is not searched."""
    config, distributions = job.config(), dict[str, BaseDistribution]()
    for name, options in {"learning_rate": Around(4), **config.space}.items():
        if name in job.settings:
            continue
        value = getattr(config, name)
        if not isinstance(options, Around):
            distributions[name] = CategoricalDistribution(list(dict.fromkeys((value, *options))))
        elif value and type(config).model_fields[name].annotation is int:
            distributions[name] = IntDistribution(
                max(1, round(value / options.factor)), round(value * options.factor), log=True
            )
        elif value:
            distributions[name] = FloatDistribution(value / options.factor, value * options.factor, log=True)
    if not distributions:
        raise UsageError(
            f"These settings fix all that a sweep of {job.model} would search. Use `footfall run`."
        )
    return distributions


def search(
    workspace: Workspace, request: JobRequest, parent: Run, time_left: float, owner: str
) -> dict[str, Any]:
    """The best settings. The first trial has the job's own, and one share of the time is left for the winner."""
    job, version, registry = request.job, request.data, Registry(workspace)
    deadline, task, distributions = time.monotonic() + time_left, find_task(job.task), space(job)
    name = short_hash(
        [job.dataset, str(job.model_copy(update={"trials": 0}).fingerprint(version.hash)), distributions]
    )
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        direction="maximize" if task.higher_is_better else "minimize",
        pruner=optuna.pruners.MedianPruner(STARTUP, n_warmup_steps=max(1, job.config().epochs // 4)),
    )
    earlier = _earlier_trials(registry, parent, name)
    data = selected(workspace, request)
    for number in range(job.trials):
        if result := earlier.get(number):
            study.add_trial(_frozen(result, distributions))
            continue
        if number and time.monotonic() >= deadline:
            log.info("The time ran out after %d trials.", number)
            break
        # A sampler of its own gives a trial the same settings when it is resumed.
        study.sampler = optuna.samplers.TPESampler(
            seed=(job.config().seed + number) % 2**32, n_startup_trials=STARTUP
        )
        if not number:
            study.enqueue_trial({key: getattr(job.config(), key) for key in distributions})
        trial, share = study.ask(distributions), (deadline - time.monotonic()) / (job.trials - number + 1)
        with Run.started(
            registry, job.task, f"trial {number + 1}", {OWNER: owner, STUDY: name, PARENT: parent.id}
        ) as run:
            result = _run_trial(registry, job, data, trial, run, f"{name}-{number}", share)
        study.tell(trial, result.score if result.state == "COMPLETE" else None, TrialState[result.state])
    if not study.get_trials(states=[TrialState.COMPLETE]):
        raise FootfallError("Every trial of the sweep failed. See its nested runs in MLflow.")
    parent.log(metrics={"best_trial": study.best_trial.number + 1, "trials": len(study.trials)})
    return dict(study.best_params)


def _run_trial(
    registry: Registry, job: Job, data: Selection, trial: optuna.Trial, run: Run, name: str, share: float
) -> Result:
    config, metric = job.with_settings(trial.params).config(), f"val_{find_task(job.task).metric}"
    curves: list[dict[str, float]] = []
    run.log(settings={"model": job.model, "dataset": job.dataset} | config.model_dump())

    def on_step(progress: Progress, total: int) -> None:
        for point in progress.curves[len(curves) :]:
            curves.append(point)
            trial.report(point[metric], len(curves))
            if progress.step < total and trial.should_prune():
                raise optuna.TrialPruned

    score, fault = None, ""
    try:
        with checkpoint_store.resumable(registry.workspace, job, name, on_step) as options:
            fit = Trainer.drawing(config, job.task_settings(), data).fit(time_left=share, **options)
        state, score = "COMPLETE", fit.curves[fit.kept_epoch - 1][metric]
    except optuna.TrialPruned:
        state = "PRUNED"
    except (DataError, UsageError):
        raise
    except FootfallError as error:  # These settings diverged. Others may not.
        state, fault = "FAIL", f" {error}"
    curve = [point[metric] for point in curves]
    result = Result(number=trial.number, settings=trial.params, state=state, score=score, curve=curve)
    run.log(
        curves=curves,
        metrics={} if score is None else {f"best_{metric}": score},
        tags={RESULT: result.model_dump_json(), "trial": state.lower() + fault},
    )
    settings = ", ".join(f"{key} {markup.number(value)}" for key, value in trial.params.items())
    outcome = f"{metric} {score:.4f}." if score is not None else f"failed.{fault}" if fault else "pruned."
    log.info("Trial %d of %d, with %s: %s", trial.number + 1, job.trials, settings, outcome)
    return result


def _earlier_trials(registry: Registry, parent: Run, study: str) -> dict[int, Result]:
    """The trials that have ended before. They are moved under this run."""
    results = {}
    for run, tags in registry.runs([parent.experiment], f"tags.`{STUDY}` = '{study}'"):
        if RESULT in tags:
            result = Result(**json.loads(tags[RESULT]))
            results[result.number] = result
            registry.call("POST", "runs/set-tag", run_id=run, key=PARENT, value=parent.id)
    return results


def _frozen(result: Result, distributions: dict[str, BaseDistribution]) -> optuna.trial.FrozenTrial:
    return optuna.trial.create_trial(
        state=TrialState[result.state],
        value=result.curve[-1] if result.state == "PRUNED" else result.score,
        params=result.settings,
        distributions=distributions,
        intermediate_values=dict(enumerate(result.curve, 1)),
    )

"""A search for settings with Optuna, on validation alone.

Each trial is a nested MLflow run, and those runs are the study's only record. A sweep that was cut short, or is
given more trials, goes on from them on any machine.
"""

import json
import logging
import time
from collections.abc import Mapping
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from footfall import markup, tasks
from footfall.data import snapshots, versions
from footfall.data.kinds import Data
from footfall.errors import DataError, FootfallError, UsageError
from footfall.jobs import Job
from footfall.models import Around
from footfall.pipeline import work
from footfall.records import Record, short_hash
from footfall.registry.client import Registry
from footfall.registry.runs import Run
from footfall.training.checkpoints import Progress
from footfall.training.trial import Trial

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
    config, found = job.config(), dict[str, BaseDistribution]()
    for name, options in {"learning_rate": Around(4), **config.space}.items():
        if name in job.settings:
            continue
        value = getattr(config, name)
        if not isinstance(options, Around):
            found[name] = CategoricalDistribution(list(dict.fromkeys((value, *options))))
        elif value and type(config).model_fields[name].annotation is int:
            found[name] = IntDistribution(
                max(1, round(value / options.factor)), round(value * options.factor), log=True
            )
        elif value:
            found[name] = FloatDistribution(value / options.factor, value * options.factor, log=True)
    if not found:
        raise UsageError(
            f"These settings fix all that a sweep of {job.model} would search. Use `footfall run`."
        )
    return found


def search(
    registry: Registry,
    job: Job,
    version: versions.Version,
    parent: Run,
    time_left: float,
    tags: Mapping[str, str],
) -> dict[str, Any]:
    """The best settings. The first trial has the job's own, and one share of the time is left for the winner."""
    deadline, task, distributions = time.monotonic() + time_left, tasks.find(job.task), space(job)
    name = short_hash(
        [job.dataset, str(job.model_copy(update={"trials": 0}).fingerprint(version.hash)), distributions]
    )
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        direction="maximize" if task.higher_is_better else "minimize",
        pruner=optuna.pruners.MedianPruner(STARTUP, n_warmup_steps=max(1, job.config().epochs // 4)),
    )
    earlier = _adopted(registry, parent, name)
    data = snapshots.load(registry.workspace, job.dataset, version.address)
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
        asked, share = study.ask(distributions), (deadline - time.monotonic()) / (job.trials - number + 1)
        with Run.started(job.task, f"trial {number + 1}", {**tags, STUDY: name, PARENT: parent.id}) as run:
            result = _try(registry, job, data, asked, run, f"{name}-{number}", share)
        study.tell(asked, result.score if result.state == "COMPLETE" else None, TrialState[result.state])
    if not study.get_trials(states=[TrialState.COMPLETE]):
        raise FootfallError("Every trial of the sweep failed. See its nested runs in MLflow.")
    parent.log(metrics={"best_trial": study.best_trial.number + 1, "trials": len(study.trials)})
    return dict(study.best_params)


def _try(
    registry: Registry, job: Job, data: Data, asked: optuna.Trial, run: Run, name: str, share: float
) -> Result:
    config, metric = job.with_settings(asked.params).config(), f"val_{tasks.find(job.task).metric}"
    curves: list[dict[str, float]] = []
    run.log(settings={"model": job.model, "dataset": job.dataset} | config.model_dump())

    def watch(progress: Progress, total: int) -> None:
        for point in progress.curves[len(curves) :]:
            curves.append(point)
            asked.report(point[metric], len(curves))
            if progress.step < total and asked.should_prune():
                raise optuna.TrialPruned

    score, fault = None, ""
    try:
        with work.resumable(registry.workspace, job, name, watch) as options:
            fit = Trial.prepare(config, job.task_settings(), data).fit(time_left=share, **options)
        state, score = "COMPLETE", fit.curves[fit.kept_epoch - 1][metric]
    except optuna.TrialPruned:
        state = "PRUNED"
    except (DataError, UsageError):
        raise
    except FootfallError as error:  # These settings diverged. Others may not.
        state, fault = "FAIL", f" {error}"
    curve = [point[metric] for point in curves]
    result = Result(number=asked.number, settings=asked.params, state=state, score=score, curve=curve)
    run.log(
        curves=curves,
        metrics={} if score is None else {f"best_{metric}": score},
        tags={RESULT: result.model_dump_json(), "trial": state.lower() + fault},
    )
    told = ", ".join(f"{key} {markup.number(value)}" for key, value in asked.params.items())
    outcome = f"{metric} {score:.4f}." if score is not None else f"failed.{fault}" if fault else "pruned."
    log.info("Trial %d of %d, with %s: %s", asked.number + 1, job.trials, told, outcome)
    return result


def _adopted(registry: Registry, parent: Run, study: str) -> dict[int, Result]:
    """The trials that have ended before. They are moved under this run."""
    found = {}
    for run, tags in registry.runs([parent.experiment], f"tags.`{STUDY}` = '{study}'"):
        if RESULT in tags:
            result = Result(**json.loads(tags[RESULT]))
            found[result.number] = result
            registry.call("POST", "runs/set-tag", run_id=run, key=PARENT, value=parent.id)
    return found


def _frozen(result: Result, distributions: dict[str, BaseDistribution]) -> optuna.trial.FrozenTrial:
    return optuna.trial.create_trial(
        state=TrialState[result.state],
        value=result.curve[-1] if result.state == "PRUNED" else result.score,
        params=result.settings,
        distributions=distributions,
        intermediate_values=dict(enumerate(result.curve, 1)),
    )

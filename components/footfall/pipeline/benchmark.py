"""The literature's protocol for a dataset: train and test on each fold, side by side on the cores."""

import json
import logging
import os
import time
from dataclasses import replace
from typing import Any

import pandas as pd
import torch

from footfall.config.workspace import Workspace
from footfall.data import kinds, public
from footfall.data.store import ingestion, snapshots
from footfall.data.store.snapshots import Snapshot
from footfall.data.window import Window
from footfall.pipeline.jobs import Job
from footfall.pipeline.results import Benchmark
from footfall.registry import packaging
from footfall.registry.client import Registry
from footfall.registry.runs import Run
from footfall.system import calls
from footfall.system.errors import UsageError
from footfall.tasks.base import find_task
from footfall.training import devices
from footfall.training.evaluation import evaluate
from footfall.training.trainer import Trainer

log = logging.getLogger(__name__)


def benchmark(workspace: Workspace, job: Job, seed_count: int | None) -> Benchmark:
    """Nothing is registered, and the figures go to an experiment of their own."""
    if job.config().data_window() != Window():
        raise UsageError("A benchmark uses all of a dataset. Leave out last, since and half_life.")
    data = ingestion.update(workspace, job.dataset)
    with workspace.busy():
        result = _run(job, snapshots.open_version(workspace, job.dataset, data.address), seed_count)
    origin = {
        "model": job.model,
        "dataset": job.dataset,
        "data_hash": data.hash,
        "code_fingerprint": job.code_fingerprint(),
    }
    metrics = result.metrics | {f"baseline_{name}": value for name, value in result.baseline.items()}
    with Run.started(
        Registry(workspace), f"{job.task}-benchmarks", f"{job.model} on {job.dataset}", {}
    ) as run:
        finite = {name: value for name, value in metrics.items() if value is not None}
        run.log(settings=origin | job.config().model_dump(), metrics=finite)
        run.log_text("folds.json", json.dumps(result.folds, indent=1))
    return result


def _run(job: Job, snapshot: Snapshot, seed_count: int | None) -> Benchmark:
    began, config, task = time.monotonic(), job.config(), find_task(job.task)
    seeds = range(config.seed, config.seed + (seed_count or task.benchmark_seeds))
    trials = [(job, snapshot, fold, seed) for fold in _folds(job, replace(snapshot)) for seed in seeds]
    cores = torch.get_num_threads()
    # A few trials share the cores, so that none idles through the last. Under a budget each needs a core to itself.
    processes = len(trials) if len(trials) < 3 * cores and not config.budget else min(cores, len(trials))
    processes = 1 if devices.choose(config.device).type == "cuda" or config.processes > 1 else processes
    env, by_trial = os.environ | {"OMP_NUM_THREADS": str(max(1, cores // processes))}, {}
    for index, fold in calls.call_each(f"{__name__}:run_fold", trials, processes, env):
        log.info(
            "%s, seed %d: %s %.4f", fold["name"], fold["seed"], task.metric, fold["metrics"][task.metric]
        )
        by_trial[index] = fold
    folds = [by_trial[index] for index in range(len(trials))]

    def overall(key: str) -> dict[str, float | None]:
        table = pd.DataFrame([fold[key] for fold in folds], index=[fold["name"] for fold in folds])
        return packaging.finite(dict(table.groupby(level=0).median().mean()))

    return Benchmark(
        metrics=overall("metrics"),
        baseline=overall("baseline"),
        baseline_name=folds[0]["baseline_name"],
        folds=folds,
        seconds=time.monotonic() - began,
    )


def _folds(job: Job, snapshot: Snapshot) -> dict[str, kinds.Data]:
    data, known = snapshot.load(), public.find(job.dataset)
    return dict(known.folds(data)) if known and known.folds else {"test": data}


def run_fold(job: Job, snapshot: Snapshot, fold: str, seed: int) -> dict[str, Any]:
    data, known = _folds(job, snapshot)[fold], public.find(job.dataset)
    settings = {**(known.protocol.get(job.task, {}) if known else {}), **job.task_settings()}
    trainer = Trainer.prepare(job.config().model_copy(update={"seed": seed}), settings, data)
    fit, task = trainer.fit(), trainer.network.task
    scores = evaluate(task, trainer.test, trainer.network.infer)
    baseline_name, baseline = task.baseline(data)
    return {
        "name": fold,
        "seed": seed,
        "examples": len(scores.table),
        "metrics": scores.means(),
        "baseline": evaluate(task, trainer.test, baseline).means(),
        "baseline_name": baseline_name,
        "best_epoch": fit.best_epoch,
        "kept_epoch": fit.kept_epoch,
        "curves": fit.curves,
        "training_seconds": fit.seconds,
    }

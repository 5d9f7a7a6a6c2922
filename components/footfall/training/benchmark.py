"""The literature's protocol for a dataset: train and test on each fold, side by side on the cores."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from footfall import tasks
from footfall.data import kinds, public
from footfall.jobs import Job
from footfall.training import devices
from footfall.training.evaluation import evaluate
from footfall.training.trial import Trial

log = logging.getLogger(__name__)


def run(job: Job, snapshot: Path, seed_count: int | None = None) -> dict[str, Any]:
    """`metrics` and `baseline` are the mean over folds of the median over seeds."""
    began, config = time.monotonic(), job.config()
    seeds = range(config.seed, config.seed + (seed_count or tasks.find(job.task).benchmark_seeds))
    trials = [(fold, seed) for fold in _folds(job, snapshot) for seed in seeds]
    cores = torch.get_num_threads()
    # A few trials share the cores, so that none idles through the last. Under a budget each needs a core to itself.
    workers = len(trials) if len(trials) < 3 * cores and not config.budget else min(cores, len(trials))
    workers = 1 if devices.choose(config.device).type == "cuda" or config.processes > 1 else workers
    context, found = multiprocessing.get_context("spawn"), []
    with ProcessPoolExecutor(workers, context, _enlist, (max(1, cores // workers),)) as pool:
        try:
            for future in [pool.submit(_trial, job, snapshot, *trial) for trial in trials]:
                found.append(result := future.result())
                metric = tasks.find(job.task).metric
                log.info(
                    "%s, seed %d: %s %.4f", result["name"], result["seed"], metric, result["metrics"][metric]
                )
        finally:
            for worker in context.active_children() if len(found) < len(trials) else ():
                worker.kill()

    def overall(key: str) -> dict[str, float]:
        table = pd.DataFrame([result[key] for result in found], index=[result["name"] for result in found])
        return dict(table.groupby(level=0).median().mean())

    return {
        "metrics": overall("metrics"),
        "baseline": overall("baseline"),
        "baseline_name": found[0]["baseline_name"],
        "folds": found,
        "seconds": time.monotonic() - began,
    }


def _enlist(threads: int) -> None:
    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    torch.set_num_threads(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


def _folds(job: Job, snapshot: Path) -> dict[str, kinds.Data]:
    data, known = kinds.load(snapshot), public.find(job.dataset)
    return dict(known.folds(data)) if known and known.folds else {"test": data}


def _trial(job: Job, snapshot: Path, fold: str, seed: int) -> dict[str, Any]:
    data, known = _folds(job, snapshot)[fold], public.find(job.dataset)
    settings = {**(known.protocol.get(job.task, {}) if known else {}), **job.task_settings()}
    trial = Trial.prepare(job.config().model_copy(update={"seed": seed}), settings, data)
    fit, task = trial.fit(), trial.network.task
    scores = evaluate(task, trial.test, trial.network.infer)
    baseline_name, baseline = task.baseline(data)
    return {
        "name": fold,
        "seed": seed,
        "examples": len(scores.table),
        "metrics": scores.means(),
        "baseline": evaluate(task, trial.test, baseline).means(),
        "baseline_name": baseline_name,
        "best_epoch": fit.best_epoch,
        "kept_epoch": fit.kept_epoch,
        "curves": fit.curves,
        "training_seconds": fit.seconds,
    }

"""Each step's time and memory at ten times the usual input, and how much of training is spent in the model."""

import ctypes
import re
import tempfile
import time
from collections import namedtuple
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from _timing import report, training_step
from footfall.config.params import GateConfig
from footfall.data import simulations
from footfall.models.base import simulation_of
from footfall.registry.gate import Contender, Gate
from footfall.system import environment
from footfall.training.evaluation import evaluate
from footfall.training.trainer import Trainer
from support.inputs import failures, read
from support.trainers import all_models

environment.prepare()
Cost = namedtuple("Cost", "seconds megabytes")


def kilobytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def clocked(work, *arguments):
    """Its result, and its seconds and added memory in the better of two tries, since the first pays for imports."""
    costs = []
    for _ in range(2):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before, began, found = kilobytes("VmRSS"), time.perf_counter(), work(*arguments)
        costs.append((time.perf_counter() - began, max(0, kilobytes("VmHWM") - before) / 1000))
    return found, Cost(*map(min, zip(*costs, strict=True)))


@cache
def simulate(name, folder, copies):
    """Fresh seeds, with every file, person and image named apart."""
    for copy in range(copies):
        source = simulations.write(name, folder / str(copy), 100 + 10 * copy)
        for file in list((folder / str(copy)).rglob("*.*")):
            if file.suffix == ".csv":
                (rows := pd.read_csv(file)).assign(person=rows["person"] + f" of {copy}").to_csv(
                    file, index=False
                )
            elif file.suffix == ".json":
                file.write_text(file.read_text().replace("simulated-", f"simulated-{copy}-"))
            elif file.suffix in (".png", ".mp4"):
                file.rename(file.with_name(file.name.replace("simulated-", f"simulated-{copy}-")))
    return source


def steps(config, source, folder):
    options = source.model_dump(exclude={"format", "paths"}, exclude_defaults=True)
    data, reading = clocked(lambda: read(source.format, folder, **options))
    found = {"read": reading, "validate": clocked(failures, data)[1]}
    trial, found["examples"] = clocked(Trainer.prepare, config, {}, data)
    task = trial.network.task
    scores, found["evaluate"] = clocked(lambda: evaluate(task, trial.test, trial.network.infer, brief=True))
    trivial = evaluate(task, trial.test, task.baseline(data)[1], brief=True)
    sign, column = 1 if task.higher_is_better else -1, scores.table[task.metric]
    beaten = type(scores)(trivial.table.assign(**{task.metric: column - sign}), scores.slices)
    judge = Gate(task.metric, task.higher_is_better, GateConfig()).judge
    found["gate"] = clocked(judge, Contender("a", scores), Contender("b", beaten), Contender("c", beaten), 1)[
        1
    ]
    indices = np.random.default_rng(0).integers(len(trial.train), size=config.batch_size)
    found["step"] = clocked(lambda: training_step(trial.network, *trial.train.batch(indices))())[1]
    return trial, found


with tempfile.TemporaryDirectory() as scratch:
    for name, kind in all_models().items():
        plain = {"backbone": "none"} if "backbone" in kind.model_fields else {}
        config, times = kind.resolve({**plain, "epochs": 4, "epoch_size": 10 * kind().batch_size}), []
        for copies in (10, 1):
            folder = Path(scratch, f"{simulation_of(name)}-{copies}")
            trial, found = steps(config, simulate(simulation_of(name), folder, copies), folder)
            times.insert(0, found)
        usual, large = ([cost.seconds for cost in found.values()] for found in times)
        detail = ", ".join(
            f"{step} {cost.seconds:.2f} s ({cost.seconds / times[0][step].seconds:.1f}x) {cost.megabytes:.0f} MB"
            for step, cost in times[1].items()
        )
        report(f"{name}: ten times the data", f"{sum(large) / sum(usual):.1f}x", detail)
        usage = trial.fit().usage
        report(
            f"{name}: the share of its training steps that is not loading",
            f"{1 - usage['loading_seconds'] / usage['step_seconds']:.0%}",
        )

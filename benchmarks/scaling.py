"""Each step on a usual input and on ten times as much; and how much of training is spent in the model."""

import tempfile
import time
from functools import cache
from pathlib import Path

import pandas as pd

from _timing import report
from footfall import environment, models, plugins
from footfall.params import Rules
from footfall.registry.gate import Entrant, Gate
from footfall.training.evaluation import evaluate
from footfall.training.trial import Trial
from support.inputs import failures, read

environment.prepare()


def clocked(work, *arguments):
    """The quicker of two tries, since the first pays for imports."""
    times = []
    for _ in range(2):
        began, found = time.perf_counter(), work(*arguments)
        times.append(time.perf_counter() - began)
    return found, min(times)


@cache
def simulate(name, folder, copies):
    """Fresh seeds, with every file, person and image named apart."""
    for copy in range(copies):
        source = plugins.load("simulations", name, "simulation").write(folder / str(copy), 100 + 10 * copy)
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
    data, seconds = clocked(lambda: read(source.format, folder, **options))
    found = {"read": seconds, "validate": clocked(failures, data)[1]}
    trial, found["examples"] = clocked(Trial.prepare, config, {}, data)
    task = trial.network.task
    scores, found["evaluate"] = clocked(lambda: evaluate(task, trial.test, trial.network.infer, brief=True))
    trivial = evaluate(task, trial.test, task.baseline(data)[1], brief=True)
    sign, column = 1 if task.higher_is_better else -1, scores.table[task.metric]
    beaten = type(scores)(trivial.table.assign(**{task.metric: column - sign}), scores.slices)
    judge = Gate(task.metric, task.higher_is_better, Rules()).judge
    found["gate"] = clocked(judge, Entrant("a", scores), Entrant("b", beaten), Entrant("c", beaten), 1)[1]
    return trial, found


with tempfile.TemporaryDirectory() as scratch:
    for name, kind in models.catalogue().items():
        plain = {"backbone": "none"} if "backbone" in kind.model_fields else {}
        config, times = kind.resolve({**plain, "epochs": 4, "epoch_size": 10 * kind().batch_size}), []
        for copies in (10, 1):
            folder = Path(scratch, f"{kind.simulation}-{copies}")
            trial, found = steps(config, simulate(kind.simulation, folder, copies), folder)
            times.insert(0, found)
        growth = {step: times[1][step] / times[0][step] for step in times[0]}
        detail = ", ".join(f"{step} {times[1][step]:.2f} s ({growth[step]:.1f}x)" for step in growth)
        report(
            f"{name}: ten times the data, all steps but training",
            f"{sum(times[1].values()) / sum(times[0].values()):.1f}x",
            detail,
        )
        usage = trial.fit().usage
        report(
            f"{name}: the share of its training steps that is not loading",
            f"{1 - usage['loading_seconds'] / usage['step_seconds']:.0%}",
        )

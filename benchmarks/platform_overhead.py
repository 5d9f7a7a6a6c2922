"""Commands against T, the time to import the five libraries; and the memory of the idle stack."""

import time
from datetime import UTC, datetime
from functools import partial

import psutil

from _stack import IMPORTS, command, new_workspace, running
from _timing import race, report
from footfall.data.simulations import crowd
from footfall.pipeline.nights import Night
from footfall.registry import history
from footfall.registry.client import Registry
from footfall_flows.flows.report import morning
from support.commands import footfall, processes
from support.inputs import REAL

with new_workspace() as workspace, running(workspace, "up", until="Ctrl-C") as (up, _):
    real = REAL / "pedestrians/ethucy"
    paths = [real] if real.exists() else crowd.write(workspace.root / "square").paths
    footfall(workspace, "data", "add", "walks", *paths, "--format", "ethucy")
    began = time.perf_counter()
    outcome = footfall(workspace, "run", "social-lstm", "--dataset", "walks", "--nightly")
    whole, registry = time.perf_counter() - began, Registry(workspace)
    logged = registry.call("GET", "runs/get", run_id=outcome["run"])["run"]["data"]["metrics"]
    steps, training = (
        {m["key"]: m["value"] for m in logged}[f"{part}_seconds"] for part in ("step", "training")
    )

    status = command(workspace, "status")
    imports, quiet, manual, few = race(
        IMPORTS, command(workspace, "retrain"), command(workspace, "--help"), status, rounds=5
    )
    data = "ETH/UCY" if real.exists() else "a simulated crowd"
    detail = f"{(training - steps) / imports:.2f} T of it validates; T is {imports:.1f} s"
    report(
        f"a run on {data}, servers up, but for its training steps",
        f"{(whole - steps) / imports:.2f} T",
        detail,
    )
    report("retrain with nothing to do, servers up", f"{quiet / imports:.2f} T")
    report("footfall --help", f"{manual / imports:.3f} T")
    time.sleep(5)
    stack = {psutil.Process(up.pid), *processes(workspace)}
    resident = sum(process.memory_info().rss for process in stack)
    report(
        "the idle stack's resident memory, after those runs",
        f"{resident / 1e6:.0f} MB",
        f"{len(stack)} processes",
    )

    now = datetime.now(UTC)
    nights = [Night(started=now, finished=now, jobs=[outcome] * jobs, problems={}) for jobs in (10, 100)]
    ten, hundred = race(*(partial(morning, night, registry) for night in nights), rounds=3)
    report("the morning report of 100 jobs, against 10", f"{hundred / ten:.1f}x", f"{hundred:.2f} s")

    first = registry.version(outcome["name"], 1)
    for number in range(499):
        version = registry.register(
            first.name, f"{first.source}/{number}", first.run, first.provenance
        ).version
        with history.locked_history(registry, first.name):
            event = history.Event(action="rejected", version=version, reason="It is a copy.", previous=1)
            history.record(registry, first.name, event)
    (many,) = race(status, rounds=5)
    report("status with 500 versions, against one", f"{many / few:.2f}x", f"{many:.2f} s")

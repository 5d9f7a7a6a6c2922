"""Commands against T, the time to import the five libraries; and the memory of the idle stack."""

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from _timing import race, report
from footfall import environment
from footfall.files import is_locked
from footfall.simulations import crowd
from footfall.workspace import Workspace
from support.commands import PROGRAM, eventually, footfall, processes, start
from support.jobs import WELL

environment.prepare()


def timed(*command):
    return lambda: subprocess.run(command, check=True, capture_output=True)


with tempfile.TemporaryDirectory() as folder:
    workspace = Workspace(Path(folder).resolve() / "workspace")
    workspace.create()
    up = start(workspace, "up")
    try:
        eventually(lambda: is_locked(workspace.lock("supervisor")))
        footfall(
            workspace,
            "data",
            "add",
            "square",
            *crowd.write(Path(folder, "square")).paths,
            "--format",
            "ethucy",
        )
        footfall(
            workspace, "run", "social-lstm", "--dataset", "square", "--nightly", *(f"--set={s}" for s in WELL)
        )
        imports, quiet, manual = race(
            timed(sys.executable, "-c", "import prefect, mlflow, torch, great_expectations, dvc.repo"),
            timed(PROGRAM, "retrain", "--workspace", workspace.root),
            timed(PROGRAM, "--help"),
            rounds=5,
        )
        report("retrain with nothing to do, servers up", f"{quiet / imports:.2f} T", f"T is {imports:.1f} s")
        report("footfall --help", f"{manual / imports:.3f} T")
        time.sleep(5)
        stack = {psutil.Process(up.pid), *processes(workspace)}
        resident = sum(process.memory_info().rss for process in stack)
        report(
            "the idle stack's resident memory, after those runs",
            f"{resident / 1e6:.0f} MB",
            f"{len(stack)} processes",
        )
    finally:
        up.send_signal(signal.SIGINT)
        up.wait()

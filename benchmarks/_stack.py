"""A new workspace under `footfall up`, and commands to time in it."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from footfall.config.workspace import Workspace
from footfall.system import environment
from footfall_flows.services.environment import for_clients
from support.commands import PROGRAM, start

environment.prepare()


def timed(*command):
    return lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True)


def command(workspace, *arguments):
    return timed(PROGRAM, *arguments, "--workspace", workspace.root)


IMPORTS = timed(sys.executable, "-c", "import prefect, mlflow, torch, great_expectations, dvc.repo")


@contextmanager
def new_workspace():
    with tempfile.TemporaryDirectory() as folder:
        (workspace := Workspace(Path(folder).resolve() / "workspace")).create()
        yield workspace


@contextmanager
def running(workspace, *arguments, until):
    """A command that goes on until Ctrl-C, and the line in which it said that it was ready."""
    process = start(workspace, *arguments, stdout=subprocess.DEVNULL)
    try:
        yield process, next(line for line in process.stderr if until in line)
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate()


def champion(workspace, name):
    """Loaded by MLflow, as a user's program does."""
    os.environ.update(for_clients(workspace), MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false")
    import mlflow

    return mlflow.pyfunc.load_model(f"models:/{name}@champion")

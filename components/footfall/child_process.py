"""Child processes that cannot outlive their parent, even when it is killed.

The child leads its own process group, and its standard input is a pipe that the parent holds and never
writes to. When that pipe closes, the child kills its group.
"""

import os
import runpy
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

MARK = "FOOTFALL_CHILD_PROCESS"


def start(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run `python -m module`. `options` are Popen's."""
    environment = {
        **options.pop("env", os.environ),
        MARK: "1",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        "PYTHONSAFEPATH": "1",  # A user's own torch.py or mlflow/ in the workspace must not be imported.
    }
    command = [sys.executable, "-m", "footfall.child_process", module, *arguments]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, start_new_session=True, env=environment, **options
    )


def stop(child: subprocess.Popen[bytes], grace: float = 0) -> None:
    """Give the child `grace` seconds to end by itself, then kill it and whatever it started."""
    if grace:
        child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.wait(grace)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    assert child.stdin
    child.stdin.close()


def die_with_parent() -> None:
    """A grandchild that has inherited the pipe may call this too."""

    def wait(pipe: int) -> None:
        os.read(pipe, 1)
        os.killpg(0, signal.SIGKILL)

    if os.environ.get(MARK):
        threading.Thread(target=wait, args=(os.dup(0),), daemon=True).start()


if __name__ == "__main__":
    die_with_parent()
    sys.argv.pop(0)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)

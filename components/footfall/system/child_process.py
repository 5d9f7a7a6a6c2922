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

from footfall.system import environment


def start(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run `python -m module`. `options` are Popen's."""
    variables = dict(options.pop("env", None) or os.environ)
    variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{variables.get('PATH', os.defpath)}"
    variables["PYTHONSAFEPATH"] = (
        "1"  # A user's own torch.py or mlflow/ in the workspace must not be imported.
    )
    command = [sys.executable, "-m", "footfall.system.child_process", module, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, env=variables, **options)


def stop(child: subprocess.Popen[bytes], grace: float = 0, asking: int = signal.SIGTERM) -> None:
    """Give the child `grace` seconds to end by itself, then kill it and whatever it started."""
    try:
        if grace:
            child.send_signal(asking)
            with suppress(subprocess.TimeoutExpired):
                child.wait(grace)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        assert child.stdin
        child.stdin.close()


def _die_with_parent(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, args=(os.dup(0),), daemon=True).start()
    environment.prepare()
    sys.argv.pop(0)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)

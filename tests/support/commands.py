"""The command line, as a user runs it."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

PROGRAM = str(Path(sys.executable).with_name("footfall"))


def start(workspace, *arguments, program=(PROGRAM,), env=None, **options):
    return subprocess.Popen(
        [*program, *map(str, arguments), "--workspace", workspace.root],
        env={**os.environ, **(env or {})},
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
    )


def finish(process, status=0):
    """The JSON document, or the message of a command that was meant to fail."""
    output, errors = process.communicate(timeout=400)
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    document = json.loads(output)
    return document.get("error", document)


def footfall(workspace, *arguments, status=0, **options):
    return finish(start(workspace, *arguments, "--json", **options), status)


def eventually(condition, seconds=120):
    """What `condition` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still false: {condition.__code__}"
        time.sleep(0.1)
    return found


def processes(workspace):
    """Every live process that works for this workspace."""
    found, root = [], str(workspace.root)
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and (root in process.cmdline() or process.cwd().startswith(root)):
                found.append(process)
    return found

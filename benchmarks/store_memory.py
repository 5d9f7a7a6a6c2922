"""Peak memory to take in one file of 200 million rows, and to train on it. It needs 20 GB of disk."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

from _exports import write_long
from _stack import new_workspace, running
from _timing import report
from support.commands import start

ROWS = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000_000


def measure(what, workspace, *arguments):
    """The resident memory of a command with all of its children, twenty times a second."""
    process, peak, largest, began = (
        start(workspace, *arguments, stdout=subprocess.DEVNULL),
        0,
        0,
        time.monotonic(),
    )
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
            sizes = [member.memory_info().rss / 1e9 for member in family]
            peak, largest = max(peak, sum(sizes)), max(largest, *sizes)
        time.sleep(0.05)
    assert process.returncode == 0, process.stderr.read()
    detail = f"{largest:.2f} GB in the largest process; {time.monotonic() - began:.0f} s"
    report(f"peak memory to {what} {ROWS:,} rows", f"{peak:.2f} GB", detail)


with new_workspace() as workspace:
    write_long(file := workspace.root / "years.csv", ROWS)
    measure("take in", workspace, "data", "add", "hall", file, "--format", "tracks")
    with running(workspace, "up", until="Ctrl-C"):
        measure(
            "train on",
            workspace,
            "run",
            "social-lstm",
            "--dataset",
            "hall",
            "--set=epochs=10",
            "--set=epoch_size=500",
        )

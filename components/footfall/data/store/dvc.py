"""Running DVC's commands."""

import os
import re
import subprocess
from collections.abc import Mapping
from typing import IO

from footfall.config.workspace import Workspace
from footfall.data.store import dvc_internals, dvc_project
from footfall.system import child_process
from footfall.system.errors import FULL_DISK, FootfallError


def call(workspace: Workspace, lock: IO[str], *arguments: str, env: Mapping[str, str] = {}) -> None:
    """DVC shares the workspace's data `lock`, so it stays taken until DVC has really gone."""
    dvc_project.update(workspace)
    dvc_project.check_lock_file(workspace)
    dvc_internals.free_stale_locks(workspace)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "pass_fds": [lock.fileno()]}
    with child_process.start(
        "dvc", *arguments, cwd=workspace.root, env={**os.environ, **env}, **pipes
    ) as child:
        try:
            assert child.stdout
            output = child.stdout.read().decode(errors="replace")
            child.wait()
        finally:
            child_process.stop(child)
    if child.returncode == 0:
        return
    if re.search(r"Errno (27|28|122)|disk is full|disk I/O error", output):
        raise FootfallError(FULL_DISK)
    lines = output[max(0, output.find("ERROR:")) :].strip().splitlines()
    cause = "\n".join(lines[:12] if "ERROR:" in output else lines[-4:])
    raise FootfallError(f"`dvc {' '.join(arguments)}` failed with status {child.returncode}:\n{cause}")

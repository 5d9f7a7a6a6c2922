"""Calling DVC, and reading what it records."""

import hashlib
import json
import re
import subprocess
from pathlib import Path
from typing import IO

from footfall import tether
from footfall.data.stages import FAILURE
from footfall.errors import DataError, FootfallError, UsageError
from footfall.workspace import Workspace


def call(workspace: Workspace, lock: IO[str], *arguments: str) -> None:
    """DVC shares the workspace's data `lock`, so it stays taken until DVC has really gone."""
    workspace.create()
    with tether.start(
        "dvc",
        *arguments,
        cwd=workspace.root,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[lock.fileno()],
    ) as child:
        try:
            assert child.stdout
            output = child.stdout.read().decode(errors="replace")
            child.wait()
        finally:
            tether.stop(child)
    if child.returncode == 0:
        return
    if told := re.search(f"{FAILURE}(.*)", output):
        kind, message = json.loads(told[1])
        raise (UsageError if kind == "UsageError" else DataError)(message)
    last = "\n".join(output.strip().splitlines()[-4:])
    raise FootfallError(f"`dvc {' '.join(arguments)}` failed with status {child.returncode}:\n{last}")


def md5(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def address(folder: Path) -> str:
    """The name under which DVC caches a folder. DVC checks out a damaged cache without complaint."""
    files = sorted(
        (file.relative_to(folder).as_posix(), file) for file in folder.rglob("*") if file.is_file()
    )
    listing = json.dumps([{"md5": md5(file), "relpath": name} for name, file in files])
    return hashlib.md5(listing.encode(), usedforsecurity=False).hexdigest()


def evict_damaged(workspace: Workspace, address: str) -> None:
    """Delete the cached files of a folder that no longer match their names."""

    def cached(name: str) -> Path:
        return workspace.root / ".dvc/cache/files/md5" / name[:2] / name[2:]

    listing = cached(f"{address}.dir")
    if listing.exists() and md5(listing) == address:
        for entry in json.loads(listing.read_bytes()):
            if (file := cached(entry["md5"])).exists() and md5(file) != entry["md5"]:
                file.unlink()
    listing.unlink(missing_ok=True)

"""Calling DVC, and reading what it records."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import psutil

from footfall import tether
from footfall.data.stages import FAILURE
from footfall.errors import FULL_DISK, DataError, FootfallError, UsageError
from footfall.workspace import Workspace

# Fresh pages from the kernel cost a third of reading a large table, so glibc is told to keep those that are freed.
REUSED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
CACHE = ".dvc/cache/files/md5"


def call(
    workspace: Workspace, lock: IO[str], *arguments: str, meanwhile: Callable[[], object] = bool
) -> None:
    """DVC shares the workspace's data `lock`, so it stays taken until DVC has really gone."""
    workspace.create()
    _free_stale_locks(workspace)
    with tether.start(
        "dvc",
        *arguments,
        cwd=workspace.root,
        env=REUSED_MEMORY | dict(os.environ),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[lock.fileno()],
    ) as child:
        try:
            assert child.stdout
            meanwhile()
            output = child.stdout.read().decode(errors="replace")
            child.wait()
        finally:
            tether.stop(child)
    if child.returncode == 0:
        return
    if told := re.search(f"{FAILURE}(.*)", output):
        kind, message = json.loads(told[1])
        raise (UsageError if kind == "UsageError" else DataError)(message)
    if re.search(r"Errno (27|28|122)|disk is full|disk I/O error", output):
        raise FootfallError(FULL_DISK)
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


def _cached(workspace: Workspace, name: str) -> Path:
    return workspace.root / CACHE / name[:2] / name[2:]


def cached_versions(workspace: Workspace) -> dict[str, set[Path]]:
    """The files of each folder in the cache that is a dataset of ours, by address. A team's other files are not."""
    found = {}
    for listing in (workspace.root / CACHE).glob("*/*.dir"):
        with suppress(ValueError):  # A damaged one is left for `evict_damaged`.
            entries = {
                entry["relpath"]: _cached(workspace, entry["md5"])
                for entry in json.loads(listing.read_bytes())
            }
            if "dataset.json" in entries:
                found[listing.parent.name + listing.stem] = {listing, *filter(Path.exists, entries.values())}
    return found


def evict_damaged(workspace: Workspace, address: str) -> bool:
    """Delete those cached files of a folder that no longer match their names. True if the cache lacks any."""
    cached = partial(_cached, workspace)

    def lost(name: str) -> bool:
        if cached(name).exists() and md5(cached(name)) != name.removesuffix(".dir"):
            cached(name).unlink()
        return not cached(name).exists()

    if lost(listing := f"{address}.dir"):
        return True
    missing = [entry for entry in json.loads(cached(listing).read_bytes()) if lost(entry["md5"])]
    if missing:
        cached(listing).unlink()  # While it is there, DVC takes the folder for whole and adds nothing.
    return bool(missing)


def _free_stale_locks(workspace: Workspace) -> None:
    """DVC trusts its locks while any process has the same id, as another may after a kill or a reboot."""
    locks = workspace.root / ".dvc/tmp/rwlock"
    if not locks.exists():
        return
    for pid in re.findall(r'"pid": (\d+)', locks.read_text()):
        with suppress(psutil.Error):
            if "dvc" in " ".join(psutil.Process(int(pid)).cmdline()):
                return
    locks.unlink()

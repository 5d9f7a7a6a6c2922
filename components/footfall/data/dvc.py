"""Calling DVC, and reading what it records."""

import hashlib
import json
import logging
import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import psutil
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall import child_process
from footfall.errors import FULL_DISK, FootfallError
from footfall.workspace import Workspace

log = logging.getLogger(__name__)
STAGES = ("scan", "ingest", "validate")
CACHE = ".dvc/cache/files/md5"


def call(
    workspace: Workspace, lock: IO[str], *arguments: str, meanwhile: Callable[[], object] = bool
) -> None:
    """DVC shares the workspace's data `lock`, so it stays taken until DVC has really gone."""
    workspace.create()
    _free_stale_locks(workspace)
    _check_lock_file(workspace)
    with child_process.start(
        "dvc",
        *arguments,
        cwd=workspace.root,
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
            child_process.stop(child)
    if child.returncode == 0:
        return
    if re.search(r"Errno (27|28|122)|disk is full|disk I/O error", output):
        raise FootfallError(FULL_DISK)
    lines = output[max(0, output.find("ERROR:")) :].strip().splitlines()
    cause = "\n".join(lines[:12] if "ERROR:" in output else lines[-4:])
    raise FootfallError(f"`dvc {' '.join(arguments)}` failed with status {child.returncode}:\n{cause}")


def commit(workspace: Workspace, lock: IO[str], dataset: str) -> str:
    """Record a dataset's outputs in the cache and in dvc.lock, and return the address of its content."""
    addresses = []
    call(
        workspace,
        lock,
        *("commit", "--force", *(f"{stage}@{dataset}" for stage in STAGES)),
        meanwhile=lambda: addresses.append(address(workspace.dataset(dataset) / "content")),
    )
    return addresses[0]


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


def _check_lock_file(workspace: Workspace) -> None:
    """Our part of dvc.lock follows from the data. The record of a team's own stages cannot be rebuilt."""
    file = workspace.root / "dvc.lock"
    with suppress(YAMLError):
        if not file.exists() or isinstance(YAML(typ="safe").load(file), dict):
            return
    damage = f"{file} is damaged, or has a conflict marker from git."
    if set(YAML(typ="safe").load(workspace.root / "dvc.yaml")["stages"]) - set(STAGES):
        raise FootfallError(f"{damage} It records your own stages too, so mend it by hand.")
    file.unlink()
    log.warning("%s It is being written again.", damage)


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

"""All that Footfall assumes of DVC beyond its commands: the cache's layout, and its file of locks."""

import hashlib
import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from footfall.config.workspace import Workspace

CACHE = ".dvc/cache/files/md5"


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
    files = {}
    for listing in (workspace.root / CACHE).glob("*/*.dir"):
        with suppress(ValueError):  # A damaged one is left for `evict_damaged`.
            entries = {
                entry["relpath"]: _cached(workspace, entry["md5"])
                for entry in json.loads(listing.read_bytes())
            }
            if "dataset.json" in entries:
                files[listing.parent.name + listing.stem] = {listing, *filter(Path.exists, entries.values())}
    return files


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


def free_stale_locks(workspace: Workspace) -> None:
    """DVC trusts its locks while any process has the same id, as another may after a kill or a reboot."""
    locks = workspace.root / ".dvc/tmp/rwlock"
    if not locks.exists():
        return
    for pid in re.findall(r'"pid": (\d+)', locks.read_text()):
        with suppress(psutil.Error):
            if "dvc" in " ".join(psutil.Process(int(pid)).cmdline()):
                return
    locks.unlink()

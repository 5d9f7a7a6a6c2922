"""All that Footfall assumes of DVC beyond its commands: the layout of a cache or a remote, and its file of locks."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from footfall.config.workspace import Workspace


def md5(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def key(name: str) -> str:
    """Where an object lies within a cache or a remote."""
    return f"files/md5/{name[:2]}/{name[2:]}"


def cached(workspace: Workspace, name: str) -> Path:
    return workspace.root / ".dvc/cache" / key(name)


def listing(files: Mapping[str, str]) -> tuple[str, str]:
    """The name and the text of the object that stands for a folder, given the MD5 of each of its files."""
    text = json.dumps([{"md5": files[name], "relpath": name} for name in sorted(files)])
    return f"{hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()}.dir", text


def listed(file: Path) -> dict[str, str]:
    return {entry["relpath"]: entry["md5"] for entry in json.loads(file.read_bytes())}


def stub(path: str, name: str) -> str:
    """The text of the .dvc file that tracks a folder."""
    return f"outs:\n- md5: {name}\n  hash: md5\n  path: {path}\n"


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

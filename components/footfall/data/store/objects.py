"""The files of a dataset's store. Each is named by its MD5, is linked into DVC's cache, and never changes."""

import re
import shutil
from pathlib import Path, PurePosixPath

from footfall.config.workspace import Workspace
from footfall.data.store import dvc_internals, dvc_project, remote
from footfall.system.errors import DataError
from footfall.system.files import flush, replacing, write_text

Object = tuple[str, str]  # a name such as tracks.parquet, and an MD5
_verified = set[tuple[Path, int]]()


class Missing(DataError):
    """A file of a version is nowhere to be had whole."""


def path(workspace: Workspace, dataset: str, name: str, md5: str) -> Path:
    return workspace.store(dataset) / PurePosixPath(name).with_stem(f"{PurePosixPath(name).stem}-{md5}")


def stored(workspace: Workspace, dataset: str) -> dict[Object, Path]:
    files = (
        (file, *file.stem.rpartition("-")) for file in workspace.store(dataset).glob(f"[!.]*-{'?' * 32}.*")
    )
    return {(stem + file.suffix, md5): file for file, stem, _, md5 in files}


def locate(workspace: Workspace, dataset: str, name: str, md5: str) -> Path:
    """A copy that is whole. DVC checks out a damaged cache without complaint, so each is checked here."""
    fetched = workspace.state / "fetched" / dataset / md5
    for file in (path(workspace, dataset, name, md5), dvc_internals.cached(workspace, md5), fetched):
        if is_whole(file, md5):
            return file
    if remote.fetch(workspace, md5, fetched) and is_whole(fetched, md5):
        return fetched
    raise Missing(
        f"Some data of {dataset} has not been pulled, was freed or forgotten, or is damaged "
        f"({path(workspace, dataset, name, md5).name}). Get it with `dvc pull`."
    )


def is_whole(file: Path, md5: str) -> bool:
    if not file.exists():
        return False
    seen = file, file.stat().st_mtime_ns
    if seen in _verified or dvc_internals.md5(file) == md5.removesuffix(".dir"):
        _verified.add(seen)
    return seen in _verified


def add(workspace: Workspace, dataset: str, name: str, md5: str, file: Path) -> None:
    """A damaged copy is replaced."""
    flush(file)
    file.chmod(0o444)
    for target in (dvc_internals.cached(workspace, md5), path(workspace, dataset, name, md5)):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            (link := file.with_name(f"{file.name}.link")).unlink(missing_ok=True)
            link.hardlink_to(file)
            link.replace(target)
        except OSError:  # The cache is on another disk, or this one has no links.
            with file.open("rb") as content, replacing(target, 0o444) as copy:
                shutil.copyfileobj(content, copy)


def track(workspace: Workspace, dataset: str) -> None:
    """Bring store.dvc up to date. It keeps every version safe from `dvc gc`, and `dvc push` sends them all."""
    name, text = dvc_internals.listing(
        {file.name: md5 for (_, md5), file in stored(workspace, dataset).items()}
    )
    if not (listing := dvc_internals.cached(workspace, name)).exists():
        write_text(listing, text, 0o444)
    stub = workspace.store(dataset).with_suffix(".dvc")
    before = re.findall(r"[0-9a-f]{32}\.dir", stub.read_text()) if stub.exists() else []
    write_text(stub, dvc_internals.stub("store", name))
    others = "".join(file.read_text() for file in workspace.dataset("").glob("*/store.dvc"))
    for old in before:  # Only a commit in git could still name it.
        if old not in others and not dvc_project.uses_git(workspace):
            dvc_internals.cached(workspace, old).unlink(missing_ok=True)

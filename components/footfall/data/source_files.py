"""The files behind a source."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from footfall.config.source import SourceFile
from footfall.config.workspace import Workspace
from footfall.system.errors import DataError

MAX_FILES = 500_000
OURS = (
    "data/datasets",
    "data/versions",
    "data/README.md",
    "gx",
    "reports",
    "params.yaml",
    "dvc.yaml",
    "dvc.lock",
)


class Listed(NamedTuple):
    label: str  # its path as params.yaml would have it
    source_path: str  # the one that leads to it
    file: SourceFile


def walk(path: Path, skip: frozenset[Path] = frozenset()) -> Iterator[SourceFile]:
    """A file, or the files under a folder in order of name, without hidden ones."""
    if not path.is_dir():
        yield SourceFile(path.name, path)
        return

    def refuse(error: OSError) -> None:
        raise error

    visited = set()
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        here = Path(folder)
        visited.add(here.resolve())
        folders[:] = [
            n for n in sorted(folders) if _shown(here / n, skip) and (here / n).resolve() not in visited
        ]
        for file in (here / name for name in sorted(names)):
            if _shown(file, skip):
                yield SourceFile(file.relative_to(path).as_posix(), file)


def _shown(path: Path, skip: frozenset[Path]) -> bool:
    return not path.name.startswith((".", "~$", "__MACOSX")) and path not in skip


def listed(workspace: Workspace, paths: Sequence[str]) -> list[Listed]:
    """Each file once, though several paths may lead to it. A path that has gone has none."""
    files, skip = dict[Path, Listed](), frozenset(workspace.root / ours for ours in OURS)
    for path in paths:
        whole = workspace.path(path)
        for file in walk(whole, skip) if whole.exists() else ():
            label = path if file.path == whole else str(PurePosixPath(path, file.name))
            files.setdefault(file.path, Listed(label, path, file))
            if len(files) > MAX_FILES:
                raise DataError(
                    f"With {path}, there are over {MAX_FILES:,} source files. Move away those that were read."
                )
    return list(files.values())


def nearest(companions: Sequence[SourceFile], files: Sequence[SourceFile]) -> list[SourceFile]:
    """Those that share the most folders with all of these files, and best of all lie beside or above them."""
    home = Path(os.path.commonpath([file.path.absolute().parent for file in files]))
    folders = [each.path.absolute().parent for each in companions]
    ranks = [(len(os.path.commonpath([home, folder])), home.is_relative_to(folder)) for folder in folders]
    best = max(ranks, default=None)
    return [each for each, rank in zip(companions, ranks, strict=True) if rank == best]

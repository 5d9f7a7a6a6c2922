"""The files behind a source."""

import os
from collections.abc import Iterator
from pathlib import Path

from footfall.config.source import SourceFile
from footfall.config.workspace import Workspace
from footfall.system.errors import DataError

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


def walk(path: Path, skip: frozenset[Path] = frozenset()) -> Iterator[SourceFile]:
    """A file, or the files under a folder in order of name, without hidden ones."""
    if not path.exists():
        raise DataError(f"{path} does not exist. Restore it, or name other files with `data add --replace`.")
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


def files_of(workspace: Workspace, path: str) -> Iterator[SourceFile]:
    return walk(workspace.path(path), frozenset(workspace.root / ours for ours in OURS))

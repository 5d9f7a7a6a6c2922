"""The files behind a source, and whether any has changed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from footfall import plugins, sources
from footfall.data.source import Source, SourceFile
from footfall.errors import DataError
from footfall.workspace import Workspace

OURS = ("data/datasets", "data/versions", "reports", "params.yaml", "dvc.yaml", "dvc.lock")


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


def take(workspace: Workspace, source: Source) -> dict[str, Any]:
    """All that a dataset's content and findings depend on. No source file is opened."""
    files = []
    for path in source.paths:
        for file in files_of(workspace, path):
            seen = file.path.stat()
            files.append([path, file.name, seen.st_size, seen.st_mtime_ns, seen.st_ctime_ns])
    reader = plugins.module_name("data.readers", source.format, "format")
    contracts = (f"footfall.data.kinds.{kind}.contract" for kind in plugins.names("data.kinds"))
    return {
        "source": source.model_dump(mode="json"),
        "reader": sources.fingerprint(reader, "footfall.data.reading"),
        "contracts": sources.fingerprint(*contracts),
        "files": files,
    }

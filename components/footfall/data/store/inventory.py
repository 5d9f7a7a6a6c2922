"""Whether anything has changed since a dataset was last read on this machine."""

import json
from pathlib import Path

from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.data.source_files import files_of
from footfall.data.store import versions
from footfall.data.store.versions import Version
from footfall.plugins import code_fingerprint, discovery
from footfall.system.errors import DataError
from footfall.system.files import digest_of, write_text
from footfall.system.records import short_hash


def digest(workspace: Workspace, source: Source) -> str:
    """Of the settings, files and code that a dataset's content and findings depend on. No source is opened."""
    files = []
    for path in source.paths:
        for file in files_of(workspace, path):
            seen = file.path.stat()
            files.append([path, file.name, seen.st_size, seen.st_mtime_ns, seen.st_ctime_ns])
    checks = [
        member.__module__ for (kind, _), member in discovery.external().members.items() if kind == "check"
    ]
    code = [
        discovery.module_of("format", source.format),
        *discovery.builtin_modules("check").values(),
        *checks,
    ]
    return short_hash([files, code_fingerprint.fingerprint("footfall.data.reading", *code)])


def remember(workspace: Workspace, version: Version, sources: str) -> None:
    """Note that these sources gave this version. Times of files differ between machines, so git never gets this."""
    write_text(_record(workspace, version.dataset), _state(workspace, version, sources))


def forget(workspace: Workspace, dataset: str) -> None:
    _record(workspace, dataset).unlink(missing_ok=True)


def is_up_to_date(workspace: Workspace, version: Version, source: Source) -> bool:
    """A version that came by `dvc pull`, to a machine that has never had its sources, is taken as it is."""
    if version.source not in (None, source):
        return False
    if not (record := _record(workspace, version.dataset)).exists():
        paths = source.paths
        return not all(workspace.path(path).exists() and any(files_of(workspace, path)) for path in paths)
    return record.read_bytes() == _state(workspace, version, digest(workspace, source)).encode()


def file_names(workspace: Workspace, source: Source) -> list[str]:
    """Those that are on this machine."""
    names = []
    for path in source.paths:
        if workspace.path(path).is_dir():
            names += [f"{path}/{file.name}" for file in files_of(workspace, path)]
        elif workspace.path(path).exists():
            names.append(path)
    return names


def require_all_sources(workspace: Workspace, dataset: str, source: Source) -> None:
    """Reading only the files that are here would drop the rest of a version that came from a teammate."""
    notes = workspace.dataset(dataset) / "notes.json"
    if not notes.exists() or versions.was_read_here(workspace, dataset):
        return
    theirs = json.loads(notes.read_bytes()).get("files", [])
    if absent := sorted(set(theirs) - set(file_names(workspace, source))):
        more = f" and {len(absent) - 1:,} more" if len(absent) > 1 else ""
        raise DataError(
            f"{dataset} came from another workspace, which read files that are not here: {absent[0]}{more}. "
            "Copy them here to change the dataset. `data add --replace` goes on without their data."
        )


def _record(workspace: Workspace, dataset: str) -> Path:
    return workspace.state / "inventories" / dataset


def _state(workspace: Workspace, version: Version, sources: str) -> str:
    suite = workspace.suite(version.dataset)
    return short_hash([version.address, sources, suite.exists() and digest_of(suite)])

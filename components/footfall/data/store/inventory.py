"""What this machine knows of a dataset's sources, so that it opens none that has not changed.

Times of files differ between machines, so git never gets this. It is written last: until then, a file counts as unread.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.data import source_files
from footfall.data.store.versions import Version
from footfall.plugins import code_fingerprint, discovery
from footfall.system.files import digest_of, write_text
from footfall.system.records import short_hash

Stamps = dict[str, list[int]]  # by file


class Sighting(NamedTuple):
    """The sources as an ingest found them."""

    stamps: Stamps
    code: str  # a hash of the code that read them
    signatures: dict[str, str]


def stamp(file: Path) -> list[int]:
    """A file that has gone meanwhile, or a link that leads nowhere, has an empty one."""
    with suppress(FileNotFoundError):
        seen = file.stat()
        return [seen.st_size, seen.st_mtime_ns, seen.st_ctime_ns]
    return []


def stamps(files: list[source_files.Listed]) -> Stamps:
    return {each.label: stamp(each.file.path) for each in files}


def reading_code(source: Source) -> str:
    formats = sorted({source.format, *(each.format for each in source.overrides if each.format)})
    return code_fingerprint.fingerprint(
        "footfall.data.reading", *(discovery.module_of("format", f) for f in formats)
    )


def checks(workspace: Workspace, dataset: str) -> str:
    """A hash of the suite, and of the plug-ins that hold checks."""
    modules = [
        member.__module__ for (kind, _), member in discovery.external().members.items() if kind == "check"
    ]
    suite = workspace.suite(dataset)
    return short_hash(
        [suite.exists() and digest_of(suite), modules and code_fingerprint.fingerprint(*modules)]
    )


def is_up_to_date(workspace: Workspace, version: Version, source: Source) -> bool:
    """A version that came by `dvc pull`, to a machine that has never had its sources, is taken as it is."""
    if version.source not in (None, source):
        return False
    now = stamps(source_files.listed(workspace, source.paths))
    if not (file := _file(workspace, version.dataset)).exists():
        return not now
    files, _, code = file.read_text(errors="replace").partition(" ")
    return files == short_hash([version.address, now]) and code == _rules(
        workspace, version, reading_code(source)
    )


def signatures(workspace: Workspace, dataset: str) -> dict[str, str]:
    """For each file, a hash of all that went into its last reading."""
    with suppress(OSError, ValueError):
        return dict(json.loads(_file(workspace, dataset).with_suffix(".json").read_bytes()))
    return {}


def remember(workspace: Workspace, version: Version, sighting: Sighting) -> None:
    file = _file(workspace, version.dataset)
    write_text(file.with_suffix(".json"), json.dumps(sighting.signatures))
    write_text(
        file, f"{short_hash([version.address, sighting.stamps])} {_rules(workspace, version, sighting.code)}"
    )


def forget(workspace: Workspace, dataset: str) -> None:
    """The next ingest reads every source that is there."""
    for file in (_file(workspace, dataset), _file(workspace, dataset).with_suffix(".json")):
        file.unlink(missing_ok=True)


def _file(workspace: Workspace, dataset: str) -> Path:
    return workspace.state / "inventories" / dataset


def _rules(workspace: Workspace, version: Version, code: str) -> str:
    return short_hash([code, checks(workspace, version.dataset)])

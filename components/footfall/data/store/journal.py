"""What ingests on this machine have done since the last morning report."""

from contextlib import suppress
from pathlib import Path

from pydantic import Field

from footfall.config.workspace import Workspace
from footfall.data.store.versions import Change, Version
from footfall.system.files import write_text
from footfall.system.locks import locked
from footfall.system.records import Record

MAX_NOTES = 30


class Journal(Record):
    changes: list[Change] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


def read(workspace: Workspace, dataset: str) -> tuple[list[Change], list[str]]:
    with suppress(OSError, ValueError):
        journal = Journal.model_validate_json(_file(workspace, dataset).read_bytes())
        return journal.changes, journal.notes
    return [], []


def add(workspace: Workspace, version: Version) -> None:
    with locked(workspace.lock("journal")):
        changes, notes = read(workspace, version.dataset)
        notes = list(dict.fromkeys([*notes, *version.notes]))[-MAX_NOTES:] if version.changes else notes
        write_text(
            _file(workspace, version.dataset),
            Journal(changes=changes + version.changes, notes=notes).model_dump_json(),
        )


def clear(workspace: Workspace, dataset: str, reported: int) -> None:
    """Changes that came after the first `reported` stay for the next report."""
    with locked(workspace.lock("journal")):
        changes, notes = read(workspace, dataset)
        if reported:
            rest = Journal(changes=changes[reported:], notes=notes if changes[reported:] else [])
            write_text(_file(workspace, dataset), rest.model_dump_json())


def _file(workspace: Workspace, dataset: str) -> Path:
    return workspace.state / "journals" / f"{dataset}.json"

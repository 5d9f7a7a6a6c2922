"""The accepted versions of a dataset. Each has a small record, and one is current."""

import json
import logging
import shutil
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.data.store import manifests
from footfall.data.summary import Summary
from footfall.data.validation.findings import Finding
from footfall.system.errors import DataError
from footfall.system.files import write_text
from footfall.system.records import Record

log = logging.getLogger(__name__)


class Quarantined(Record):
    file: str
    reason: str


class Change(Record):
    """What an ingest made of one file."""

    file: str
    what: Literal["new", "grown", "corrected", "shortened", "reused", "copy", "gone", "forgotten"]
    added: int = 0  # rows
    removed: int = 0
    repeated: int = 0  # that other files had brought already


class Version(Record):
    """Data that has passed validation."""

    dataset: str
    kind: str
    hash: str  # of the content alone
    address: str  # of its list of parts
    rows: int
    groups: int
    added: datetime
    source: Source | None = None  # the settings that it was read with; 0.1.0 did not record them
    implied: dict[str, Any] = Field(default_factory=dict)  # options that `predict` defaults to
    limits: dict[str, tuple[float, float, float]] = Field(default_factory=dict)  # that its suite relaxes
    arrivals: dict[str, datetime] = Field(default_factory=dict)  # of its parts, and those of earlier versions
    summary: Summary | None = None
    # The rest is of the last ingest, which may have left the data as it was.
    changes: list[Change] = Field(default_factory=list)
    quarantined: list[Quarantined] = Field(default_factory=list)
    absent: list[str] = Field(default_factory=list)  # those of the source's paths that have gone
    notes: list[str] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list)

    @classmethod
    def blank(cls, dataset: str, added: datetime) -> Self:
        return cls(dataset=dataset, kind="", hash="", address="", rows=0, groups=0, added=added)

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "inventory" not in fields:
            return fields
        rest = {key: value for key, value in fields.items() if key != "inventory"}
        return rest | {"arrivals": {fields.get("address"): fields.get("added")}}


def current(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version. If the record of it is damaged, the newest version is taken."""
    if not (file := workspace.versions(dataset) / "current.json").exists():
        return None
    with suppress(ValueError):
        return Version.model_validate_json(file.read_bytes())
    if not (records := kept(workspace, dataset)):
        raise DataError(f"{file} is damaged. Restore it from git, or delete it to start {dataset} again.")
    arrivals = {part: record["added"] for record in reversed(records) for part in record.get("parts", ())}
    newest = {key: records[-1][key] for key in ("address", "added", "hash", "rows", "groups")}
    kind = manifests.load(workspace, dataset, newest["address"]).kind
    make_current(workspace, version := Version(dataset=dataset, kind=kind, arrivals=arrivals, **newest))
    log.warning("%s was damaged, and has been rebuilt.", file)
    return version


def make_current(workspace: Workspace, version: Version) -> None:
    write_text(workspace.versions(version.dataset) / "current.json", version.model_dump_json(indent=1))


def kept(workspace: Workspace, dataset: str) -> list[dict[str, Any]]:
    """The record of each version, oldest first. One of format 1 has it in its .dvc file."""
    records = []
    for file in workspace.versions(dataset).glob(f"{'?' * 32}.*"):
        with suppress(ValueError, YAMLError, TypeError, KeyError):
            fields = (
                YAML(typ="safe").load(file)["meta"]
                if file.suffix == ".dvc"
                else json.loads(file.read_bytes())
            )
            records.append({"address": file.stem, **fields, "added": str(fields["added"])})
    return sorted(records, key=lambda record: record["added"])


def record(workspace: Workspace, version: Version, size: int, parts: list[str]) -> None:
    """`size` and `parts` are what it adds to the store."""
    fields = version.model_dump(mode="json", include={"hash", "rows", "groups", "added"})
    if not (file := workspace.versions(version.dataset) / f"{version.address}.json").exists():
        write_text(workspace.state / "accepted" / version.dataset / version.address, "")
    write_text(file, json.dumps(fields | {"bytes": size, "parts": parts}, indent=1))


def accepted_here(workspace: Workspace, dataset: str) -> set[str]:
    """The address of each version that did not come from someone else's workspace."""
    return {file.name for file in workspace.state.glob(f"accepted/{dataset}/*")}


def remove_record(workspace: Workspace, dataset: str, address: str) -> None:
    """With the folder that a version of format 1 has."""
    if (version := current(workspace, dataset)) and version.address == address:
        (workspace.versions(dataset) / "current.json").unlink()
    (going := workspace.scratch / dataset).mkdir(exist_ok=True)
    for file in sorted(
        workspace.versions(dataset).glob(f"{address}*")
    ):  # Moving is quick, and leaves no half.
        shutil.move(file, going)
    shutil.rmtree(going)
    (workspace.state / "accepted" / dataset / address).unlink(missing_ok=True)

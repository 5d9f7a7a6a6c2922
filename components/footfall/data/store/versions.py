"""The accepted versions of a dataset. Each is pinned in DVC by a stub, and one is current."""

import json
import logging
import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import Field, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall.config.source import Source
from footfall.config.workspace import Workspace
from footfall.data import kinds
from footfall.data.store import dvc_internals
from footfall.data.validation.findings import Finding
from footfall.system.files import size_of, write_text
from footfall.system.records import Record

log = logging.getLogger(__name__)


class Version(Record):
    """Data that has passed validation."""

    dataset: str
    kind: str
    hash: str  # of the content alone
    address: str  # in DVC's cache; this one covers the names of recordings too
    rows: int
    groups: int
    added: datetime
    source: Source | None = None  # the settings that it was read with; 0.1.0 did not record them
    implied: dict[str, Any] = Field(default_factory=dict)  # options that `predict` defaults to
    limits: dict[str, tuple[float, float, float]] = Field(default_factory=dict)  # that its suite relaxes
    notes: list[str]
    findings: list[Finding]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        return (
            {key: value for key, value in fields.items() if key != "inventory"}
            if isinstance(fields, dict)
            else fields
        )


def from_outputs(workspace: Workspace, dataset: str, address: str) -> Version:
    """The version that the stages' outputs describe."""
    outputs = workspace.dataset(dataset)
    notes, findings = (json.loads((outputs / f"{name}.json").read_bytes()) for name in ("notes", "findings"))
    manifest = kinds.manifest(outputs / "content")
    return Version(
        dataset=dataset,
        address=address,
        added=summary(workspace, dataset, address).get("added") or datetime.now(UTC),
        **{key: notes[key] for key in ("source", "implied", "notes")},
        **{key: manifest[key] for key in ("kind", "hash", "rows", "groups")},
        **findings,
    )


def current(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version. A damaged record of it is rebuilt here if it can be, and else by the next ingest."""
    if not (file := workspace.versions(dataset) / "current.json").exists():
        return None
    with suppress(ValueError):
        return Version.model_validate_json(file.read_bytes())
    with suppress(OSError, ValueError, KeyError):
        address = dvc_internals.address(workspace.dataset(dataset) / "content")
        if stub(workspace, dataset, address).exists():
            make_current(workspace, version := from_outputs(workspace, dataset, address))
            log.warning("%s was damaged, and has been rebuilt.", file)
            return version
    log.warning("%s is damaged. The next ingest of %s rebuilds it.", file, dataset)
    return None


def make_current(workspace: Workspace, version: Version) -> None:
    write_text(workspace.versions(version.dataset) / "current.json", version.model_dump_json(indent=1))


def stub(workspace: Workspace, dataset: str, address: str) -> Path:
    """It keeps a version safe from `dvc gc`, and `dvc push` sends it."""
    return workspace.versions(dataset) / f"{address}.dvc"


def summary(workspace: Workspace, dataset: str, address: str) -> dict[str, Any]:
    """What a version's stub says of it. That is nothing if it was only fetched, or the stub is damaged."""
    with suppress(FileNotFoundError, YAMLError, TypeError, KeyError):
        return dict(YAML(typ="safe").load(stub(workspace, dataset, address))["meta"])
    return {}


def kept(workspace: Workspace, dataset: str) -> list[dict[str, Any]]:
    """The summary of each version, oldest first."""
    addresses = (file.stem for file in workspace.versions(dataset).glob("*.dvc"))
    summaries = [{"address": address, **summary(workspace, dataset, address)} for address in addresses]
    return sorted((each for each in summaries if "added" in each), key=lambda each: str(each["added"]))


def pin(workspace: Workspace, dataset: str, address: str, meta: dict[str, Any] | None = None) -> Path:
    """Write a version's stub, unless a whole one is there. JSON is YAML."""
    if not summary(workspace, dataset, address):
        out = {"md5": f"{address}.dir", "hash": "md5", "path": address}
        write_text(
            stub(workspace, dataset, address), json.dumps({"outs": [out], "meta": meta or {}}, indent=1)
        )
    return stub(workspace, dataset, address)


def accept(workspace: Workspace, dataset: str) -> Version:
    """Pin the stages' outputs, and make them the current version."""
    content = workspace.dataset(dataset) / "content"
    version = from_outputs(workspace, dataset, dvc_internals.address(content))
    if not stub(workspace, dataset, version.address).exists():
        write_text(workspace.state / "accepted" / dataset / version.address, "")
    meta = version.model_dump(mode="json", include={"hash", "rows", "groups", "added"}) | {
        "bytes": size_of(content)
    }
    pin(workspace, dataset, version.address, meta)
    with suppress(
        OSError
    ):  # Where this snapshot exists, or links cannot be made, it is checked out on demand.
        shutil.copytree(content, workspace.versions(dataset) / version.address, copy_function=os.link)
    write_text(workspace.state / "last-read" / dataset, version.address)
    make_current(workspace, version)
    return version


def was_read_here(workspace: Workspace, dataset: str) -> bool:
    """Whether this machine's own sources gave the current version."""
    version, file = current(workspace, dataset), workspace.state / "last-read" / dataset
    return not version or (file.exists() and file.read_text() == version.address)


def accepted_here(workspace: Workspace) -> set[tuple[str, str]]:
    """The dataset and address of each version that did not come from someone else's workspace."""
    return {(file.parent.name, file.name) for file in workspace.state.glob("accepted/*/*")}


def forget(workspace: Workspace, dataset: str, address: str) -> None:
    """Remove a version's stub and snapshot."""
    if (version := current(workspace, dataset)) and version.address == address:
        (workspace.versions(dataset) / "current.json").unlink()
    shutil.rmtree(workspace.versions(dataset) / address, ignore_errors=True)
    stub(workspace, dataset, address).unlink()
    (workspace.state / "accepted" / dataset / address).unlink(missing_ok=True)

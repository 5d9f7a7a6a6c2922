"""The accepted versions of a dataset. Each is pinned in DVC by a stub, and one is current."""

import json
import logging
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import Field
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall.data import dvc, kinds
from footfall.data.findings import Finding
from footfall.files import size_of, write_text
from footfall.records import Record, short_hash
from footfall.workspace import Workspace

log = logging.getLogger(__name__)


class Version(Record):
    """Data that has passed its contract."""

    dataset: str
    kind: str
    hash: str  # of the content alone
    address: str  # in DVC's cache; this one covers the names of recordings too
    rows: int
    groups: int
    added: datetime
    inventory: str  # a hash of the sources as they were last read
    implied: dict[str, Any] = Field(default_factory=dict)  # options that `predict` defaults to
    notes: list[str]
    findings: list[Finding]


def from_outputs(workspace: Workspace, dataset: str, address: str) -> Version:
    """The version that the stages' outputs describe."""
    outputs = workspace.dataset(dataset)
    notes, inventory, findings = (
        json.loads((outputs / f"{name}.json").read_bytes()) for name in ("notes", "inventory", "findings")
    )
    manifest = kinds.manifest(outputs / "content")
    return Version(
        dataset=dataset,
        address=address,
        added=datetime.now(UTC),
        inventory=short_hash(inventory),
        implied=notes["implied"],
        notes=notes["notes"],
        findings=findings,
        **{key: manifest[key] for key in ("kind", "hash", "rows", "groups")},
    )


def current(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version. A damaged record of it is rebuilt here if it can be, and else by the next ingest."""
    if not (file := workspace.versions(dataset) / "current.json").exists():
        return None
    with suppress(ValueError):
        return Version.model_validate_json(file.read_bytes())
    with suppress(OSError, ValueError):
        address = dvc.address(workspace.dataset(dataset) / "content")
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


def accept(workspace: Workspace, version: Version) -> None:
    """Pin a version that was ingested in this workspace."""
    meta = version.model_dump(mode="json", include={"hash", "rows", "groups", "added"})
    meta["bytes"] = size_of(workspace.dataset(version.dataset) / "content")
    if not stub(workspace, version.dataset, version.address).exists():
        write_text(workspace.state / "accepted" / version.dataset / version.address, "")
    pin(workspace, version.dataset, version.address, meta)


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

"""Versions of a dataset: ingesting, accepting and restoring them."""

import json
import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from pydantic import Field
from ruamel.yaml import YAML

from footfall import cluster, params
from footfall.data import dvc, inventory, kinds, remote, stages
from footfall.data.findings import Finding
from footfall.data.source import Source
from footfall.errors import DataError
from footfall.files import locked, size_of, write_text
from footfall.records import Record, short_hash
from footfall.workspace import Workspace

_ingested: dict[tuple[Workspace, str], bytes] = {}  # by `ingest`, for the `validate` that follows it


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


def current(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version."""
    file = workspace.versions(dataset) / "current.json"
    return Version.model_validate_json(file.read_bytes()) if file.exists() else None


def kept(workspace: Workspace, dataset: str) -> list[dict[str, Any]]:
    """What the stubs say of each version, oldest first."""
    stubs = workspace.versions(dataset).glob("*.dvc")
    found = [{"address": stub.stem, **YAML(typ="safe").load(stub).get("meta", {})} for stub in stubs]
    return sorted(
        (version for version in found if "added" in version), key=lambda version: str(version["added"])
    )


def fresh(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version, if no source, setting or reader has changed since."""
    found = inventory.take(workspace, params.load(workspace).source(dataset))
    version = current(workspace, dataset)
    return version if version and version.inventory == short_hash(found) else None


def ingest(workspace: Workspace, dataset: str) -> None:
    if not fresh(workspace, dataset):  # Asked first, so that another dataset's long ingest holds up nothing.
        with locked(workspace.lock("data")) as lock:
            _ingested[workspace, dataset] = _ingest(workspace, dataset, lock)


def validate(workspace: Workspace, dataset: str) -> Version:
    """Accept what was ingested as the current version, or raise BrokenContract."""
    if version := fresh(workspace, dataset):
        return version
    with locked(workspace.lock("data")) as lock:
        return fresh(workspace, dataset) or _accept(workspace, dataset, lock)


def add(workspace: Workspace, dataset: str, source: Source) -> Version:
    """Make `source` the dataset's source, if its data is good. Otherwise nothing changes."""
    with locked(workspace.lock("data")) as lock:
        with params.editing(workspace) as document:
            before = document["datasets"].get(dataset)
            document["datasets"][dataset] = source.model_dump(mode="json", exclude_defaults=True)
        try:
            return fresh(workspace, dataset) or _accept(workspace, dataset, lock)
        except BaseException:
            shutil.rmtree(workspace.dataset(dataset), ignore_errors=True)
            with params.editing(workspace) as document:
                document["datasets"][dataset] = before
                if before is None:
                    del document["datasets"][dataset]
            raise


def _ingest(workspace: Workspace, dataset: str, lock: IO[str]) -> bytes:
    """Returns the inventory of what was ingested. Great Expectations takes as long to import, so it does so now."""
    stages.scan(workspace, dataset)  # here, to save DVC starting a process for it
    taken = (workspace.dataset(dataset) / "inventory.json").read_bytes()
    if _ingested.pop((workspace, dataset), None) != taken:
        arguments = ("repro", "--single-item", "--no-run-cache", f"ingest@{dataset}")
        dvc.call(workspace, lock, *arguments, meanwhile=partial(import_module, "footfall.data.contracts"))
    return taken


def _accept(workspace: Workspace, dataset: str, lock: IO[str]) -> Version:
    outputs = workspace.dataset(dataset)
    _ingest(workspace, dataset, lock)
    findings = stages.validate(workspace, dataset)
    addresses: list[str] = []
    dvc.call(
        workspace,
        lock,
        *("commit", "--force", f"validate@{dataset}"),
        meanwhile=lambda: addresses.append(dvc.address(outputs / "content")),
    )
    told, taken = (json.loads((outputs / f"{name}.json").read_bytes()) for name in ("notes", "inventory"))
    if settled := {key: value for key, value in told["settled"].items() if taken["source"][key] is None}:
        with params.editing(workspace) as document:
            document["datasets"][dataset].update(settled)
        taken["source"].update(settled)
    manifest = kinds.manifest(outputs / "content")
    version = Version(
        dataset=dataset,
        address=addresses[0],
        added=datetime.now(UTC),
        inventory=short_hash(taken),
        implied=told["implied"],
        notes=told["notes"],
        findings=findings,
        **{key: manifest[key] for key in ("kind", "hash", "rows", "groups")},
    )
    stub = _pin(workspace, version, outputs / "content")
    with suppress(OSError):  # Where this snapshot exists, or links cannot be made, `snapshot` sees to it.
        shutil.copytree(outputs / "content", stub.with_suffix(""), copy_function=os.link)
    if shared := cluster.of(workspace):
        remote.push(workspace, shared, lock, dataset)
    write_text(workspace.versions(dataset) / "current.json", version.model_dump_json(indent=1))
    return version


def _pin(workspace: Workspace, version: Version, content: Path) -> Path:
    meta = version.model_dump(mode="json", include={"hash", "rows", "groups", "added"})
    meta["bytes"] = size_of(content)
    return _stub(workspace, version.dataset, version.address, meta)


def _stub(workspace: Workspace, dataset: str, address: str, meta: dict[str, Any]) -> Path:
    """It keeps a version safe from `dvc gc`, and `dvc push` sends it. JSON is YAML."""
    stub = workspace.versions(dataset) / f"{address}.dvc"
    if not stub.exists() or (meta and not YAML(typ="safe").load(stub).get("meta")):
        out = {"md5": f"{address}.dir", "hash": "md5", "path": address}
        write_text(stub, json.dumps({"outs": [out], "meta": meta}, indent=1))
    return stub


def share(workspace: Workspace, dataset: str) -> None:
    """See that the cluster has the versions from before there was one."""
    if shared := cluster.of(workspace):
        with locked(workspace.lock("data")) as lock:
            remote.push(workspace, shared, lock, dataset)


def forget(workspace: Workspace, dataset: str, address: str) -> None:
    """Remove a version's stub and snapshot."""
    if (version := current(workspace, dataset)) and version.address == address:
        (workspace.versions(dataset) / "current.json").unlink()
    shutil.rmtree(workspace.versions(dataset) / address, ignore_errors=True)
    (workspace.versions(dataset) / f"{address}.dvc").unlink()


def snapshot(workspace: Workspace, dataset: str, address: str) -> Path:
    """A version's read-only folder, checked against its address. Later ingests never touch it."""
    folder = workspace.versions(dataset) / address
    if dvc.address(folder) == address:
        return folder
    with locked(workspace.lock("data")) as lock:
        if dvc.address(folder) == address:
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        stub = f"data/versions/{dataset}/{address}.dvc"
        if (lost := dvc.evict_damaged(workspace, address)) and (shared := cluster.of(workspace)):
            _stub(workspace, dataset, address, {})
            remote.fetch(workspace, shared, lock, stub)
            lost = dvc.evict_damaged(workspace, address)
        if not lost:
            _stub(workspace, dataset, address, {})
            dvc.call(workspace, lock, "checkout", "--force", stub)
            return folder
        if (version := current(workspace, dataset)) and version.address == address:
            shutil.rmtree(workspace.dataset(dataset), ignore_errors=True)
            stale = version.model_copy(update={"inventory": ""})
            write_text(workspace.versions(dataset) / "current.json", stale.model_dump_json(indent=1))
    raise DataError(
        f"Version {address} of {dataset} was freed by `footfall gc`, or is damaged in DVC's cache. Restore it with "
        "`dvc pull`. The current version is also rebuilt from its sources when you run this again."
    )


@lru_cache(maxsize=1)
def load(workspace: Workspace, dataset: str, address: str) -> kinds.Data:
    return kinds.load(snapshot(workspace, dataset, address))

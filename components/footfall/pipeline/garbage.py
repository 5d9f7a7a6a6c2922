"""What a workspace no longer needs: the files of models that never reigned, the data that only those used, and
unfinished work. Every version's record, run and verdict stays."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ruamel.yaml import YAML

from footfall import params
from footfall.data import dvc, versions
from footfall.files import locked, size_of
from footfall.registry import artifacts, history
from footfall.registry.client import Registered, Registry
from footfall.workspace import Workspace

FREED = "freed"  # the tag of a version whose files are gone


@dataclass(frozen=True)
class Garbage:
    kind: str
    name: str
    bytes: int
    free: Callable[[], object]


def find(workspace: Workspace, registry: Registry | None, keep: int) -> list[Garbage]:
    """Beside champions, the `keep` newest versions of each model stay, and any with an alias or not yet judged."""
    found, needed = [], set()
    for name in registry.names() if registry else ():
        assert registry
        past = history.read(registry, name)
        protected = past.crowned() | registry.aliased(name)
        for age, entry in enumerate(registry.versions(name)):
            if not entry.provenance or FREED in entry.tags:
                continue
            if age < keep or entry.version in protected or not past.decision(entry.version):
                needed.add((entry.provenance.dataset, entry.provenance.address))
            else:
                size = sum(
                    size for _, size in artifacts.listing(registry, registry.location(name, entry.version))
                )
                found.append(
                    Garbage("model", f"{name} v{entry.version}", size, partial(_free_model, registry, entry))
                )
    return [*found, *_data(workspace, needed), *_unfinished(workspace)]


def free(workspace: Workspace, garbage: list[Garbage]) -> None:
    """Models go before their data, so that one that is left always has its own."""
    with locked(workspace.lock("data")):
        for item in garbage:
            item.free()


def _free_model(registry: Registry, entry: Registered) -> None:
    with history.deciding(registry, entry.name) as past:
        if entry.version not in past.crowned():
            artifacts.delete(registry, registry.location(entry.name, entry.version))
            version = {"name": entry.name, "version": str(entry.version)}
            registry.call("POST", "model-versions/set-tag", key=FREED, value="by footfall gc", **version)


def _data(workspace: Workspace, needed: set[tuple[str, str]]) -> Iterator[Garbage]:
    """Exactly these files go. `dvc gc` would also take the old revisions of whatever else a team keeps in DVC."""
    current = (versions.current(workspace, dataset) for dataset in params.load(workspace).datasets)
    needed = needed | {(version.dataset, version.address) for version in current if version}
    cached = dvc.cached_versions(workspace)
    spoken_for = {file for _, address in needed for file in cached.get(address, ())}
    pinned = {(stub.parent.name, stub.stem): stub for stub in sorted(workspace.versions("").glob("*/*.dvc"))}
    refused = set(cached) - {address for _, address in (*pinned, *needed)}
    for dataset, address in [
        *(key for key in pinned if key not in needed),
        *(("", address) for address in sorted(refused)),
    ]:
        own = cached.get(address, set()) - spoken_for  # Versions share files, and each counts once.
        spoken_for |= own
        told = YAML(typ="safe").load(pinned[dataset, address]).get("meta", {}) if dataset else {}
        name = f"{dataset or 'never accepted:'} {told.get('hash', address)}"
        size = sum(file.stat().st_size for file in own)
        yield Garbage("data", name, size, partial(_free_data, workspace, dataset, address, own))


def _free_data(workspace: Workspace, dataset: str, address: str, files: set[Path]) -> None:
    if dataset:
        versions.forget(workspace, dataset, address)
    for file in sorted(files, key=lambda file: file.suffix != ".dir"):  # DVC takes a listed folder for whole.
        file.unlink(missing_ok=True)


def _unfinished(workspace: Workspace) -> Iterator[Garbage]:
    """A nightly job's checkpoint stays, since tonight goes on from it."""
    tonight = {job.key() for job in params.load(workspace).nightly.jobs}
    for folder in sorted(workspace.state.glob("work/*")):
        if folder.name not in tonight:
            yield Garbage("checkpoint", folder.name, size_of(folder), partial(shutil.rmtree, folder))
    for folder in sorted(workspace.scratch.iterdir()):
        yield Garbage(
            "scratch", folder.name, size_of(folder), partial(shutil.rmtree, folder, ignore_errors=True)
        )

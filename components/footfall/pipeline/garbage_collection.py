"""What a workspace no longer needs: the files of models that were never champions, the data that only those
used, and unfinished work. Every version's record, run and verdict stays."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from footfall.config import params
from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.data.store import dvc_internals, ledger, versions
from footfall.data.store.retention import Holdings
from footfall.registry import history
from footfall.registry.client import ModelVersion, Registry
from footfall.system import calls
from footfall.system.errors import FootfallError
from footfall.system.files import size_of
from footfall.system.locks import locked
from footfall.system.records import Record

FREED = "freed"  # the tag of a version whose files are gone
SHOWN = 3  # versions of a dataset
DataKey = tuple[str, str]  # a dataset and an address


class Item(Record):
    kind: str
    name: str
    bytes: int


class Collection(Record):
    freed: bool
    bytes: int
    items: list[Item]


@dataclass(frozen=True)
class Garbage:
    kind: str
    name: str
    bytes: int
    free: Callable[[], object]


def find_garbage(
    workspace: Workspace, registry: Registry | None, keep: int, replaced: bool = False
) -> list[Garbage]:
    """Beside champions, the `keep` newest versions of each model stay, and any with an alias or not yet judged.

    The last copy of any data stays too, unless `replaced` gives up what no current version and no model needs.
    """
    models, entries = [], list[ModelVersion]()
    if registry:
        entries = registry.all_versions()
        for entry, folder in _unwanted(registry, entries, keep):
            size = sum(registry.artifacts.sizes(folder).values())
            free = partial(_free_model, registry, entry, folder)
            models.append(Garbage("model", f"{entry.name} v{entry.version}", size, free))
    going = {model.name for model in models}
    staying = [e for e in entries if FREED not in e.tags and f"{e.name} v{e.version}" not in going]
    return [
        *models,
        *_data(workspace, _data_of(staying), _data_of(entries), replaced),
        *_unfinished(workspace),
    ]


def free_garbage(workspace: Workspace, garbage: list[Garbage]) -> None:
    """Models go before their data, so that one that is left always has its own."""
    with locked(workspace.lock("data")):
        for item in garbage:
            item.free()


def _unwanted(registry: Registry, entries: list[ModelVersion], keep: int) -> list[tuple[ModelVersion, str]]:
    """With their folders. Versions can share files, even across models, and files stay while any version does."""
    models = {model.name: (model, history.read(registry, model.name)) for model in registry.models()}
    unwanted, wanted, newer = [], set[PurePosixPath](), Counter[str]()
    for entry in sorted(entries, key=lambda entry: (entry.name, -entry.version)):
        if not (folder := registry.location(entry)):
            continue
        model, past = models[entry.name]
        protected = entry.version in past.promoted() or entry.version in model.aliases.values()
        if not entry.is_original or protected or newer[entry.name] < keep or not past.decision(entry.version):
            wanted.add(PurePosixPath(folder))
        elif FREED not in entry.tags:
            unwanted.append((entry, folder))
        newer[entry.name] += entry.is_original
    above = {parent for folder in wanted for parent in folder.parents}
    return [
        (entry, folder)
        for entry, folder in unwanted
        if (path := PurePosixPath(folder)) not in above and wanted.isdisjoint([path, *path.parents])
    ]


def _free_model(registry: Registry, entry: ModelVersion, folder: str) -> None:
    with history.locked_history(registry, entry.name) as past:
        if entry.version in past.promoted():
            raise FootfallError(f"v{entry.version} of {entry.name} has just become champion. Run gc again.")
        registry.artifacts.delete(folder)
        version = {"name": entry.name, "version": str(entry.version)}
        registry.call("POST", "model-versions/set-tag", key=FREED, value="by footfall gc", **version)


def _data_of(entries: list[ModelVersion]) -> set[DataKey]:
    return {(entry.provenance.dataset, entry.provenance.address) for entry in entries if entry.provenance}


def _data(
    workspace: Workspace, needed: set[DataKey], trained_on: set[DataKey], replaced: bool
) -> Iterator[Garbage]:
    """Exactly these files go. `dvc gc` would also take the old revisions of whatever else a team keeps in DVC.

    Data that came with a git clone may belong to champions that this registry has never heard of, so it stays.
    """
    followed, shared = params.load(workspace).datasets, bool(backend_of(workspace).cluster)
    for dataset in sorted(folder.name for folder in workspace.versions("").glob("*") if folder.is_dir()):
        holdings, current = Holdings(workspace, dataset), versions.current(workspace, dataset)
        ours = versions.accepted_here(workspace, dataset) | (
            holdings.manifests.keys() - holdings.records.keys()
        )
        candidates = {
            address
            for address in holdings.manifests
            if (shared or address in ours or (dataset, address) in trained_on)
            and (dataset, address) not in needed
        }
        if dataset in followed or not replaced:
            candidates = candidates - {current.address} if current else set()
        going = list(candidates) if replaced else holdings.redundant(candidates)
        if going or holdings.unlisted():
            files = (dvc_internals.cached(workspace, md5) for md5 in holdings.doomed(going))
            size = sum(file.stat().st_size for file in files if file.exists())
            hashes = " ".join(holdings.manifests[address].hash for address in going[:SHOWN])
            name = f"{dataset} {hashes or 'parts that no version lists'}"
            more = f" and {len(going) - SHOWN:,} more" if len(going) > SHOWN else ""
            yield Garbage("data", name + more, size, partial(holdings.drop, going))


def _unfinished(workspace: Workspace) -> Iterator[Garbage]:
    """A nightly job's checkpoint stays, since tonight goes on from it."""
    tonight = {job.key() for job in params.load(workspace).nightly.jobs}
    for folder in sorted(workspace.state.glob("work/*")):
        if folder.name not in tonight:
            yield Garbage("checkpoint", folder.name, size_of(folder), partial(shutil.rmtree, folder))
    for folder in [*sorted(workspace.scratch.iterdir()), *workspace.state.glob("fetched")]:
        yield Garbage(
            "scratch", folder.name, size_of(folder), partial(shutil.rmtree, folder, ignore_errors=True)
        )


def collect(
    workspace: Workspace, registry: Registry | None, keep: int, yes: bool, replaced: bool
) -> Collection:
    with ExitStack() as held:
        try:
            held.enter_context(locked(workspace.lock("busy"), wait=False))
        except BlockingIOError:
            raise FootfallError("This workspace has work in progress. Try again when it has ended.") from None
        for file in workspace.versions("").glob(f"*/{ledger.unfinished(workspace, '').name}") if yes else ():
            calls.call("footfall.data.store.forgetting:finish", workspace, file.parent.name)
        garbage = find_garbage(workspace, registry, keep, replaced)
        if yes:
            free_garbage(workspace, garbage)
    items = [Item(kind=each.kind, name=each.name, bytes=each.bytes) for each in garbage]
    return Collection(freed=yes, bytes=sum(item.bytes for item in items), items=items)

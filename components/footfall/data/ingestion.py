"""From a dataset's sources to its next version.

Sources are read and validated in a scratch folder. Only good data, and only then its settings, reach params.yaml and
DVC. So whenever this is killed or fails, the dataset is as it was.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

from footfall import calls, cluster, params
from footfall.data import dvc, inventory, remote, stages, versions
from footfall.data.source import Source
from footfall.data.versions import Version
from footfall.errors import DataError
from footfall.files import locked, write_text
from footfall.records import short_hash
from footfall.workspace import Workspace

# Fresh pages from the kernel cost a third of reading a large table, so glibc is told to keep those that are freed.
REUSED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def fresh(workspace: Workspace, dataset: str) -> Version | None:
    """The last good version, if no source, setting or reader has changed since."""
    sources = inventory.take(workspace, params.load(workspace).source(dataset))
    version = versions.current(workspace, dataset)
    return version if version and version.inventory == short_hash(sources) else None


@contextmanager
def staging(workspace: Workspace, dataset: str) -> Iterator[Path]:
    """The sole right to change a dataset, and an empty folder for `ingest` and `validate`."""
    with workspace.busy(), locked(workspace.lock(f"dataset-{dataset}")):
        shutil.rmtree(folder := workspace.scratch / dataset, ignore_errors=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def ingest(workspace: Workspace, dataset: str, source: Source, folder: Path) -> None:
    """Read the sources into `folder`. Great Expectations takes as long to import, so it does so meanwhile."""
    stages.scan(workspace, source, folder)
    try:
        calls.call(
            "footfall.data.stages:ingest",
            *(workspace, source, folder),
            env=REUSED_MEMORY | dict(os.environ),
            meanwhile=partial(import_module, "footfall.data.contracts"),
        )
    except calls.ProcessDied as death:
        raise DataError(f"{dataset} could not be read. {death}") from None


def validate(workspace: Workspace, dataset: str, folder: Path, *, new_source: bool = False) -> Version:
    """Accept what was ingested as the current version, or raise BrokenContract."""
    stages.validate(dataset, folder)
    _save_source(workspace, dataset, folder, new_source)
    outputs = workspace.dataset(dataset)
    with locked(workspace.lock("data")) as lock:
        shutil.rmtree(outputs, ignore_errors=True)
        outputs.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder, outputs)
        version = versions.from_outputs(workspace, dataset, dvc.commit(workspace, lock, dataset))
        versions.accept(workspace, version)
        with suppress(OSError):  # Where this snapshot exists, or links cannot be made, `snapshot` sees to it.
            shutil.copytree(
                outputs / "content", workspace.versions(dataset) / version.address, copy_function=os.link
            )
        if shared := cluster.of(workspace):
            remote.push(workspace, shared, lock, dataset)
        versions.make_current(workspace, version)
    return version


def update(workspace: Workspace, dataset: str) -> Version:
    """The version of the sources as they are now."""
    with staging(workspace, dataset) as folder:
        if version := fresh(workspace, dataset):
            return version
        ingest(workspace, dataset, params.load(workspace).source(dataset), folder)
        return validate(workspace, dataset, folder)


def add(workspace: Workspace, dataset: str, source: Source) -> Version:
    """Make `source` the dataset's source, if its data is good. Otherwise nothing changes."""
    with staging(workspace, dataset) as folder:
        if source == params.load(workspace).datasets.get(dataset) and (version := fresh(workspace, dataset)):
            return version
        ingest(workspace, dataset, source, folder)
        return validate(workspace, dataset, folder, new_source=True)


def remove(workspace: Workspace, dataset: str) -> None:
    """Stop following a dataset, and drop its nightly jobs. Its versions stay."""
    params.load(workspace).source(dataset)
    with staging(workspace, dataset), locked(workspace.lock("data")):
        with params.editing(workspace) as document:
            document["datasets"].pop(dataset, None)
            jobs = document["nightly"]["jobs"]
            document["nightly"]["jobs"] = [job for job in jobs if job["dataset"] != dataset]
        shutil.rmtree(workspace.dataset(dataset), ignore_errors=True)


def share(workspace: Workspace, dataset: str) -> None:
    """See that the cluster has the versions from before there was one."""
    if shared := cluster.of(workspace):
        with locked(workspace.lock("data")) as lock:
            remote.push(workspace, shared, lock, dataset)


def _save_source(workspace: Workspace, dataset: str, folder: Path, new_source: bool) -> None:
    """Options that the reader chose by looking at the data are saved too, so that more data cannot change them."""
    notes, sources = (json.loads((folder / f"{name}.json").read_bytes()) for name in ("notes", "inventory"))
    settled = {key: value for key, value in notes["settled"].items() if sources["source"][key] is None}
    sources["source"].update(settled)
    write_text(folder / "inventory.json", json.dumps(sources))
    if new_source:
        with params.editing(workspace) as document:
            document["datasets"][dataset] = Source(**sources["source"]).model_dump(
                mode="json", exclude_defaults=True
            )
    elif settled:
        with params.editing(workspace) as document:
            document["datasets"].get(dataset, {}).update(settled)

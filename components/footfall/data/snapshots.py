"""A version's data, restored from DVC's cache or a cluster's bucket. Later ingests never touch a snapshot."""

import shutil
from functools import lru_cache
from pathlib import Path

from footfall import cluster
from footfall.data import dvc, kinds, remote, versions
from footfall.errors import DataError
from footfall.files import locked
from footfall.workspace import Workspace


def snapshot(workspace: Workspace, dataset: str, address: str) -> Path:
    """A version's read-only folder, checked against its address."""
    folder = workspace.versions(dataset) / address
    if dvc.address(folder) == address:
        return folder
    with locked(workspace.lock("data")) as lock:
        if dvc.address(folder) == address:
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        stub = f"data/versions/{dataset}/{address}.dvc"
        if (lost := dvc.evict_damaged(workspace, address)) and (shared := cluster.of(workspace)):
            versions.pin(workspace, dataset, address)
            remote.fetch(workspace, shared, lock, stub)
            lost = dvc.evict_damaged(workspace, address)
        if not lost:
            versions.pin(workspace, dataset, address)
            dvc.call(workspace, lock, "checkout", "--force", stub)
            return folder
        if (version := versions.current(workspace, dataset)) and version.address == address:
            shutil.rmtree(workspace.dataset(dataset), ignore_errors=True)
            versions.make_current(workspace, version.model_copy(update={"inventory": ""}))
    raise DataError(
        f"Version {address} of {dataset} was freed by `footfall gc`, or is damaged in DVC's cache. Restore it with "
        "`dvc pull`. The current version is also rebuilt from its sources when you run this again."
    )


@lru_cache(maxsize=1)
def load(workspace: Workspace, dataset: str, address: str) -> kinds.Data:
    return kinds.load(snapshot(workspace, dataset, address))

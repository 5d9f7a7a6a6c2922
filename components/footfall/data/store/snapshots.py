"""A version's data, restored from DVC's cache or a cluster's bucket. Later ingests never touch a snapshot."""

import shutil
from functools import lru_cache
from pathlib import Path

from footfall.config.workspace import Workspace
from footfall.data import kinds
from footfall.data.store import dvc, dvc_internals, inventory, remote, versions
from footfall.system.errors import DataError
from footfall.system.locks import locked


def snapshot(workspace: Workspace, dataset: str, address: str) -> Path:
    """A version's read-only folder, checked against its address."""
    folder = workspace.versions(dataset) / address
    if dvc_internals.address(folder) == address:
        return folder
    with locked(workspace.lock("data")) as lock:
        if dvc_internals.address(folder) == address:
            return folder
        shutil.rmtree(folder, ignore_errors=True)
        if dvc_internals.evict_damaged(workspace, address):
            remote.fetch(workspace, lock, dataset, address)
        if not dvc_internals.evict_damaged(workspace, address):
            stub = versions.pin(workspace, dataset, address).relative_to(workspace.root)
            dvc.call(workspace, lock, "checkout", "--force", str(stub))
            return folder
        if (version := versions.current(workspace, dataset)) and version.address == address:
            inventory.forget(workspace, dataset)
    raise DataError(
        f"Version {address} of {dataset} has not been pulled, was freed by `footfall gc`, or is damaged in DVC's "
        "cache. Get it with `dvc pull`. The current version is also rebuilt from its sources when you run this again."
    )


@lru_cache(maxsize=1)
def load(workspace: Workspace, dataset: str, address: str) -> kinds.Data:
    return kinds.load(snapshot(workspace, dataset, address))

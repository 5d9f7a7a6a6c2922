"""Sharing versions through a cluster's bucket, with DVC."""

import os
from typing import IO

from footfall.cluster import Cluster
from footfall.data import dvc
from footfall.files import write_text
from footfall.records import short_hash
from footfall.workspace import Workspace

NAME = "footfall"


def push(workspace: Workspace, shared: Cluster, lock: IO[str], dataset: str) -> None:
    """Send the dataset's versions, unless they have all been sent there."""
    stubs = sorted(
        str(stub.relative_to(workspace.root)) for stub in workspace.versions(dataset).glob("*.dvc")
    )
    marker = workspace.versions(dataset) / "pushed"
    sent = short_hash([shared.storage, shared.endpoint, stubs])
    if not marker.exists() or marker.read_text() != sent:
        _call(workspace, shared, lock, "push", *stubs)
        write_text(marker, sent)


def fetch(workspace: Workspace, shared: Cluster, lock: IO[str], stub: str) -> None:
    _call(workspace, shared, lock, "fetch", stub)


def _call(workspace: Workspace, shared: Cluster, lock: IO[str], *arguments: str) -> None:
    own, address = workspace.root / ".dvc/config.local", f"{shared.storage}/data"
    if not own.exists() or f"url = {address}\n" not in own.read_text():
        dvc.call(workspace, lock, "remote", "add", "--local", "--force", NAME, address)
    os.environ.update({"AWS_ENDPOINT_URL": shared.endpoint} if shared.endpoint else {})
    dvc.call(workspace, lock, *arguments, "--remote", NAME)

"""Sharing versions through a cluster's bucket, with DVC."""

from typing import IO

from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.data.store import dvc, versions
from footfall.system.buckets import Bucket
from footfall.system.files import write_text
from footfall.system.locks import locked
from footfall.system.records import short_hash

NAME = "footfall"


def push(workspace: Workspace, dataset: str, bucket: Bucket) -> None:
    """Send the dataset's versions, unless they have all been sent there."""
    with locked(workspace.lock("data")) as lock:
        stubs = sorted(
            str(stub.relative_to(workspace.root)) for stub in workspace.versions(dataset).glob("*.dvc")
        )
        marker, sent = (
            workspace.versions(dataset) / "pushed",
            short_hash([bucket.url, bucket.endpoint, stubs]),
        )
        if not marker.exists() or marker.read_bytes() != sent.encode():
            _call(workspace, bucket, lock, "push", *stubs)
            write_text(marker, sent)


def fetch(workspace: Workspace, lock: IO[str], dataset: str, address: str) -> None:
    """Bring a version into the cache, if there is a bucket to bring it from."""
    if bucket := backend_of(workspace).bucket:
        stub = versions.pin(workspace, dataset, address).relative_to(workspace.root)
        _call(workspace, bucket, lock, "fetch", str(stub))


def _call(workspace: Workspace, bucket: Bucket, lock: IO[str], *arguments: str) -> None:
    own, address = workspace.root / ".dvc/config.local", f"{bucket.url}/data"
    if not own.exists() or f"url = {address}\n" not in own.read_text():
        dvc.call(workspace, lock, "remote", "add", "--local", "--force", NAME, address)
    endpoint = {"AWS_ENDPOINT_URL": bucket.endpoint} if bucket.endpoint else {}
    dvc.call(workspace, lock, *arguments, "--remote", NAME, env=endpoint)

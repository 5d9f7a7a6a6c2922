"""Sharing versions through a cluster's bucket, which is a DVC remote."""

import json
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.data.store import dvc, dvc_internals
from footfall.system.files import digest_of, replacing, write_text
from footfall.system.locks import locked
from footfall.system.records import short_hash

NAME = "footfall"


def push(workspace: Workspace, dataset: str) -> None:
    """Send the dataset's versions, if there is a bucket and they have not all been sent there."""
    if not (bucket := backend_of(workspace).bucket):
        return
    with locked(workspace.lock("data")) as lock:
        stubs = sorted(
            [*workspace.dataset(dataset).glob("*.dvc"), *workspace.versions(dataset).glob("*.dvc")]
        )
        marker, sent = workspace.state / "pushed" / dataset, short_hash([bucket, *map(digest_of, stubs)])
        if marker.exists() and marker.read_bytes() == sent.encode():
            return
        own, address = workspace.root / ".dvc/config.local", f"{bucket.url}/data"
        if not own.exists() or f"url = {address}\n" not in own.read_text():
            dvc.call(workspace, lock, "remote", "add", "--local", "--force", NAME, address)
        targets = [str(stub.relative_to(workspace.root)) for stub in stubs]
        endpoint = {"AWS_ENDPOINT_URL": bucket.endpoint} if bucket.endpoint else {}
        dvc.call(workspace, lock, "push", *targets, "--remote", NAME, env=endpoint)
        write_text(marker, sent)


def fetch(workspace: Workspace, md5: str, file: Path) -> bool:
    """One object, so that a worker takes only the parts that it trains on. False if it is not there."""
    if bucket := backend_of(workspace).bucket:
        key = f"{bucket.url}/data/{dvc_internals.key(md5)}"
        with (
            bucket.open() as files,
            suppress(FileNotFoundError),
            files.open(key) as theirs,
            replacing(file) as ours,
        ):
            shutil.copyfileobj(theirs, ours, 2**22)
    return file.exists()


def delete(workspace: Workspace, md5s: Collection[str]) -> None:
    """DVC takes a folder whose listing is in a remote for whole, so the listings of these files go first."""
    if not md5s or not (bucket := backend_of(workspace).bucket):
        return
    with bucket.open() as files:
        listings = files.glob(f"{bucket.url}/data/{dvc_internals.key('??*.dir')}")
        texts = files.cat(listings) if listings else {}
        stale = [key for key, text in texts.items() if any(each["md5"] in md5s for each in json.loads(text))]
        for key in (*stale, *(f"{bucket.url}/data/{dvc_internals.key(md5)}" for md5 in md5s)):
            with suppress(FileNotFoundError):
                files.rm_file(key)

"""A job's folder of unfinished work. On a cluster its checkpoint is in the bucket too, for any worker to go on from."""

import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from footfall import cluster, storage
from footfall.files import replacing
from footfall.jobs import Job
from footfall.training.checkpoints import Progress
from footfall.training.loop import Watcher
from footfall.workspace import Workspace


def home(workspace: Workspace, job: Job) -> Path:
    return workspace.state / "work" / job.key()


@contextmanager
def resumable(workspace: Workspace, job: Job, attempt: str, watch: Watcher) -> Iterator[dict[str, Any]]:
    """`checkpoint` and `watch`, for `Trial.fit`. Only an attempt of the same name is resumed."""
    file = home(workspace, job) / attempt / "checkpoint.pt"
    for stale in set(home(workspace, job).glob("*")) - {file.parent}:
        shutil.rmtree(stale, ignore_errors=True)
    if not (shared := cluster.of(workspace)):
        yield {"checkpoint": file, "watch": watch}
        return
    address = f"{shared.storage}/checkpoints/{job.key()}/{attempt}.pt"
    with storage.bucket(shared) as bucket, ThreadPoolExecutor(1) as sender:
        with suppress(FileNotFoundError), replacing(file) as copy:
            copy.write(bucket.cat_file(address))
        sending: Future[Any] | None = None
        sent = _written(file)

        def share(progress: Progress, total: int) -> None:
            nonlocal sending, sent
            if _written(file) != sent and (not sending or sending.done()):
                if sending:
                    sending.result()
                sent, sending = _written(file), sender.submit(bucket.pipe_file, address, file.read_bytes())
            watch(progress, total)

        yield {"checkpoint": file, "watch": share}


def _written(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


def clear(workspace: Workspace, job: Job) -> None:
    shutil.rmtree(home(workspace, job), ignore_errors=True)
    if shared := cluster.of(workspace):
        with storage.bucket(shared) as bucket:
            for address in bucket.glob(f"{shared.storage}/checkpoints/{job.key()}/*.pt"):
                bucket.rm_file(address)

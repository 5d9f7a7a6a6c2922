"""A job's folder of unfinished work. On a cluster its checkpoint is in the bucket too, for any worker to go on from."""

import shutil
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.pipeline.jobs import Job
from footfall.system.files import replacing
from footfall.training.checkpoints import Progress
from footfall.training.loop import StepCallback


def home(workspace: Workspace, job: Job) -> Path:
    return workspace.state / "work" / job.key()


@contextmanager
def resumable(
    workspace: Workspace, job: Job, attempt: str, on_step: StepCallback
) -> Iterator[dict[str, Any]]:
    """`checkpoint` and `on_step`, for `Trainer.fit`. Only an attempt of the same name is resumed."""
    file = home(workspace, job) / attempt / "checkpoint.pt"
    for stale in set(home(workspace, job).glob("*")) - {file.parent}:
        shutil.rmtree(stale, ignore_errors=True)
    if not (shared := backend_of(workspace).bucket):
        yield {"checkpoint": file, "on_step": on_step}
        return
    address = f"{shared.url}/checkpoints/{job.key()}/{attempt}.pt"
    with shared.open() as bucket, ThreadPoolExecutor(1) as sender:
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
            on_step(progress, total)

        yield {"checkpoint": file, "on_step": share}


def _written(file: Path) -> int:
    return file.stat().st_mtime_ns if file.exists() else 0


def clear(workspace: Workspace, job: Job) -> None:
    if shared := backend_of(workspace).bucket:
        with shared.open() as bucket:
            for address in bucket.glob(f"{shared.url}/checkpoints/{job.key()}/*.pt"):
                bucket.rm_file(address)
    shutil.rmtree(home(workspace, job), ignore_errors=True)

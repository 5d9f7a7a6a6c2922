"""One job on several devices: `torchrun` starts a replica of the one loop on each.

The replicas meet through files and loopback, so that nothing listens to the network.
"""

import json
import logging
import math
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import distributed

from footfall import child_process, models, tasks
from footfall.data import kinds
from footfall.errors import FootfallError
from footfall.models import Config
from footfall.models._network import Network, build
from footfall.tasks import Task
from footfall.training import loop
from footfall.training.checkpoints import Progress

log = logging.getLogger(__name__)
MARK = b"footfall replica: "  # begins a line that is meant for the parent
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def fit(
    network: Network[Config, Task],
    data: kinds.Data,
    cards: list[int],
    *,
    checkpoint: Path | None = None,
    time_left: float = math.inf,
    last_step: int | None = None,
    watch: loop.Watcher = lambda progress, total: None,
) -> loop.Fit:
    """As `loop.fit`. `cards` has a GPU for each replica, or is empty."""
    config = network.config
    with TemporaryDirectory() as name:
        folder = Path(name)
        if not data.folder:
            data.save(folder / "data")
        torch.save(network.state_dict(), folder / "weights.pt")
        order: dict[str, Any] = {
            "model": config.name,
            "task": network.task.model_dump(mode="json"),
            "data": str(data.folder or folder / "data"),
            "checkpoint": str(checkpoint or folder / "checkpoint.pt"),
            "cards": cards,
            "limits": {"time_left": time_left, "last_step": last_step},
        }
        for accumulate in _doublings(max(config.accumulate, config.processes), config.batch_size):
            order["config"] = config.model_dump(mode="json") | {"accumulate": accumulate}
            if found := _launch(folder, order, config.processes, watch):
                network.load_state_dict(
                    torch.load(folder / "weights.pt", map_location="cpu", weights_only=True)
                )
                return found
            log.warning("A replica ran out of memory with batches in %d pieces.", accumulate)
    raise FootfallError(loop.TOO_LARGE)


def _doublings(first: int, last: int) -> list[int]:
    return [first, *(_doublings(2 * first, last) if first < last else [])]


def _launch(folder: Path, order: dict[str, Any], processes: int, watch: loop.Watcher) -> loop.Fit | None:
    """None if memory ran out."""
    (folder / "order.json").write_text(json.dumps(order))
    for meeting in folder.glob("meeting-*"):
        meeting.unlink()
    environment = os.environ | {
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // processes)),
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
        "GLOO_SOCKET_IFNAME": LOOPBACK,
        "NCCL_SOCKET_IFNAME": LOOPBACK,
    }
    arguments = [
        *(f"--nproc-per-node={processes}", "--local-addr=127.0.0.1", f"--log-dir={folder / 'logs'}"),
        *(
            "--rdzv-backend=c10d",
            "--rdzv-conf=store_type=file",
            f"--rdzv-endpoint={folder / 'meeting-agent'}",
        ),
        *("--module", __name__, str(folder)),
    ]
    child = child_process.start(
        "torch.distributed.run", *arguments, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert child.stdout
    with child.stdout as lines:
        try:
            others = []
            for line in lines:
                match json.loads(line.partition(MARK)[2] or "null"):
                    case {"progress": progress, "total": total}:
                        watch(Progress(**progress), total)
                    case {"fit": found}:
                        return loop.Fit(**found)
                    case {"error": message}:
                        raise FootfallError(message)
                    case {"out_of_memory": True}:
                        return None
                    case _:
                        others.append(line.decode(errors="replace"))
        finally:
            child_process.stop(child)
    raise FootfallError(f"A replica stopped. torchrun said:\n{''.join(others[:60])}")


def _tell(**message: object) -> None:
    sys.stdout.buffer.write(MARK + json.dumps(message).encode() + b"\n")
    sys.stdout.flush()


def _replica(folder: Path) -> None:
    order, rank = json.loads((folder / "order.json").read_bytes()), int(os.environ["RANK"])
    config = models.find(order["model"])(**order["config"])
    if order["cards"]:
        torch.cuda.set_device(order["cards"][rank])
    backend = "cpu:gloo,cuda:nccl" if order["cards"] else "gloo"
    distributed.init_process_group(
        backend, f"file://{folder}/meeting-replicas", rank=rank, world_size=config.processes
    )
    data, task = kinds.load(Path(order["data"])), tasks.find(config.task)(**order["task"])
    network, told = build(config, task), (0, 0)
    network.load_state_dict(torch.load(folder / "weights.pt", map_location="cpu", weights_only=True))

    def watch(progress: Progress, total: int) -> None:
        nonlocal told
        if rank == 0 and told != (told := (int(progress.seconds), len(progress.curves))):
            _tell(
                progress={key: getattr(progress, key) for key in ("step", "seconds", "curves")}, total=total
            )

    train, validation = (tasks.examples_of(task, data, split) for split in ("train", "validation"))
    found = loop.fit(
        network, train, validation, checkpoint=Path(order["checkpoint"]), watch=watch, **order["limits"]
    )
    distributed.barrier()
    if rank == 0:
        torch.save(network.state_dict(), folder / "weights.pt")
        _tell(fit=asdict(found))


if __name__ == "__main__":
    child_process.die_with_parent()
    try:
        _replica(Path(sys.argv[1]))
    except torch.OutOfMemoryError:
        _tell(out_of_memory=True)
    except FootfallError as error:
        _tell(error=str(error))

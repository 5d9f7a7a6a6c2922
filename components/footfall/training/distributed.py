"""One job on several devices: a process for each runs the one loop, under DistributedDataParallel.

The processes meet through a file and loopback, so that nothing listens to the network.
"""

import os
import sys
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import distributed

from footfall.data.kinds import Data
from footfall.models.base import Config, find_model
from footfall.models.network import Network, build
from footfall.system import calls
from footfall.tasks.base import Task, Tensors, examples_of, find_task
from footfall.training import loop
from footfall.training.checkpoints import Progress
from footfall.training.draws import Draws, redraw

LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


def fit(
    network: Network[Config, Task],
    data: Data,
    draws: Draws | None,
    gpus: list[int],
    *,
    on_step: loop.StepCallback | None = None,
    **options: Any,
) -> loop.Fit:
    """As `loop.fit`. `gpus` has one for each process, or is empty."""
    config = network.config
    env = os.environ | {
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // config.processes)),
        "GLOO_SOCKET_IFNAME": LOOPBACK,
        "NCCL_SOCKET_IFNAME": LOOPBACK,
    }
    with TemporaryDirectory() as folder:
        model = config.name, config.model_dump(), network.task.model_dump(), network.cpu().state_dict()
        ranks = [
            (rank, gpus, f"file://{folder}/meeting", *model, data, draws, options)
            for rank in range(config.processes)
        ]
        results = dict(calls.call_each(f"{__name__}:fit_rank", ranks, len(ranks), env, on_step))
    result: loop.Fit = results[0][0]
    network.load_state_dict(results[0][1])
    return result


def fit_rank(
    rank: int,
    gpus: list[int],
    meeting: str,
    model: str,
    settings: dict[str, Any],
    task_fields: dict[str, Any],
    weights: Tensors,
    data: Data,
    draws: Draws | None,
    options: dict[str, Any],
) -> tuple[loop.Fit, Tensors]:
    config = find_model(model)(**settings)
    if gpus:
        torch.cuda.set_device(gpus[rank])
    backend = "cpu:gloo,cuda:nccl" if gpus else "gloo"
    distributed.init_process_group(backend, meeting, rank=rank, world_size=config.processes)
    task = find_task(config.task)(**task_fields)
    (network := build(config, task)).load_state_dict(weights)

    def on_step(progress: Progress, total: int) -> None:
        if rank == 0:
            calls.report(Progress(progress.step, progress.seconds, curves=progress.curves), total)

    train, validation = (examples_of(task, data, split) for split in ("train", "validation"))
    result = loop.fit(network, train, validation, redraw=redraw(network, draws), on_step=on_step, **options)
    distributed.barrier()
    return result, network.cpu().state_dict()

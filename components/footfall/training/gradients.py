"""The gradients of one batch, which may be cut into pieces and shared among processes.

A piece's random numbers follow from its number, and it counts by its size. So it makes no difference which process
takes it. Nothing here waits for the device, so the next batch is made while this one runs.
"""

import time
from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from footfall.models.base import Config
from footfall.models.network import Network, to_device
from footfall.system.errors import UsageError
from footfall.tasks.base import Examples, Task, Tensors
from footfall.training.capture import Captured
from footfall.training.evaluation import seeded


class Objective(nn.Module):
    """DistributedDataParallel hooks into `forward`."""

    def __init__(self, network: Network[Config, Task]) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensors, targets: Tensors, progress: float) -> Tensor:
        return self.network.loss(inputs, targets, progress)


class Gradients:
    def __init__(self, network: Network[Config, Task], device: torch.device, pieces: int = 1) -> None:
        self.pieces = pieces
        self.network, self.device, self.rank, self.processes = network, device, 0, 1
        self.loading_seconds = 0.0
        self.objective: nn.Module = Objective(network)
        if distributed.is_initialized():
            self.rank, self.processes = distributed.get_rank(), distributed.get_world_size()
            self.objective = DistributedDataParallel(
                self.objective, broadcast_buffers=False, find_unused_parameters=True
            )
        self.captured = self.capture() if network.config.capture else None

    def capture(self) -> Captured:
        if self.device.type != "cuda":
            raise UsageError("capture=true needs a GPU.")
        return Captured(self.network, self.device)

    def staged(self, examples: Examples, indices: np.ndarray) -> tuple[Tensors, Tensors]:
        began = time.monotonic()
        batch = examples.batch(indices)
        self.loading_seconds += time.monotonic() - began
        inputs, targets = self.network.augment(*batch)
        if self.captured or self.device.type != "cpu":
            inputs, targets = self.network.task.padded(inputs, targets)
        return to_device(inputs, self.device), to_device(targets, self.device)

    def of(self, examples: Examples, indices: np.ndarray, step: int, progress: float) -> Tensor:
        """Leave the gradients on the weights, and return the loss."""
        parts = np.array_split(indices, self.pieces + -self.pieces % self.processes)
        own, losses = range(self.rank, len(parts), self.processes), []
        self.network.train().zero_grad()
        for number in own:
            share, last = self.processes * len(parts[number]) / len(indices), number == own[-1]
            quietly = nullcontext if last else getattr(self.objective, "no_sync", nullcontext)
            with seeded(self.device, self.network.config.seed, step, number), quietly():
                batch = self.staged(examples, parts[number] if share else indices[:1])
                if self.captured:
                    losses.append(self.captured.backward(*batch, progress, share))
                else:
                    (loss := self.objective(*batch, progress) * share).backward()
                    losses.append(loss.detach())
        total = torch.stack(losses).sum() / self.processes
        if self.processes > 1:
            distributed.all_reduce(total)
        return total


def broadcast(value: float) -> float:
    """The first process's value, so that all stop together."""
    if not distributed.is_initialized():
        return value
    distributed.broadcast(shared := torch.tensor(value, dtype=torch.float64), 0)
    return shared.item()

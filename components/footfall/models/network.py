"""What the training loop asks of every model."""

from abc import ABC, abstractmethod
from importlib import import_module
from importlib.util import find_spec
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from footfall.models.base import Config
from footfall.system.errors import UsageError
from footfall.tasks.base import Examples, Task, Tensors

C = TypeVar("C", bound=Config, covariant=True)
T = TypeVar("T", bound=Task, covariant=True)
Share = float | Tensor  # A captured step has it as a tensor, since it would keep a number for good.


class Network(nn.Module, ABC, Generic[C, T]):
    def __init__(self, config: C, task: T) -> None:
        super().__init__()
        self.config, self.task = config, task

    def fit_normalization(self, examples: Examples) -> None:
        """Fill normalisation buffers from the training examples, once, before the first step."""

    def augment(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        """A training batch, changed at random on the CPU. What changes a shape belongs here, and not in `loss`."""
        return inputs, targets

    @abstractmethod
    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        """A scalar. `progress` runs from 0 to 1 over training."""

    @abstractmethod
    def predict(self, inputs: Tensors) -> Tensors:
        """The outputs that the task describes. Only those whose name begins with `sample` may be random."""

    def infer(self, inputs: Tensors) -> Tensors:
        """`predict` as a task calls it: from and to the CPU, without gradients."""
        device = next(self.parameters()).device
        with torch.no_grad():
            return to_device(self.eval().predict(to_device(inputs, device)), torch.device("cpu"))


def to_device(tensors: Tensors, device: torch.device) -> Tensors:
    if device.type == "cuda":  # From pinned memory, a copy does not hold up the host.
        return {
            name: t.contiguous().pin_memory().to(device, non_blocking=True) for name, t in tensors.items()
        }
    return {name: tensor.to(device) for name, tensor in tensors.items()}


def same_shapes(a: Tensors, b: Tensors) -> bool:
    return a.keys() == b.keys() and all(a[name].shape == b[name].shape for name in a)


def build(config: Config, task: Task) -> Network[Config, Task]:
    """A model with fresh weights, drawn from the config's seed."""
    module, name = config.network_module(), config.network.rpartition(":")[2]
    if not find_spec(module) or not (network := getattr(import_module(module), name, None)):
        raise UsageError(
            f"The network of {config.name} is given as {config.network!r}, which does not exist."
        )
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(config.seed)
        built: Network[Config, Task] = network(config, task)
    return built

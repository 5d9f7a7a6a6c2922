"""A step's forward and backward pass as a CUDA graph: one launch in place of thousands."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from footfall.models.base import Config
from footfall.models.network import Network
from footfall.tasks.base import Task, Tensors
from footfall.training.evaluation import seeded

MAX_SHAPES = 32  # A batch of any further shape runs eagerly.
Pass = Callable[[], Sequence[Tensor | None]]


class Captured:
    """One graph for each shape of batch. A replay draws from the generator as it is then, so chance still varies."""

    def __init__(self, network: Network[Config, Task], device: torch.device) -> None:
        self.network, self.device = network, device
        self.pool: Any = None  # The graphs share their memory.
        self.weights = [weight for weight in network.parameters() if weight.requires_grad]
        self.progress = torch.zeros((), device=device)
        self.graphs: dict[object, tuple[list[Tensor], Pass]] = {}

    def backward(self, inputs: Tensors, targets: Tensors, progress: float, share: float) -> Tensor:
        """Add `share` of this batch's gradients to the weights' own, and return that share of its loss."""
        self.progress.fill_(progress)
        given = [*inputs.values(), *targets.values()]
        shape = tuple(tensor.shape for tensor in given)

        def both_passes() -> Sequence[Tensor | None]:
            loss = self.network.loss(inputs, targets, self.progress)
            return loss.detach(), *torch.autograd.grad(loss, self.weights, allow_unused=True)

        if shape not in self.graphs and len(self.graphs) < MAX_SHAPES:
            with seeded(self.device, 0):  # Recording must not use up this step's random numbers.
                self.graphs[shape] = given, self.record(both_passes)  # It reads these tensors.
        slots, replay = self.graphs.get(shape, (given, both_passes))
        for slot, tensor in zip(slots, given, strict=True):
            slot.copy_(tensor)
        loss, *gradients = replay()
        used = {weight: g for weight, g in zip(self.weights, gradients, strict=True) if g is not None}
        for weight, gradient in used.items():
            own = gradient * share  # a copy, which the next replay cannot overwrite
            weight.grad = own.contiguous() if weight.grad is None else weight.grad.add_(own)
        assert loss is not None
        return loss * share

    def record(self, both_passes: Pass) -> Pass:
        side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):  # Libraries make their plans and workspaces on first use.
            for _ in range(2):
                both_passes()
        torch.cuda.current_stream().wait_stream(side)
        with torch.cuda.graph(graph, pool=self.pool, capture_error_mode="thread_local"):
            outputs = both_passes()
        self.pool = graph.pool()

        def replay() -> Sequence[Tensor | None]:
            graph.replay()
            return outputs

        return replay

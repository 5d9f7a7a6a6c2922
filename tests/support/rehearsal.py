"""What a GPU would do, as far as a CPU can show it."""

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from footfall.training.capture import Captured


class Traced(Captured):
    """Like a CUDA graph, a trace repeats the operators that it saw, on the same tensors, and runs no Python."""

    def record(self, both_passes):
        return torch.no_grad()(make_fx(both_passes)())


def traced(gradients):
    """In place of `Gradients.capture`."""
    return Traced(gradients.network, gradients.device)


class OnDevice(TorchDispatchMode):
    """Refuses any tensor from the host. The meta device itself refuses whatever would read a value back."""

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        given = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta or tensor.dim() == 0 for tensor in given), operator
        assert operator != torch.ops.aten.lift_fresh.default or given[0].dim() == 0
        return operator(*arguments, **(options or {}))

"""The paper's graph network.

    node to edge    e_ij = f_e([v_i, v_j])
    edge to node    o_i = f_v([v_i, sum over j of e_ij])

f_e has two layers. The first is linear in v_i and v_j apart, so it is computed once a node. The second is linear,
so it is applied after the sum. Only an addition and a ReLU are left to do for each edge.
"""

from typing import Any

import torch
from torch import Tensor, nn

CACHED = 2**17  # numbers; this many fit in a core's cache


def neighbourhoods(position: Tensor, present: Tensor, ball: Tensor, reach: Tensor, count: int) -> Tensor:
    """The weight of j in each of i's sums, [..., i, count, j], from position [..., agents, 2].

    The first sum is over everyone, the second over those nearby and the third over the ball.
    Each is a mean, so that the number of agents may vary.
    """
    x, y = position.unbind(-1)
    squared = (x[..., None] - x[..., None, :]).square() + (y[..., None] - y[..., None, :]).square()
    others = present[..., None, :] * (1 - torch.eye(present.shape[-1], device=present.device))
    weights = torch.stack(
        [others, others / (1 + squared / reach**2).square(), others * ball[..., None, :]][:count], -2
    )
    return weights / (weights.sum(-1, keepdim=True) + 0.1)


class EdgeSum(torch.autograd.Function):
    """weights @ ReLU(own_i + other_j), a few graphs at a time so that their edges never leave the cache."""

    @staticmethod
    def pieces(*tensors: Tensor) -> Any:
        graphs, agents, features = tensors[0].shape
        size = max(1, CACHED // (agents**2 * features)) if tensors[0].is_cpu else graphs
        return zip(*(tensor.split(size) for tensor in tensors), strict=True)

    @staticmethod
    def forward(context: Any, own: Tensor, other: Tensor, weights: Tensor) -> Tensor:
        context.save_for_backward(own, other, weights)
        return torch.cat(
            [w @ (i[:, :, None] + j[:, None]).relu_() for i, j, w in EdgeSum.pieces(own, other, weights)]
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        to_own, to_other = [], []
        for i, j, w, g in EdgeSum.pieces(*context.saved_tensors, gradient):
            spread = w.mT * g if w.shape[2] == 1 else w.mT @ g
            on_edges = torch.ops.aten.threshold_backward(spread, i[:, :, None] + j[:, None], 0)
            to_own.append(on_edges.sum(2))
            to_other.append(on_edges.sum(1))
        return torch.cat(to_own), torch.cat(to_other), None


class GraphNetwork(nn.Module):
    def __init__(self, inputs: int, edge: int, hidden: int, outputs: int, sums: int) -> None:
        super().__init__()
        self.sums = sums
        self.own = nn.Linear(inputs, edge)  # f_e's first layer, in two halves,
        self.other = nn.Linear(inputs, edge, bias=False)
        self.message = nn.Linear(edge, edge, bias=False)  # and its second
        self.node = nn.Sequential(  # f_v
            nn.Linear(inputs + sums * edge, hidden),
            nn.ReLU(inplace=True),
            nn.Linear(hidden, outputs),
        )

    def forward(self, nodes: Tensor, weights: Tensor | None) -> Tensor:
        """nodes [..., agents, inputs]. Without weights the graph is diagonal: each node has only its own edge."""
        own, other = self.own(nodes), self.other(nodes)
        if weights is None:
            summed = (own + other).relu()[..., None, :].expand(*own.shape[:-1], self.sums, -1)
        else:
            edge_sum: Any = EdgeSum.apply
            summed = edge_sum(own.flatten(0, -3), other.flatten(0, -3), weights.flatten(0, -4))
            summed = summed.unflatten(0, nodes.shape[:-2])
        output: Tensor = self.node(torch.cat([nodes, self.message(summed).flatten(-2)], -1))
        return output

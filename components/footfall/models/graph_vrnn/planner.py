"""Not in the paper: one look ahead over the whole horizon.

A model that is trained a step at a time drifts over forty. The plan is the path with the least expected error,
and each step of a sample sees where the plan leads.
"""

import torch
from torch import Tensor, nn

from footfall.models.graph_vrnn.graph_network import GraphNetwork

ROUNDS = 3


class Planner(nn.Module):
    def __init__(self, features: int, width: int, horizon: int, sums: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Linear(width, width))
        self.rounds = nn.ModuleList(
            GraphNetwork(width, width // 2, width, width, sums) for _ in range(ROUNDS)
        )
        self.norm = nn.LayerNorm(width, elementwise_affine=False)
        self.velocities = nn.Linear(width, 2 * horizon)
        nn.init.zeros_(self.velocities.weight)
        nn.init.zeros_(self.velocities.bias)
        self.coasting: Tensor
        self.register_buffer(
            "coasting", 0.9 ** torch.arange(1, horizon + 1)[:, None, None, None], persistent=False
        )

    def forward(self, features: Tensor, weights: Tensor | None, velocity: Tensor) -> Tensor:
        """Displacements [horizon, scenes, agents, 2], in the unit of `velocity` [scenes, agents, 2]."""
        nodes = self.embed(features)
        for exchange in self.rounds:
            nodes = nodes + exchange(self.norm(nodes), weights)
        departures: Tensor = self.velocities(self.norm(nodes)).unflatten(-1, (-1, 2)).movedim(2, 0)
        return (0.3 * departures + self.coasting * velocity).cumsum(0)

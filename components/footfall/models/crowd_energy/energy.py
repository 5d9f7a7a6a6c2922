"""The energy map, M = f_SL f_MP f_SG, kept as E = -log M on the floor's walkable cells.

    f_SL = exp(-theta_1 / d_1)                          d_1: squared distance to the nearest obstacle
    f_MP = exp(-sum_i theta_2 / d_2)                    d_2 = (|x - x_t| + |x - x_t+1|)^2 - |x_t - x_t+1|^2
    f_SG = exp(-sum_g theta_3 / (d_3 + theta_4 d_4))    d_3: squared distance to the group; d_4: its sparsity

x_t+1 is carried on from the last step, so the map knows nothing of the future. Distances are metres.
"""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from footfall.models.crowd_energy.config import CrowdEnergyConfig
from footfall.tasks.base import Tensors
from footfall.tasks.route.floor import BODY, Floor

LEAST = 0.25  # square metres added to each distance, which would otherwise reach zero
GAIN = 8.0  # These parameters have far to go, under a learning rate that suits a network.


class EnergyMap(nn.Module):
    cells: Tensor  # [cells, 2], metres
    index: Tensor  # [rows, columns]: the nearest walkable cell
    walkable: Tensor
    clearance: Tensor  # d_1
    switches: Tensor

    def __init__(self, config: CrowdEnergyConfig, floor: Floor) -> None:
        super().__init__()
        self.cell, walkable = floor.cell, floor.walkable
        nearest = ndimage.distance_transform_edt(~walkable, return_distances=False, return_indices=True)
        clearance = ndimage.distance_transform_edt(np.pad(walkable, 1))[1:-1, 1:-1][walkable] * floor.cell
        for name, value in {
            "cells": torch.tensor(np.argwhere(walkable)[:, ::-1] * floor.cell, dtype=torch.float32),
            "index": torch.tensor((walkable.cumsum() - 1).reshape(floor.shape)[tuple(nearest)]),
            "walkable": torch.tensor(walkable),
            "clearance": torch.tensor(clearance**2, dtype=torch.float32),
            "switches": torch.tensor([1.0, 1.0, config.groups, config.sparsity]),
        }.items():
            self.register_buffer(name, value, persistent=False)
        self.log_theta = nn.Parameter(torch.full((4,), -1 / GAIN))
        self.layout = nn.Parameter(torch.zeros(1, 1, *floor.shape)) if config.layout else None

    @property
    def theta(self) -> Tensor:
        return (GAIN * self.log_theta).exp() * self.switches

    def static(self) -> Tensor:
        energy = self.theta[0] / (self.clearance + LEAST)
        if self.layout is None:
            return energy
        smooth = nn.functional.avg_pool2d(nn.functional.avg_pool2d(self.layout, 3, 1, 1), 3, 1, 1)
        return energy + GAIN * smooth[0, 0][self.walkable]

    def terms(self, crowd: Tensors, frame: int) -> tuple[Tensor, Tensor, Tensor]:
        """Of one frame: who moves [people], each one's 1 / d_2 [movers, cells], and the groups' energy [cells]."""
        people, group = crowd["people"][frame], crowd["group"][frame]
        moving, standing = crowd["present"][frame] & (group < 0), group >= 0
        step = crowd["step"][frame, moving]
        both = torch.cdist(people[moving], self.cells).add_(torch.cdist(people[moving] + step, self.cells))
        nearness = both.square_().add_(LEAST - step.square().sum(1, keepdim=True)).reciprocal_()

        _, member_of = group[standing].unique(return_inverse=True)
        to_member = torch.cdist(people[standing], self.cells)
        count = int(member_of.max()) + 1 if len(member_of) else 0
        to_group = to_member.new_empty(count, len(self.cells))
        to_group.scatter_reduce_(
            0, member_of[:, None].expand_as(to_member), to_member, "amin", include_self=False
        )
        sparsity = to_member.new_empty(count).scatter_(0, member_of, crowd["sparsity"][frame, standing])
        d3 = to_group.sub_(BODY).relu_().square_().add_(LEAST)
        return moving, nearness, self.theta[2] * (d3 + self.theta[3] * sparsity[:, None]).reciprocal().sum(0)

    def forward(self, crowd: Tensors) -> Tensor:
        """E [frames, rows, columns]. Obstacles take the value of the nearest walkable cell."""
        static, energies = self.static(), []
        for frame in range(len(crowd["people"])):
            _, nearness, groups = self.terms(crowd, frame)
            energies.append(static + self.theta[1] * nearness.sum(0) + groups)
        return torch.stack(energies)[:, self.index]

    def nll(self, crowd: Tensors, counted: Tensor) -> Tensor:
        """The mean of -log (M(x) / Z) over the `counted` walkers. Z is that of their frame, without themselves."""
        static, total = self.static(), self.log_theta.sum() * 0
        limit = torch.tensor(self.index.shape[::-1], device=counted.device) - 1
        for frame in range(len(counted)):
            moving, nearness, groups = self.terms(crowd, frame)
            others = nearness.sum(0) - nearness[counted[frame, moving]]
            column, row = (
                (crowd["people"][frame, moving & counted[frame]] / self.cell)
                .round()
                .long()
                .relu()
                .minimum(limit)
                .T
            )
            logits = torch.addcmul(-static - groups, others, -self.theta[1])
            total = total + nn.functional.cross_entropy(logits, self.index[row, column], reduction="sum")
        return total / counted.sum().clamp(min=1)

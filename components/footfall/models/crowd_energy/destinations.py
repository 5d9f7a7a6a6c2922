"""Not in the paper: exits ranked by a small network, from the entrance and the progress towards each."""

import numpy as np
import torch
from torch import Tensor, nn

from footfall.models.crowd_energy.fast_marching import march, nearest_cell
from footfall.models.crowd_energy.routes import Terrain
from footfall.tasks.base import Tensors
from footfall.tasks.route.examples import RECENT
from footfall.tasks.route.floor import Floor

MARKS = (0, 8, 16, 24)  # points of the part, besides the recent ones
WIDTH = 256


class Destinations(nn.Module):
    to_go: Tensor  # [1, exits, rows, columns]: the cost of reaching each exit round the obstacles, metres
    size: Tensor

    def __init__(self, floor: Floor) -> None:
        super().__init__()
        slowness = Terrain(np.zeros(floor.shape), floor.walkable).slowness()
        sources = (
            [nearest_cell(slowness, at) for at in outline] for outline in floor.outlines() / floor.cell
        )
        to_go = np.array([march(slowness, cells) for cells in sources]) * floor.cell
        self.register_buffer("to_go", torch.tensor(to_go, dtype=torch.float32)[None], persistent=False)
        self.register_buffer("size", (torch.tensor(floor.shape[::-1]) - 1) * floor.cell, persistent=False)
        points, exits = len(MARKS) + RECENT, len(floor.exits)
        features = 2 * points + 2 * (points - 1) + exits * (points + 3) + 2
        self.network = nn.Sequential(
            *(nn.Linear(features, WIDTH), nn.LayerNorm(WIDTH), nn.GELU(), nn.Dropout(0.1)),
            *(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Dropout(0.1), nn.Linear(WIDTH, exits)),
        )

    def forward(self, walks: Tensors) -> Tensor:
        points = torch.cat([walks["part"][:, MARKS], walks["recent"].flip(1)], 1)  # from the start until now
        where = 2 * points / self.size - 1
        to_go = nn.functional.grid_sample(self.to_go, where[None], padding_mode="border", align_corners=True)
        to_go = to_go[0].permute(1, 2, 0)  # [walks, points, exits]
        moved = points[:, -1:] - points[:, :-1]
        far = moved.norm(dim=2, keepdim=True) + 0.3
        progress = (to_go[:, :-1] - to_go[:, -1:]) / far  # near 1 for the exits that they are heading for
        entrance, left = (-to_go[:, 0]).softmax(1), to_go[:, -1] + 1
        share = ((to_go[:, 0] + 1) / left).log()
        parts = [
            2 * where,
            moved / far,
            progress.clamp(-2, 2),
            2 * entrance,
            left.log() - 2,
            share,
            (left / far[:, 0]).log(),
            walks["elapsed"].log1p() - 2,
        ]
        scores: Tensor = self.network(torch.cat([part.flatten(1) for part in parts], 1))
        return scores

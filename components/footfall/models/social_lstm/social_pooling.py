"""The social tensor and its embedding, computed over a list of neighbours.

    H_i(m, n, :) = sum over j of 1_mn[x_j - x_i, y_j - y_i] h_j        (the paper's equation 1)
    a_i = ReLU(W_a H_i)                                                (equation 2)

W_a H_i is a sum over neighbours of W_a(m, n) h_j, so the mostly empty H is never built. On an accelerator,
where a search would hold up every step, all pairs of a padded scene are tried and H is built after all.
Points in the plane are complex numbers here, so that turning one is a product.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.spatial import cKDTree
from torch import Tensor, nn


class Edges(NamedTuple):
    """Neighbour `other` lies in `cell` of the grid around `own`. Sorted by cell."""

    own: Tensor
    other: Tensor
    cell: Tensor
    slot: Tensor  # its place in a [cells, width] layout
    width: int


class Pairs(NamedTuple):
    """All pairs of each scene, of which those `inside` the grid are neighbours."""

    own: Tensor
    other: Tensor
    cell: Tensor
    inside: Tensor


class SocialPooling(nn.Module):
    def __init__(self, features: int, embedding: int, grid: int, side: float) -> None:
        super().__init__()
        self.grid, self.side = grid, side
        self.weight = nn.Parameter(torch.randn(grid * grid, features, embedding) / math.sqrt(4 * features))
        self.bias = nn.Parameter(torch.zeros(embedding))

    def place(self, offset: Any) -> tuple[Any, Any]:
        """The cell of each offset, an array or a tensor in the grid's own axes, and whether the grid has it."""
        floor, offset = torch.floor if torch.is_tensor(offset) else np.floor, offset * (self.grid / self.side)
        m, n = floor(offset.real + self.grid / 2), floor(offset.imag + self.grid / 2)
        return m * self.grid + n, (m >= 0) & (n >= 0) & (m < self.grid) & (n < self.grid)

    def pairs(self, position: Tensor, heading: Tensor, seats: Tensor, seen: Tensor) -> Pairs:
        own, other = (each.flatten() for each in torch.broadcast_tensors(seats[:, :, None], seats[:, None]))
        cell, inside = self.place((position[other] - position[own]).detach() * heading[own].conj())
        inside = inside & seen[own] & seen[other] & (own != other)
        return Pairs(own, other, torch.where(inside, cell, 0).long(), inside)

    def edges(self, position: Tensor, heading: Tensor, scene: Tensor, seen: Tensor) -> Edges:
        """position [agents], complex metres; heading [agents], complex of length 1, along each grid's x axis."""
        at, turn = position.detach().cpu().numpy(), heading.cpu().numpy().conj()
        visible = np.flatnonzero(seen.cpu().numpy() & np.isfinite(at))
        # Scenes are stacked further apart than any grid reaches, so that one search serves the batch.
        points = np.stack([at.real, at.imag, scene.cpu().numpy() * self.side], axis=1)[visible]
        tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
        pairs = visible[tree.query_pairs(self.side * 0.7072, output_type="ndarray")]
        own, other = pairs.T.ravel(), pairs.T[::-1].ravel()
        cell, inside = self.place((at[other] - at[own]) * turn[own])
        inside = np.flatnonzero(inside)
        cell = cell[inside].astype(np.int16)
        order = np.argsort(cell, kind="stable")
        inside, cell = inside[order], cell[order].astype(np.int64)
        counts = np.bincount(cell, minlength=self.grid**2)
        width = int(counts.max())
        slot = np.arange(len(cell)) + (np.arange(len(counts)) * width - counts.cumsum() + counts)[cell]
        indices = torch.from_numpy(np.stack([own[inside], other[inside], cell, slot])).to(position.device)
        return Edges(indices[0], indices[1], indices[2], indices[3], width)

    def forward(self, edges: Edges | Pairs, messages: Tensor, agents: int) -> Tensor:
        """messages [edges, features] to a [agents, embedding]."""
        cells, features, embedding = self.weight.shape
        if isinstance(edges, Pairs):
            social = messages.new_zeros(agents * cells, features)
            social = social.index_add(0, edges.own * cells + edges.cell, messages * edges.inside[:, None])
            return torch.addmm(self.bias, social.view(agents, -1), self.weight.flatten(0, 1)).relu()
        by_cell = messages.new_zeros(cells * edges.width, features).index_copy(0, edges.slot, messages)
        embedded = torch.bmm(by_cell.view(cells, edges.width, features), self.weight)
        per_edge = embedded.view(-1, embedding).index_select(0, edges.slot)
        return self.bias.expand(agents, -1).index_add(0, edges.own, per_edge).relu()

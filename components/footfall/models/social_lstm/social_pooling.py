"""The social tensor and its embedding, computed over a list of neighbours.

    H_i(m, n, :) = sum over j of 1_mn[x_j - x_i, y_j - y_i] h_j        (the paper's equation 1)
    a_i = ReLU(W_a H_i)                                                (equation 2)

W_a H_i is a sum over neighbours of W_a(m, n) h_j, so the mostly empty H is never built.
Points in the plane are complex numbers here, so that turning one is a product.
"""

import math
from typing import NamedTuple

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


class SocialPooling(nn.Module):
    def __init__(self, features: int, embedding: int, grid: int, side: float) -> None:
        super().__init__()
        self.grid, self.side = grid, side
        self.weight = nn.Parameter(torch.randn(grid * grid, features, embedding) / math.sqrt(4 * features))
        self.bias = nn.Parameter(torch.zeros(embedding))

    def edges(self, position: Tensor, heading: Tensor, scene: Tensor, seen: Tensor) -> Edges:
        """position [agents], complex metres; heading [agents], complex of length 1, along each grid's x axis."""
        at, turn = position.detach().cpu().numpy(), heading.cpu().numpy().conj()
        visible = np.flatnonzero(seen.cpu().numpy() & np.isfinite(at))
        # Scenes are stacked further apart than any grid reaches, so that one search serves the batch.
        points = np.stack([at.real, at.imag, scene.cpu().numpy() * self.side], axis=1)[visible]
        tree = cKDTree(points, balanced_tree=False, compact_nodes=False)
        pairs = visible[tree.query_pairs(self.side * 0.7072, output_type="ndarray")]
        own, other = pairs.T.ravel(), pairs.T[::-1].ravel()
        offset = (at[other] - at[own]) * turn[own] * (self.grid / self.side)
        m, n = np.floor(offset.real + self.grid / 2), np.floor(offset.imag + self.grid / 2)
        inside = np.flatnonzero((np.minimum(m, n) >= 0) & (np.maximum(m, n) < self.grid))
        cell = (m * self.grid + n)[inside].astype(np.int16)
        order = np.argsort(cell, kind="stable")
        inside, cell = inside[order], cell[order].astype(np.int64)
        counts = np.bincount(cell, minlength=self.grid**2)
        width = int(counts.max())
        slot = np.arange(len(cell)) + (np.arange(len(counts)) * width - counts.cumsum() + counts)[cell]
        found = torch.from_numpy(np.stack([own[inside], other[inside], cell, slot])).to(position.device)
        return Edges(found[0], found[1], found[2], found[3], width)

    def forward(self, edges: Edges, messages: Tensor, agents: int) -> Tensor:
        """messages [edges, features] to a [agents, embedding]."""
        cells, features, embedding = self.weight.shape
        by_cell = messages.new_zeros(cells * edges.width, features).index_copy(0, edges.slot, messages)
        embedded = torch.bmm(by_cell.view(cells, edges.width, features), self.weight)
        per_edge = embedded.view(-1, embedding).index_select(0, edges.slot)
        return self.bias.expand(agents, -1).index_add(0, edges.own, per_edge).relu()

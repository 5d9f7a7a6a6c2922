"""Social pooling as the paper writes it: every pair is looked at, and the whole tensor H is built."""

import copy

import torch


def literal_pooled(self, crowd, seen):
    grid, side, hidden = self.config.grid, self.config.neighbourhood, crowd.state[0]
    position, heading = crowd.position.detach(), crowd.heading
    offset = (position[None] - position[:, None]) * heading.conj()[:, None] * (grid / side)  # [i, j]
    m, n = (offset.real + grid / 2).floor().long(), (offset.imag + grid / 2).floor().long()
    neighbours = (crowd.scene[None] == crowd.scene[:, None]) & seen[None] & seen[:, None]
    neighbours &= ~torch.eye(len(seen), dtype=torch.bool) & (m >= 0) & (m < grid) & (n >= 0) & (n < grid)
    i, j = neighbours.nonzero().T
    if self.config.pooling == "occupancy":
        shared = torch.ones(len(i), 1)
    elif self.config.message:
        velocity = (crowd.velocity * heading).detach()
        relative = 2 * (velocity[j] - velocity[i]) * heading[i].conj()
        shared = torch.cat([self.project(hidden)[j], torch.view_as_real(relative)], 1)
    else:
        shared = hidden[j]
    social = torch.zeros(len(seen), grid, grid, shared.shape[1]).index_put(
        (i, m[i, j], n[i, j]), shared, True
    )
    return torch.relu(social.flatten(1) @ self.pool.weight.flatten(0, 1) + self.pool.bias)


def literal(network):
    """The same weights, pooling the literal way."""
    twin = copy.deepcopy(network)
    twin.pooled = literal_pooled.__get__(twin)
    return twin

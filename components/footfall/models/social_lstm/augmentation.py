"""Other scenes that a training scene could have been."""

import torch
from torch import Tensor


def augmented(
    past: Tensor, future: Tensor, seen: Tensor, scene: Tensor, scale: float, noise: float
) -> tuple[Tensor, Tensor]:
    """Turn, mirror and stretch each scene, and observe half of them noisily. Positions are complex."""
    stretch, angle, mirror, level = torch.rand(4, len(scene), 1, device=past.device)[:, scene]
    path = torch.cat([past, future], 1)
    path = torch.where(mirror < 0.5, path.conj(), path)
    path = path * torch.polar(scale ** (2 * stretch - 1), angle * 2 * torch.pi)
    past, future = path.split([past.shape[1], future.shape[1]], 1)
    return past + torch.randn_like(past) * seen * (noise * (2 * level - 1).relu()), future

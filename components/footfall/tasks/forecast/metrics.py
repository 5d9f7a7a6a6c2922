"""Errors of forecasts, in metres, for each scored agent. docs/social-lstm.md defines them."""

import numpy as np
import torch
from scipy.spatial import cKDTree
from torch import Tensor

from footfall.tasks import Tensors

COLLISION = 0.2  # metres between two centres


def errors(inputs: Tensors, targets: Tensors, outputs: Tensors, *, brief: bool) -> Tensors:
    """`outputs` has best [agents, horizon, 2] and samples [agents, K, horizon, 2]."""
    scored = targets["scored"]
    future, scene, best = targets["future"][scored], inputs["scene"][scored], outputs["best"][scored]
    distance = (best - future).norm(dim=-1)
    found = {"ade": distance.mean(-1)}
    if brief:
        return found
    sampled = (outputs["samples"][scored] - future[:, None]).norm(dim=-1)
    ade, fde = sampled.mean(-1), sampled[..., -1]
    return found | {
        "fde": distance[:, -1],
        "min_ade": ade.amin(1),
        "min_fde": fde.amin(1),
        "joint_ade": _best_for_scene(ade, scene),
        "joint_fde": _best_for_scene(fde, scene),
        "collision_rate": _collides(best, scene),
    }


def _best_for_scene(error: Tensor, scene: Tensor) -> Tensor:
    """Each agent's error [agents, K] in the one sample that serves its whole scene best."""
    total = error.new_zeros(int(scene.max()) + 1, error.shape[1]).index_add(0, scene, error)
    return error.gather(1, total.argmin(1)[scene, None])[:, 0]


def _collides(paths: Tensor, scene: Tensor) -> Tensor:
    """Whether an agent's path comes within COLLISION of another's in its scene, at the same step."""
    agents, steps, _ = paths.shape
    layer = scene[:, None] * steps + torch.arange(steps)  # Layers lie a metre apart, so none touches another.
    points = torch.cat([paths.double().nan_to_num(0, 0, 0), layer[..., None]], -1).reshape(-1, 3)
    pairs = cKDTree(points.numpy()).query_pairs(COLLISION, output_type="ndarray")
    return torch.from_numpy(np.bincount(pairs.ravel() // steps, minlength=agents) > 0).float()

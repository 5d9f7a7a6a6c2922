"""Errors of forecasts, in metres, for each scored agent. docs/forecast.md defines them."""

import numpy as np
import torch
from scipy.spatial import cKDTree
from torch import Tensor

from footfall.data.counting import spread
from footfall.tasks.base import Predict, Tensors

MISS = 1.0  # metres
COLLISION = 0.2  # metres between two centres


def errors(inputs: Tensors, targets: Tensors, outputs: Tensors, *, brief: bool) -> Tensors:
    scored = targets["scored"]
    future, scene, best = targets["future"][scored], inputs["scene"][scored], outputs["best"][scored]
    distance = (best - future).norm(dim=-1)
    metrics = {"ade": distance.mean(-1)}
    if brief:
        return metrics
    sampled = (outputs["samples"][scored] - future[:, None]).norm(dim=-1)
    ade, fde = sampled.mean(-1), sampled[..., -1]
    return metrics | {
        "fde": distance[:, -1],
        "min_ade": ade.amin(1),
        "min_fde": fde.amin(1),
        "joint_ade": _best_for_scene(ade, scene),
        "joint_fde": _best_for_scene(fde, scene),
        "sample_ade": ade.mean(1),
        "worst_step": sampled.amax(2).amin(1),
        "miss_rate": (sampled[torch.arange(len(ade)), ade.argmin(1)] > MISS).float().mean(1),
        "collision_rate": _collides(best, scene),
    }


def conditional(inputs: Tensors, targets: Tensors, predict: Predict) -> Tensor:
    """`joint_ade` of the others, given the true paths of the away team, or else of every second pedestrian."""
    kind, scene, scored = inputs["kind"], inputs["scene"], targets["scored"]
    second = torch.from_numpy(spread(np.bincount(scene))[1] % 2 == 1)
    given = scored & torch.where(kind == 0, second, (kind == 3) | (kind == 5))
    samples = predict(inputs | {"given": given, "planned": targets["future"]})["samples"]
    others = scored & ~given
    if not others.any():
        return torch.zeros(0)
    return _best_for_scene(
        (samples - targets["future"][:, None])[others].norm(dim=-1).mean(-1), scene[others]
    )


def likelihood(inputs: Tensors, targets: Tensors, predict: Predict) -> Tensors:
    outputs = predict(inputs | {"proposed": targets["future"], "proposed_present": targets["present"]})
    return {"nll": outputs["sample_nll"][targets["scored"]]} if "sample_nll" in outputs else {}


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

"""Whether sampled paths move as people do, wherever they go."""

import torch
from torch import Tensor

from footfall.tasks.base import Tensors
from footfall.tasks.forecast.examples import KINDS


class Realism:
    """Gathers the true and the sampled motion of people, batch by batch. The ball is left out."""

    def __init__(self, step: float) -> None:
        self.step, self.sampled_speed = step, 0.0
        self.true: list[Tensor] = []
        self.sampled: list[Tensor] = []

    def add(self, inputs: Tensors, targets: Tensors, outputs: Tensors) -> None:
        people = targets["scored"] & (inputs["kind"] != KINDS.index("ball"))
        last, samples = inputs["past"][people, None, -2:], outputs["samples"][people]
        motion = self._motion(torch.cat([last.expand(-1, samples.shape[1], -1, -1), samples], 2))
        self.sampled_speed += float(motion[..., 0].mean(1).sum())
        agents = torch.arange(len(samples))  # They give one sample each, in turn.
        self.sampled.append(motion[agents, agents % samples.shape[1]].flatten(0, 1))
        self.true.append(self._motion(torch.cat([last[:, 0], targets["future"][people]], 1)).flatten(0, 1))

    def _motion(self, path: Tensor) -> Tensor:
        """[..., steps + 2, 2] to [..., steps, 4]: speed, acceleration, x and y."""
        velocity = path.diff(dim=-2) / self.step
        sizes = torch.stack([velocity[..., 1:, :], velocity.diff(dim=-2) / self.step], -2).norm(dim=-1)
        return torch.cat([sizes, path[..., 2:, :]], -1)

    def distances(self) -> dict[str, float]:
        true, sampled = torch.cat(self.true), torch.cat(self.sampled)
        if not true[:, 0].any():
            return {}
        # Between two samples of one size, Wasserstein's distance is that between their sorted values.
        speed, acceleration, x, y = (
            (true.sort(0).values - sampled.sort(0).values).abs().double().mean(0).tolist()
        )
        return {
            "speed_ratio": self.sampled_speed / float(true[:, 0].sum()),
            "speed_distance": speed,
            "acceleration_distance": acceleration,
            "position_distance": (x + y) / 2,
        }

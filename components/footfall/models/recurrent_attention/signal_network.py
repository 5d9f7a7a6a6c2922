"""What the three models share: how a signal is augmented and normalised."""

import math
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from footfall.data.kinds.signals.data import vectors
from footfall.models._network import Network
from footfall.models.recurrent_attention.config import SignalConfig
from footfall.tasks import Examples, Tensors
from footfall.tasks.activity.task import Activity

C = TypeVar("C", bound=SignalConfig, covariant=True)
SMOOTHING = 0.1  # of the labels


class SignalNetwork(Network[C, Activity]):
    mean: Tensor
    deviation: Tensor

    def __init__(self, config: C, task: Activity) -> None:
        super().__init__(config, task)
        self.register_buffer("mean", torch.zeros(len(task.channels), 1))
        self.register_buffer("deviation", torch.ones(len(task.channels), 1))

    def some(self, examples: Examples) -> Tensors:
        count = min(len(examples), max(16, 2**18 // self.task.length))
        return examples.batch(np.linspace(0, len(examples) - 1, count).astype(np.int64))[0]

    def adapt(self, examples: Examples) -> None:
        inputs = self.some(examples)
        deviation, mean = torch.std_mean(
            inputs["signal"][within(inputs["length"], inputs["signal"].shape[1])], 0
        )
        self.mean[:, 0], self.deviation[:, 0] = mean, deviation + 1e-6

    def prepared(self, inputs: Tensors) -> tuple[Tensor, Tensor]:
        """[stretches, channels, time], normalised, and their lengths. In training they are augmented."""
        signal, length = inputs["signal"].mT, inputs["length"]
        if self.training:
            count, channels = signal.shape[:2]
            spin = (
                torch.randn(count, 3, 3, device=signal.device) * math.radians(self.config.rotation) / 6**0.5
            )
            mirror = torch.eye(3, device=signal.device)
            if not self.task.dense and (pulls := vectors(self.task.channels, "acc")):
                down = torch.nn.functional.normalize(signal[:, pulls[-1] : pulls[-1] + 3].mean(2))
                angle = torch.randn(count, 1, 1, device=signal.device) * math.radians(self.config.heading)
                spin = spin + angle / 2 * torch.linalg.cross(
                    down[:, None], torch.eye(3, device=signal.device)[None]
                )
                side = torch.linalg.cross(down, torch.randn_like(down)) * (
                    torch.rand_like(angle[:, 0]) < self.config.mirror
                )
                side = torch.nn.functional.normalize(side)
                mirror = mirror - 2 * side[:, :, None] * side[:, None]
            turn = torch.eye(channels, device=signal.device).repeat(count, 1, 1)
            for first in vectors(self.task.channels):
                # A rate of turning is an axial vector: a mirror reverses it too.
                sign = mirror.det()[..., None, None] if "gyro" in self.task.channels[first] else 1
                turn[:, first : first + 3, first : first + 3] = (
                    torch.linalg.matrix_exp(spin - spin.mT) @ mirror * sign
                )
            centre = signal.mean(2, keepdim=True)
            scale = self.config.scale ** (2 * torch.rand(count, 1, 1, device=signal.device) - 1)
            signal = turn @ torch.lerp(centre, signal, scale)
            if not self.task.dense:  # A window would lose its fixed length.
                size = max(1, round(signal.shape[2] * self.config.tempo ** (2 * float(torch.rand(())) - 1)))
                length = (length * size // signal.shape[2]).clamp(min=1)
                signal = torch.nn.functional.interpolate(signal, size, mode="linear")
        return ((signal - self.mean) / self.deviation).contiguous(), length


def within(length: Tensor, size: int) -> Tensor:
    """[stretches, size]: true before each one's end."""
    return torch.arange(size, device=length.device) < length[:, None]

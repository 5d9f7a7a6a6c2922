"""What the three models share: how a signal is augmented and normalised."""

import math
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import interpolate, normalize

from footfall.data.kinds.signals.data import vectors
from footfall.models.network import Network
from footfall.models.recurrent_attention.config import SignalConfig
from footfall.tasks.activity.task import Activity
from footfall.tasks.base import Examples, Tensors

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

    def fit_normalization(self, examples: Examples) -> None:
        inputs = self.some(examples)
        deviation, mean = torch.std_mean(
            inputs["signal"][within(inputs["length"], inputs["signal"].shape[1])], 0
        )
        self.mean[:, 0], self.deviation[:, 0] = mean, deviation + 1e-6

    def augment(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        signal, length, config = inputs["signal"].mT, inputs["length"], self.config
        turn, centre = self.turn(signal), signal.mean(2, keepdim=True)
        signal = turn @ torch.lerp(centre, signal, config.scale ** (2 * torch.rand(len(signal), 1, 1) - 1))
        if not self.task.dense:  # A window would lose its fixed length.
            size = max(1, round(signal.shape[2] * config.tempo ** (2 * float(torch.rand(())) - 1)))
            length = (length * size // signal.shape[2]).clamp(min=1)
            signal = interpolate(signal, size, mode="linear")
        return {"signal": signal.mT, "length": length}, targets

    def turn(self, signal: Tensor) -> Tensor:
        """[stretches, channels, channels]: another way that each sensor could have been worn."""
        (count, channels, _), config, mirror = signal.shape, self.config, torch.eye(3)
        spin = torch.randn(count, 3, 3) * math.radians(config.rotation) / 6**0.5
        if not self.task.dense and (pulls := vectors(self.task.channels, "acc")):
            down = normalize(signal[:, pulls[-1] : pulls[-1] + 3].mean(2))
            angle = torch.randn(count, 1, 1) * math.radians(config.heading)
            spin = spin + angle / 2 * torch.linalg.cross(down[:, None], torch.eye(3)[None])
            across = torch.linalg.cross(down, torch.randn_like(down))
            side = normalize(across * (torch.rand(count, 1) < config.mirror))
            mirror = mirror - 2 * side[:, :, None] * side[:, None]
        turn, each = torch.eye(channels).repeat(count, 1, 1), torch.linalg.matrix_exp(spin - spin.mT) @ mirror
        for first in vectors(self.task.channels):
            # A rate of turning is an axial vector: a mirror reverses it too.
            sign = mirror.det()[..., None, None] if "gyro" in self.task.channels[first] else 1
            turn[:, first : first + 3, first : first + 3] = each * sign
        return turn

    def prepared(self, inputs: Tensors) -> tuple[Tensor, Tensor]:
        """[stretches, channels, time], normalised, and their lengths."""
        return ((inputs["signal"].mT - self.mean) / self.deviation).contiguous(), inputs["length"]


def within(length: Tensor, size: int) -> Tensor:
    """[stretches, size]: true before each one's end."""
    return torch.arange(size, device=length.device) < length[:, None]

"""The Context Bridge Module, stacked.

    R_t = ReLU(conv(x_t))                    representation
    c_t = sigmoid(conv([x_t, c_t-1]))        temporal unit
    o_t = R_t * c_t

Temporal dropout stops the gradient from c_t into x_t, with probability p for each layer and step. It changes no
value, and never cuts c_t-1. Sequences are [time, batch, channels, height, width].
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from footfall.models.deep_rnn.config import DeepRNNConfig


def over_time(layer: nn.Module, sequence: Tensor) -> Tensor:
    """All steps in one call."""
    output: Tensor = layer(sequence.flatten(0, 1).contiguous(memory_format=torch.channels_last))
    return output.unflatten(0, sequence.shape[:2])


class Recurrence(torch.autograd.Function):
    """c_t = sigmoid(drive_t + conv(c_t-1)). Only this is done a step at a time; its weight's gradient is one call."""

    @staticmethod
    def forward(context: Any, drive: Tensor, first: Tensor, weight: Tensor) -> Tensor:
        states = torch.cat([first[None].movedim(2, 4), drive.movedim(2, 4)]).movedim(4, 2)  # channels last
        weight = weight.contiguous(memory_format=torch.channels_last)
        for before, now in pairwise(states):
            now.add_(conv2d(before, weight, padding=1)).sigmoid_()
        context.save_for_backward(states, weight)
        return states[1:]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states, weight = context.saved_tensors
        to_drive, carried = states[1:] * (1 - states[1:]), torch.zeros_like(states[0])
        transposed = weight.transpose(0, 1).flip(2, 3).contiguous(memory_format=torch.channels_last)
        for step in reversed(range(len(gradient))):
            carried = conv2d(to_drive[step].mul_(carried.add_(gradient[step])), transposed, padding=1)
        to_weight = torch.nn.grad.conv2d_weight(
            states[:-1].flatten(0, 1), weight.shape, to_drive.flatten(0, 1), padding=1
        )
        return to_drive, carried, to_weight


class ContextBridge(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.representation = nn.Conv2d(width, width, 3, padding=1)
        self.from_input = nn.Conv2d(width, width, 3, padding=1)  # conv([x, c]), in its two halves
        self.from_state = nn.Conv2d(width, width, 3, padding=1, bias=False)
        # The gate starts near a half, so R starts near twice the identity. Fifteen layers then pass a signal on.
        with torch.no_grad():
            self.representation.weight.mul_(0.5).add_(2 * nn.init.dirac_(torch.empty(width, width, 3, 3)))

    def forward(self, x: Tensor, state: Tensor | None, dropped: Tensor) -> tuple[Tensor, Tensor]:
        """`dropped` [time] says at which steps temporal dropout acts."""
        seen = torch.where(dropped[:, None, None, None, None], x.detach(), x) if x.requires_grad else x
        recur: Any = Recurrence.apply
        gates = recur(
            over_time(self.from_input, seen),
            torch.zeros_like(x[0]) if state is None else state,
            self.from_state.weight,
        )
        return over_time(self.representation, x).relu() * gates, gates[-1]


class ConvLSTM(nn.Module):
    """Shi et al.'s cell, for comparison. It has no temporal dropout."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.from_input = nn.Conv2d(width, 4 * width, 3, padding=1)
        self.from_state = nn.Conv2d(width, 4 * width, 3, padding=1, bias=False)

    def forward(self, x: Tensor, state: Tensor | None, dropped: Tensor) -> tuple[Tensor, Tensor]:
        (hidden, memory), outputs = (torch.zeros_like(x[0]),) * 2 if state is None else state, []
        for drive in over_time(self.from_input, x):
            write, forget, show, content = (drive + self.from_state(hidden)).chunk(4, 1)
            memory = (forget + 1).sigmoid() * memory + write.sigmoid() * content.tanh()
            outputs.append(hidden := show.sigmoid() * memory.tanh())
        return torch.stack(outputs), torch.stack([hidden, memory])


class Stack(nn.Module):
    def __init__(self, config: DeepRNNConfig) -> None:
        super().__init__()
        cell, self.first_rate = ContextBridge if config.cell == "cbm" else ConvLSTM, config.temporal_dropout
        self.layers = nn.ModuleList(cell(config.width) for _ in range(config.layers))

    def forward(
        self, x: Tensor, states: list[Tensor] | None = None, progress: float = 1.0
    ) -> tuple[Tensor, list[Tensor]]:
        """The top layer's outputs, and the states to go on from. Temporal dropout falls as `progress` rises to 1."""
        dropped = torch.rand(len(self.layers), len(x), device=x.device) < self.first_rate * (1 - progress)
        after = []
        for number, layer in enumerate(self.layers):
            x, state = layer(x, states[number] if states else None, dropped[number])
            after.append(state)
        return x, after

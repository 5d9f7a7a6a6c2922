"""The Context Bridge Module, stacked.

    R_t = ReLU(conv(x_t))                    representation
    c_t = sigmoid(conv([x_t, c_t-1]))        temporal unit
    o_t = R_t * c_t

Temporal dropout stops the gradient from c_t into x_t, with probability p for each layer and step. It changes no
value, and never cuts c_t-1. Sequences are [time, batch, channels, height, width].
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d
from torch.nn.grad import conv2d_weight

from footfall.models.deep_rnn.config import DeepRNNConfig
from footfall.models.network import Share


def over_time(layer: nn.Module, sequence: Tensor) -> Tensor:
    """All steps in one call."""
    output: Tensor = layer(sequence.flatten(0, 1).contiguous(memory_format=torch.channels_last))
    return output.view(*sequence.shape[:2], *output.shape[1:])


def channels_last(tensor: Tensor) -> Tensor:
    return tensor.movedim(-3, -1).contiguous().movedim(-1, -3)


class Bridge(torch.autograd.Function):
    """One layer over a whole sequence. Only the state's convolution is done a step at a time.

    R and the input's half of the temporal unit share one convolution over all steps, and so do the gradients.
    """

    @staticmethod
    def forward(
        context: Any,
        x: Tensor,
        first: Tensor | None,
        on_input: Tensor,
        bias: Tensor,
        on_state: Tensor,
        kept: Tensor,
    ) -> tuple[Tensor, Tensor]:
        x, on_input, on_state = channels_last(x), channels_last(on_input), channels_last(on_state)
        shown, drive = (
            conv2d(x.flatten(0, 1), on_input, bias, padding=1).unflatten(0, x.shape[:2]).chunk(2, 2)
        )
        shown, gates, before = channels_last(shown).relu_(), channels_last(drive), first
        for now in gates:
            before = (now if before is None else now.add_(conv2d(before, on_state, padding=1))).sigmoid_()
        context.save_for_backward(x, first, shown, gates, on_input, on_state, kept)
        return shown * gates, gates[-1].clone()

    @staticmethod
    def backward(context: Any, gradient: Tensor, carried: Tensor) -> tuple[Tensor | None, ...]:
        x, first, shown, gates, on_input, on_state, kept = context.saved_tensors
        to_shown = torch.ops.aten.threshold_backward(gradient * gates, shown, 0)
        to_drive = channels_last(gradient * shown)
        backwards = channels_last(on_state.transpose(0, 1).flip(2, 3))
        for step in reversed(range(len(gates))):
            to_drive[step] = torch.ops.aten.sigmoid_backward(to_drive[step] + carried, gates[step])
            if step or first is not None:
                carried = conv2d(to_drive[step], backwards, padding=1)
        before = gates[:-1] if first is None else torch.cat([first[None], gates[:-1]])
        to_state = torch.zeros_like(on_state)
        if len(before):
            to_state = conv2d_weight(
                before.flatten(0, 1), on_state.shape, to_drive[-len(before) :].flatten(0, 1), padding=1
            )
        both = torch.cat([to_shown.movedim(2, 4), to_drive.movedim(2, 4)], 4).movedim(4, 2)
        to_weight = conv2d_weight(x.flatten(0, 1), on_input.shape, both.flatten(0, 1), padding=1)
        to_bias = both.sum((0, 1, 3, 4))
        both[:, :, x.shape[2] :] *= kept[:, None, None, None, None]  # temporal dropout
        to_x = conv2d(
            both.flatten(0, 1), channels_last(on_input.transpose(0, 1).flip(2, 3)), padding=1
        ).view_as(x)
        return to_x, None if first is None else carried, to_weight, to_bias, to_state, None


class ContextBridge(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.on_input = nn.Conv2d(width, 2 * width, 3, padding=1)  # R, and then the x half of conv([x, c])
        self.on_state = nn.Conv2d(width, width, 3, padding=1, bias=False)  # its c half
        # The gate starts near a half, so R starts near twice the identity. Fifteen layers then pass a signal on.
        with torch.no_grad():
            self.on_input.weight[:width].mul_(0.5).add_(2 * nn.init.dirac_(torch.empty(width, width, 3, 3)))

    def forward(self, x: Tensor, state: Tensor | None, dropped: Tensor) -> tuple[Tensor, Tensor]:
        """`dropped` [time] says at which steps temporal dropout acts."""
        weights = (weight.to(x.dtype) for weight in (*self.on_input.parameters(), self.on_state.weight))
        bridge: Callable[..., tuple[Tensor, Tensor]] = Bridge.apply
        return bridge(x, state, *weights, ~dropped)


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


def has_bfloat16(device: torch.device) -> bool:
    """Emulated, it is slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


class Stack(nn.Module):
    def __init__(self, config: DeepRNNConfig) -> None:
        super().__init__()
        cell, self.first_rate = ContextBridge if config.cell == "cbm" else ConvLSTM, config.temporal_dropout
        self.halved = (
            config.cell == "cbm" and {"auto": None, "float32": False, "bfloat16": True}[config.precision]
        )
        self.layers = nn.ModuleList(cell(config.width) for _ in range(config.layers))

    def forward(
        self, x: Tensor, states: list[Tensor] | None = None, progress: Share = 1.0
    ) -> tuple[Tensor, list[Tensor]]:
        """The top layer's outputs, and the states to go on from. Temporal dropout falls as `progress` rises to 1."""
        dropped = torch.rand(len(self.layers), len(x), device=x.device) < self.first_rate * (1 - progress)
        if self.training and (has_bfloat16(x.device) if self.halved is None else self.halved):
            x = x.bfloat16()
        after = []
        for number, layer in enumerate(self.layers):
            x, state = layer(x, states[number] if states else None, dropped[number])
            after.append(state)
        return x.float(), after

"""The Context Bridge Module as the paper writes it: a step at a time, one convolution over [x, c]."""

import copy

import torch
from torch.nn.functional import conv2d


def literal_forward(self, x, state, dropped):
    (for_r, for_c), (bias_r, bias_c) = self.on_input.weight.chunk(2), self.on_input.bias.chunk(2)
    for_c = torch.cat([for_c, self.on_state.weight], 1)
    state, outputs = torch.zeros_like(x[0]) if state is None else state, []
    for now, cut in zip(x, dropped, strict=True):
        state = conv2d(
            torch.cat([now.detach() if cut else now, state], 1), for_c, bias_c, padding=1
        ).sigmoid()
        outputs.append(conv2d(now, for_r, bias_r, padding=1).relu() * state)
    return torch.stack(outputs), state


def literal(stack):
    twin = copy.deepcopy(stack)
    twin.halved = False
    for layer in twin.layers:
        layer.forward = literal_forward.__get__(layer)
    return twin

"""The Context Bridge Module as the paper writes it: a step at a time, one convolution over [x, c]."""

import copy

import torch
from torch.nn.functional import conv2d


def literal_forward(self, x, state, dropped):
    weight = torch.cat([self.from_input.weight, self.from_state.weight], 1)
    state, outputs = torch.zeros_like(x[0]) if state is None else state, []
    for now, cut in zip(x, dropped, strict=True):
        both = torch.cat([now.detach() if cut else now, state], 1)
        state = conv2d(both, weight, self.from_input.bias, padding=1).sigmoid()
        outputs.append(self.representation(now).relu() * state)
    return torch.stack(outputs), state


def literal(stack):
    twin = copy.deepcopy(stack)
    for layer in twin.layers:
        layer.forward = literal_forward.__get__(layer)
    return twin

"""A training step of 15 layers against the literal float32 loop, at the sizes that the three models use."""

import torch

from _timing import race, report
from footfall.models.deep_rnn.config import DeepRNNConfig
from footfall.models.deep_rnn.context_bridge import Stack
from oracles.context_bridge import literal

torch.set_num_threads(1)
for model, shape in {
    "cbm-action": (6, 32, 32, 4, 5),
    "cbm-frames": (9, 4, 32, 8, 8),
    "cbm-polygon": (18, 8, 16, 28, 28),
}.items():
    stack, x = Stack(DeepRNNConfig(layers=15, width=shape[2])), torch.rand(shape, requires_grad=True)
    ours, loop = race(
        *(lambda s=s, x=x: s(x, progress=0.5)[0].sum().backward() for s in (stack, literal(stack))), rounds=5
    )
    report(
        f"15 CBM layers at {model}'s size: a step against the literal loop",
        f"{loop / ours:.1f}x",
        f"{ours * 1e3:.0f} ms",
    )

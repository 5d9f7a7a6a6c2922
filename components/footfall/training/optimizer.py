"""AdamW and RMSprop, through torch's functional forms. Its classes import the compiler, which takes over a second."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.optim.rmsprop import rmsprop

from footfall.models import Config

State = dict[str, list[Tensor]]


class Optimizer:
    def __init__(self, weights: Iterable[Tensor], config: Config) -> None:
        self.config, self.weights = config, [weight for weight in weights if weight.requires_grad]
        self.state: State = {
            "means": [torch.zeros_like(weight) for weight in self.weights],
            "squares": [torch.zeros_like(weight) for weight in self.weights],
            "steps": [
                weight.new_zeros(()) if config.optimizer == "adamw" else torch.zeros(())
                for weight in self.weights
            ],
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Clip the gradients, and move the weights that have one."""
        nn.utils.clip_grad_norm_(self.weights, self.config.clip, foreach=True)
        used = [number for number, weight in enumerate(self.weights) if weight.grad is not None]
        weights, means, squares, steps = (
            [part[n] for n in used] for part in (self.weights, *self.state.values())
        )
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        both: dict[str, Any] = {"lr": rate, "weight_decay": self.config.weight_decay, "eps": 1e-8}
        if self.config.optimizer == "adamw":
            usual: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "amsgrad": False, "maximize": False}
            adamw(weights, gradients, means, squares, [], steps, fused=True, **usual, **both)
        else:
            rmsprop(
                weights, gradients, squares, [], [], steps, alpha=0.99, momentum=0, centered=False, **both
            )

    def state_dict(self) -> State:
        return self.state

    def load_state_dict(self, saved: State) -> None:
        for name, tensors in self.state.items():
            for own, theirs in zip(tensors, saved[name], strict=True):
                own.copy_(theirs)

"""A model in one file: each future step is a learned mixture of the observed ones.

Copy it into a workspace, add `plugins: [linear]` to params.yaml, and run `footfall check linear`.
"""

from torch import nn

import footfall


class LinearConfig(footfall.Config):
    name = "linear"
    task = "forecast"
    network = "linear:Linear"

    epochs: int = 10
    learning_rate: float = 0.02


class Linear(footfall.Network):
    def __init__(self, config, task):
        super().__init__(config, task)
        self.ahead = nn.Linear(task.observed - 1, task.horizon, bias=False)

    def predict(self, inputs):
        past = inputs["past"]  # [agents, observed, 2], metres
        best = past[:, -1:] + self.ahead(past.diff(dim=1).mT).mT.cumsum(1)
        return {"best": best, "samples": best[:, None]}

    def loss(self, inputs, targets, progress):
        error = (self.predict(inputs)["best"] - targets["future"]).norm(dim=2)
        return error[targets["present"]].mean()

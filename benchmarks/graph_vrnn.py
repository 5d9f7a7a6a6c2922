"""A training step at 11 agents, 50 steps and hidden 128, against the literal per-edge version."""

import numpy as np
import torch

from _timing import race, report, training_step
from footfall.models.graph_vrnn.config import GraphVRNNConfig
from footfall.training.trainer import Trainer
from oracles.graph_vrnn import literal
from support.inputs import simulated

torch.set_num_threads(1)
trial = Trainer.prepare(GraphVRNNConfig.resolve({"preset": "paper"}), {}, simulated("basketball"))
batch = trial.train.batch(np.arange(trial.network.config.batch_size))
ours, per_edge = race(
    training_step(trial.network, *batch), training_step(literal(trial.network), *batch), rounds=3
)
report(
    "Graph VRNN, paper preset: a step against the per-edge version",
    f"{per_edge / ours:.1f}x",
    f"{ours * 1e3:.0f} ms",
)

"""A training step on the GPU, captured against eager. From a bare checkout: `python benchmarks/gpu.py`."""

import copy
import sys
from pathlib import Path

import numpy as np
import torch

from _timing import race, report
from footfall.models.base import find_model, simulation_of

sys.path.extend(str(Path(__file__).parents[1] / folder) for folder in ("components", "tests"))

from footfall.training import loop
from footfall.training.checkpoints import TrainState
from footfall.training.gradients import Gradients
from footfall.training.trainer import Trainer
from support.inputs import simulated

STEPS = 10
CASES = {
    "social-lstm": {},
    "graph-vrnn": {},
    "attention-har": {},
    "cbm-action": {"backbone": "none", "layers": 15},
}


def steps(trial, device, capture):
    """The loop's own step, with its batch and its optimiser."""
    network = copy.deepcopy(trial.network).to(device)
    network.config = network.config.model_copy(update={"capture": capture})
    state, gradients = TrainState(network, 1000), Gradients(network, device)
    batches = np.random.default_rng(0).integers(len(trial.train), size=(STEPS, network.config.batch_size))

    def run():
        for indices in batches:
            loop.step(state, gradients, trial.train, indices)
        loop.read_losses(state)

    return run


def main(device):
    for name, settings in CASES.items():
        config = find_model(name)
        try:
            trial = Trainer.prepare(config.resolve(settings), {}, simulated(simulation_of(name)))
        except ModuleNotFoundError as error:
            report(f"{name} on the GPU", "not run", f"it needs {error.name}")
            continue
        eager, captured = race(steps(trial, device, False), steps(trial, device, True), rounds=5)
        detail = f"{1000 * captured / STEPS:.1f} ms a step"
        report(f"{name}: a captured step against an eager one", f"{eager / captured:.1f}x", detail)


if __name__ == "__main__":
    if torch.cuda.is_available():
        print(torch.cuda.get_device_name(), "with torch", torch.__version__)
        main(torch.device("cuda"))
    else:
        report("captured steps against eager ones", "not run", "there is no GPU")

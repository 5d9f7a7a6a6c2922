"""What a step needs for a GPU and for capture. tests/gpu checks the same on CUDA itself."""

import copy

import numpy as np
import pytest
import torch

from footfall.models.network import build, to_device
from footfall.training.gradients import Gradients
from support import rehearsal
from support.trainers import all_models, prepared

CAPTURABLE = [name for name, config in all_models().items() if config.capturable]
pytestmark = pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.xdist_group(n)) for n in CAPTURABLE]
)
CPU, META = torch.device("cpu"), torch.device("meta")


def perturbed(name):
    """Heads that start at zero would hide most gradients."""
    network = copy.deepcopy(prepared(name).network)
    with torch.no_grad():
        for weight in network.parameters():
            weight += 0.02 * torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
    return network


def gradients_of(network):
    return {name: weight.grad for name, weight in network.named_parameters() if weight.grad is not None}


def test_a_step_neither_reads_from_the_device_nor_copies_to_it(name):
    trial = prepared(name)
    config = trial.network.config
    if "backbone" in type(config).model_fields:
        config = config.model_copy(update={"backbone": type(config)().backbone})
    network = build(config, trial.network.task).to(META)
    batch, progress = Gradients(network, META).staged(trial.train, np.arange(2)), torch.zeros((), device=META)
    network.loss(*batch, progress)  # as capture warms up
    with rehearsal.OnDevice():
        network.loss(*batch, progress).backward()
    assert gradients_of(network)


def test_padding_changes_no_loss_and_no_gradient(name, monkeypatch):
    for draw in ("randn_like", "rand_like"):  # A padded batch would draw other numbers.
        monkeypatch.setattr(torch, draw, torch.zeros_like)
    trial, found = prepared(name), []
    batch = trial.train.batch(np.linspace(0, len(trial.train) - 1, 3).astype(int))
    for given in (batch, trial.network.task.padded(*batch)):
        network = perturbed(name).eval()
        torch.manual_seed(0)
        (loss := network.loss(*(to_device(part, CPU) for part in given), 1.0)).backward()
        found.append((loss, gradients_of(network)))
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


def test_a_replay_follows_its_batch_its_progress_and_its_seed(name):
    if any(isinstance(part, torch.nn.LSTM) for part in prepared(name).network.modules()):
        pytest.skip("a trace cannot replay the CPU's fused LSTM")
    trial, first = prepared(name), np.array([0, 1])
    eager, captured = (Gradients(perturbed(name), CPU) for _ in range(2))
    captured.captured = rehearsal.traced(captured)
    eager.staged = captured.staged
    losses = []
    for indices, step, progress in [(first, 0, 0.0), (first + 1, 0, 0.2), (first, 1, 0.0)]:
        own, replayed = (each.of(trial.train, indices, step, progress) for each in (eager, captured))
        torch.testing.assert_close(replayed, own, rtol=1e-4, atol=1e-5)
        torch.testing.assert_close(
            gradients_of(captured.network), gradients_of(eager.network), rtol=1e-3, atol=1e-4
        )
        losses.append(float(replayed))
    assert len(captured.captured.graphs) < 3
    assert len(set(losses)) == 3

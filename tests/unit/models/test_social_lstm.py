import numpy as np
import pytest
import torch

from footfall.models.network import build
from footfall.models.social_lstm import network as equations
from footfall.models.social_lstm.config import SocialLSTMConfig
from footfall.tasks.forecast.task import Forecast
from oracles.social_lstm import literal
from support.inputs import simulated

TASK = Forecast(step=0.4)


def model(**settings):
    network = build(SocialLSTMConfig.resolve(settings), TASK).eval()
    torch.nn.init.normal_(network.gaussian.weight, std=0.2, generator=torch.Generator().manual_seed(0))
    return network


def batch():
    data = simulated("crowd")
    return TASK.examples(data, data.names("test")).batch(np.array([10, 150, 200]))


@pytest.mark.parametrize("settings", [{}, {"preset": "paper"}, {"pooling": "occupancy"}], ids=str)
def test_the_edge_list_gives_the_loss_and_gradients_of_the_dense_grid(settings):
    found = []
    for network in (fast := model(**settings), literal(fast)):
        loss = network.loss(*batch(), 0.5)
        found.append([loss, *torch.autograd.grad(loss, list(network.parameters()))])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    ("pooling", "gap", "noticed"), [("social", 1, True), ("social", 30, False), ("none", 1, False)]
)
def test_only_pooled_neighbours_within_reach_matter(pooling, gap, noticed):
    past = torch.stack([torch.arange(8) * 0.4, torch.zeros(8)], -1) + torch.tensor([[[0, 0]], [[0, gap]]])
    paths = [
        model(pooling=pooling).infer(
            {"past": past, "seen": torch.ones(2, 8, dtype=torch.bool), "scene": scene}
        )["best"]
        for scene in (torch.tensor([0, 0]), torch.tensor([0, 1]))
    ]
    assert torch.allclose(*paths, atol=1e-5) != noticed


def test_turning_and_shifting_the_scene_turns_and_shifts_the_forecast():
    inputs, _ = batch()

    def to_device(xy):
        return torch.view_as_real(torch.view_as_complex(xy) * 1j + (3 - 2j))

    whole = inputs["seen"][:, -2]  # Someone seen once has no heading yet.
    inputs = {name: value[whole] for name, value in inputs.items()}
    there = model().infer(inputs | {"past": to_device(inputs["past"])})
    torch.testing.assert_close(
        there, {k: to_device(v) for k, v in model().infer(inputs).items()}, rtol=0, atol=1e-3
    )


def test_the_likelihood_and_the_samples_are_a_bivariate_gaussians():
    spread = torch.tensor([[0.3, -0.4, 0.8]])
    x, y, rho = (float(value) for value in equations.shape_of(spread))
    covariance = torch.tensor([[x * x, rho * x * y], [rho * x * y, y * y]])
    expected = -torch.distributions.MultivariateNormal(torch.zeros(2), covariance).log_prob(
        torch.tensor([0.1, -0.05])
    )
    torch.testing.assert_close(equations.nll(torch.tensor([0.1 - 0.05j]), spread)[0], expected)
    torch.manual_seed(0)
    drawn = torch.view_as_real(equations.draw(spread.expand(50_000, 3)))
    torch.testing.assert_close(drawn.T.cov(), covariance, rtol=0.03, atol=0)


def test_the_papers_preset_has_the_papers_sizes_and_samples_diverse_paths():
    network = model(preset="paper")
    assert network.pool.weight.shape == (8 * 8, 128, 64)
    assert (network.config.optimizer, network.config.learning_rate) == ("rmsprop", 0.003)
    samples = network.infer(batch()[0])["samples"]
    assert samples.shape[1:] == (20, 12, 2)
    assert (samples[:, :, -1].std(1) > 0.1).all()

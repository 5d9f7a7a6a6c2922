from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.models.base import find_model
from footfall.models.graph_vrnn.network import Gaussian
from footfall.models.network import build
from footfall.tasks.forecast.task import Forecast
from oracles.graph_vrnn import literal
from support.inputs import simulated

TASK = Forecast(step=0.12, observed=5, horizon=6, samples=3, stride=50)


@cache
def examples():
    data = simulated("basketball")
    return TASK.examples(data, data.names("test"))


@cache
def model(name="graph-vrnn", **chosen):
    network = build(find_model(name).resolve(chosen), TASK).eval()
    network.fit_normalization(examples())
    with torch.no_grad(), torch.random.fork_rng():
        torch.manual_seed(0)
        for weight in network.parameters():
            weight += 0.05 * torch.randn_like(weight)
    return network


def play():
    return examples().batch(np.array([0]))


@pytest.mark.parametrize(
    "chosen", [{}, {"graph": "diagonal"}, {"latent": 0, "planner": 0, "neighbourhoods": 1}], ids=str
)
def test_the_loss_and_gradients_are_those_of_the_literal_version(chosen):
    found = []
    for network in (model(**chosen), literal(model(**chosen))):
        torch.manual_seed(0)
        loss = network.loss(*examples().batch(np.arange(3)), 0.5)
        found.append([loss, *torch.autograd.grad(loss, list(network.parameters()))])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-4)


@settings(max_examples=10)
@given(st.permutations(range(11)), st.integers(1, 11), st.sampled_from([0, 32]))
def test_reordering_any_number_of_agents_reorders_the_output(order, count, planner):
    order, network = torch.tensor(order[:count]), model(temperature=0, planner=planner)
    shuffled, ordered = (
        network.infer({k: v[who] for k, v in play()[0].items()}) for who in (order, order.sort().values)
    )
    torch.testing.assert_close(
        {k: v[order.argsort()] for k, v in shuffled.items()}, ordered, rtol=0, atol=1e-3
    )


@pytest.mark.parametrize(("graph", "reacts"), [("full", True), ("diagonal", False)])
def test_given_futures_are_followed_and_others_react_through_the_graph(graph, reacts):
    (inputs, targets), first = play(), torch.arange(11) == 1
    futures = [targets["future"] + torch.arange(1, 7)[:, None] * run for run in (0, 0.5)]
    outputs = [
        model(graph=graph, temperature=0).infer(inputs | {"given": first, "planned": f})["samples"]
        for f in futures
    ]
    torch.testing.assert_close(outputs[1][1], futures[1][1].expand(3, -1, -1))
    assert torch.equal(outputs[0][~first], outputs[1][~first]) != reacts


def test_the_elbos_terms_are_torchs():
    p, q = (Gaussian.of(torch.randn(5, 8, generator=torch.Generator().manual_seed(seed))) for seed in (0, 1))
    normal_p, normal_q = torch.distributions.Normal(*p), torch.distributions.Normal(*q)
    torch.testing.assert_close(q.kl(p), torch.distributions.kl_divergence(normal_q, normal_p).sum(-1))
    torch.testing.assert_close(p.nll(q.mean), -normal_p.log_prob(q.mean).sum(-1))


@pytest.mark.parametrize("name", ["graph-vrnn", "social-lstm"])
@pytest.mark.parametrize("simulation", ["basketball", "crowd"])
def test_either_model_gives_every_metric_on_either_data(name, simulation):
    data = simulated(simulation)
    found = TASK.score(TASK.examples(data, data.names("test")[:2]), model(name).infer).means()
    assert {"nll", "sample_ade", "worst_step", "miss_rate", "conditional_ade", "speed_ratio"} <= set(found)
    assert np.isfinite(list(found.values())).all()
    assert found["min_ade"] <= found["joint_ade"] <= found["sample_ade"]


@pytest.mark.parametrize("name", ["graph-vrnn", "social-lstm"])
def test_what_if_this_player_ran_there(name):
    table = TASK.input_example(examples(), 0)
    end, runner = table["time"].max(), table.loc[table["team"] == "home"].iloc[4]
    table.loc[len(table)] = runner.to_dict() | {"time": end + 0.48, "x": runner["x"] + 2, "y": runner["y"]}
    answer = TASK.answer(table.assign(planned=table["time"] > end), model(name).infer).set_index("id")
    np.testing.assert_allclose(answer.loc[runner["id"], "x"] - runner["x"], [0.5, 1, 1.5, 2, 2, 2], atol=1e-4)
    usual = TASK.answer(table[:-1], model(name).infer).set_index("id")
    assert not answer.drop(runner["id"]).equals(usual.drop(runner["id"]))

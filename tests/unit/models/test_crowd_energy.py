import eikonalfm
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import ndimage

from footfall.data.kinds.tracks.bitmaps import packed
from footfall.models.crowd_energy.config import CrowdEnergyConfig
from footfall.models.crowd_energy.energy import GAIN, LEAST, EnergyMap
from footfall.models.crowd_energy.fast_marching import cost, march, route
from footfall.models.network import build
from footfall.system.errors import DataError
from footfall.tasks.route.floor import BODY, Floor
from footfall.tasks.route.task import Route
from support.inputs import simulated, walk

PAPER = CrowdEnergyConfig.resolve({"preset": "paper"})
THETA = torch.tensor([1.5, 2.0, 4.0, 1.0])


def floor(rows=24, columns=24, cell=0.5):
    doors = {
        name: [(x - 1, 5), (x + 1, 5), (x + 1, 7), (x - 1, 7)]
        for name, x in (("west", 0), ("east", (columns - 1) * cell))
    }
    grid = {
        "corner": (0, 0),
        "cell": cell,
        "shape": (rows, columns),
        "bits": packed(np.ones((rows, columns), bool)),
    }
    return Floor(**grid, exits=doors, to_metres=np.eye(3).tolist(), reach=1)


def crowds(frames):
    """Three people move and two pairs stand. A last place is kept for a walker."""
    people = torch.rand(frames, 8, 2) * 11.5
    people[:, [4, 6]] = people[:, [3, 5]] + 0.5
    return {
        "people": people,
        "step": torch.randn(frames, 8, 2) * 0.4,
        "present": (torch.arange(8) < 7).repeat(frames, 1),
        "group": torch.tensor([-1, -1, -1, 0, 0, 1, 1, -1]).repeat(frames, 1),
        "sparsity": (3 * torch.rand(frames, 4) ** 2).repeat_interleave(2, 1).roll(1, 1),
    }


def with_theta(theta=THETA, config=PAPER):
    energy = EnergyMap(config, floor())
    energy.log_theta.data = theta.log() / GAIN
    return energy


def test_the_map_is_the_papers_three_factors():
    torch.manual_seed(0)
    crowd, x = crowds(1), torch.tensor([2.0, 5.0])
    people, step, sparsity = (crowd[name][0] for name in ("people", "step", "sparsity"))
    d2 = [
        ((x - p).norm() + (x - p - s).norm()) ** 2 - s.norm() ** 2
        for p, s in zip(people[:3], step[:3], strict=True)
    ]
    d3 = [
        ((x - people[i : i + 2]).norm(dim=1).min() - BODY).relu() ** 2 + THETA[3] * sparsity[i]
        for i in (3, 5)
    ]
    layout, moving = THETA[0] / (2.5**2 + LEAST), sum(THETA[1] / (d + LEAST) for d in d2)
    assert with_theta()(crowd)[0, 10, 4].item() == pytest.approx(
        float(layout + moving + sum(THETA[2] / (d + LEAST) for d in d3)), rel=1e-3
    )
    assert with_theta(config=PAPER.model_copy(update={"groups": False}))(crowd)[
        0, 10, 4
    ].item() == pytest.approx(float(layout + moving), rel=1e-3)


def test_maximum_likelihood_recovers_known_theta():
    torch.manual_seed(0)
    frames, walkers = 60, 100
    crowd, true = crowds(frames), with_theta()
    drawn = torch.multinomial((-true(crowd)).flatten(1).softmax(1), walkers, replacement=True)
    joined = {
        "people": true.cells[drawn],
        "step": torch.zeros(frames, walkers, 2),
        "present": torch.ones(frames, walkers, dtype=torch.bool),
        "group": torch.full((frames, walkers), -1),
        "sparsity": torch.zeros(frames, walkers),
    }
    crowd = {name: torch.cat([crowd[name], joined[name]], 1) for name in crowd}
    learner = with_theta(torch.full((4,), 0.3))
    terms = learner.terms

    def without_the_walkers_own_push(
        crowd, frame
    ):  # They were drawn one at a time, each alone with the crowd.
        moving, nearness, groups = terms(crowd, frame)
        return moving, nearness * (torch.arange(len(nearness)) < 3)[:, None], groups

    learner.terms = without_the_walkers_own_push
    optimizer = torch.optim.LBFGS(learner.parameters(), lr=0.5, max_iter=30, line_search_fn="strong_wolfe")

    def loss():
        optimizer.zero_grad()
        (value := learner.nll(crowd, (torch.arange(8 + walkers) >= 8).expand(frames, -1))).backward()
        return value

    optimizer.step(loss)
    torch.testing.assert_close(learner.theta.detach(), THETA, rtol=0.2, atol=0)


def test_a_walker_is_left_out_of_their_own_map_and_z_is_their_frames():
    torch.manual_seed(0)
    crowd, energy = crowds(2), with_theta()
    crowd["people"][:, 7] = torch.tensor([2.0, 5.0])
    expected = -(-energy(crowd)).flatten(1).log_softmax(1)[:, 10 * 24 + 4].mean()
    crowd["present"][:, 7] = True
    torch.testing.assert_close(energy.nll(crowd, (torch.arange(8) == 7).expand(2, -1)), expected)


@pytest.mark.parametrize("contrast", [0, 1, 3])
def test_fast_marching_agrees_with_eikonalfm(contrast):
    speed = np.exp(contrast * ndimage.zoom(np.random.default_rng(0).uniform(-1, 1, (6, 9)), 12))
    speed[20:50, 40] /= 30  # a wall
    slowness = (1 / speed).astype(np.float32)
    exact = eikonalfm.fast_marching(speed, (30, 10), (1, 1), 1)
    np.testing.assert_allclose(march(slowness, [(10, 30)]), exact, rtol=1e-3)
    assert march(slowness, [(10, 30)], (70, 35))[35, 70] == pytest.approx(exact[35, 70], rel=1e-3)
    way = route(slowness, np.array([10.0, 30]), np.array([70.0, 35]), 200)
    assert cost(slowness, way) == pytest.approx(exact[35, 70], rel=0.1)


def test_a_route_bends_as_light_does():
    slowness = np.ones((120, 120), np.float32)
    slowness[60:] = 1.5
    way = route(slowness, np.array([5.0, 5]), np.array([110.0, 110]), 100)
    fast, slow = ((step[0] / np.hypot(*step)) for step in (way[45] - way[10], way[95] - way[70]))
    assert fast / slow == pytest.approx(1.5, rel=0.05)


@pytest.fixture
def ask():
    task = Route(step=0.4, floor=floor(30, 60))
    network = build(PAPER, task)
    network.map.log_theta.data = torch.tensor([0.1, 0.1, 2, 0.1]).log() / GAIN
    return lambda rows, question: task.answer(
        pd.DataFrame(rows, columns=["id", "time", "x", "y"]), network.infer, question=question
    )


GROUP = [(f"standing {n}", 0.4 * t, 15 + 0.3 * n, 6.2) for n in range(3) for t in range(-20, 80)]


def passing(name, berth):
    return [(name, 0.4 * t, 2 + t / 2, 6 - berth * np.sin(np.pi * t / 52)) for t in range(53)]


def test_a_route_goes_round_a_group_only_while_it_stands(ask):
    found = ask(
        [*GROUP, ("now", 0, 2, 6), ("now", 1, 28, 6), ("later", 40, 2, 6), ("later", 41, 28, 6)], "route"
    )
    straying = (found["y"] - 6).abs().groupby(found["id"]).max()
    assert straying["now"] > 1.5
    assert straying["later"] < 0.5
    assert found.query("id == 'now'").iloc[[0, -1]][["x", "y"]].to_numpy().tolist() == [[2, 6], [28, 6]]


def test_a_wide_berth_is_conservative_and_a_close_shave_aggressive(ask):
    found = ask([*GROUP, *passing("close", 0.7), *passing("wide", 4.5)], "personality").set_index("id")
    assert found.loc[["close", "wide"], "class"].tolist() == ["aggressive", "conservative"]


def test_the_papers_rule_ranks_the_exit_ahead_first(ask):
    found = ask(
        [(who, t, 1 + x if who == "a" else 28 - x, 6) for who in "ab" for _, t, x, _ in walk("", 35)],
        "destination",
    )
    assert found.query("rank == 1")[["id", "exit"]].to_numpy().tolist() == [["a", "east"], ["b", "west"]]


def test_groups_come_with_their_region_sparsity_and_time_stood(ask):
    last = ask(GROUP, "groups").iloc[-1]
    assert last[["x", "radius", "sparsity", "stood"]].tolist() == pytest.approx(
        [15.3, 0.3 + BODY, 0.4, 99 * 0.4]
    )
    with pytest.raises(DataError, match="off the floor"):
        ask([("pixels", 0, 900, 500)], "route")


def test_planted_detours_and_loiterers_rank_among_the_top_five_percent():
    data = simulated("concourse")
    task = Route.from_data(data, {})
    network = build(PAPER, task)
    network.fit_normalization(task.examples(data, data.names("train")))
    table = data.table[["agent", "time", "x", "y"]].rename(columns={"agent": "id"}).astype({"id": str})
    table = table[table.groupby("id")["x"].transform("std") > 0.5]  # Those who only stand take no walk.
    one = table[table["id"] == "100"]
    along = np.linspace(0, 1, len(one))
    loop = 3 * (np.exp(2j * np.pi * np.clip(2 * along - 0.5, 0, 1)) - 1)
    detour = one.assign(id="detour", x=one["x"] + loop.real, y=one["y"] + loop.imag)
    loiterer = one.assign(id="loiterer", time=one["time"] + 40 * (along > 0.5))
    ranked = task.answer(
        pd.concat([table, detour, loiterer], ignore_index=True), network.infer, question="abnormal"
    )
    assert {"detour", "loiterer"} <= set(ranked["id"][: len(ranked) // 20])

import numpy as np
import pandas as pd
import pytest
import torch

from footfall.data.public.ethucy import leave_one_out
from footfall.system.errors import DataError
from footfall.tasks.forecast.metrics import errors
from footfall.tasks.forecast.task import Forecast
from support.inputs import ethucy, tracks, walk

TASK = Forecast(step=0.4, damping=1)
COAST = TASK.baseline(None)[1]


@pytest.mark.parametrize(
    ("scene", "windows", "ade", "fde"),
    [
        ("eth", 364, 1.0755, 2.2819),
        ("hotel", 1197, 0.3194, 0.6142),
        ("univ", 24334, 0.5242, 1.1651),
        ("zara1", 2356, 0.4272, 0.9524),
        ("zara2", 5910, 0.3239, 0.7244),
    ],
)
def test_constant_velocity_scores_as_published(scene, windows, ade, fde):
    fold = leave_one_out(ethucy())[scene]
    scores = TASK.score(TASK.examples(fold, fold.names("test")), COAST)
    assert len(scores.table) == windows
    assert (scores.means()["ade"], scores.means()["fde"]) == pytest.approx((ade, fde), abs=1e-4)


def test_no_window_straddles_two_splits():
    data = tracks(hall=walk("a", 300))
    counts = [len(TASK.examples(data, data.names(split))) for split in ("train", "validation", "test")]
    assert counts == [180 - 19, 60 - 19, 60 - 19]


def test_neighbours_are_those_observed_whether_or_not_they_stay():
    data = tracks(
        hall=walk("stays", 20)
        + walk("leaves", 9, y=1)
        + walk("came", 14, 2.4, y=2)
        + walk("late", 12, 3.2, y=3)
    )
    inputs, targets = TASK.examples(data, data.names("train")).batch(np.array([0]))
    assert inputs["past"][:, -1, 1].tolist() == [2, 1, 0]
    assert inputs["seen"].sum(1).tolist() == [2, 8, 8]
    assert targets["present"].sum(1).tolist() == [12, 1, 12]
    assert targets["scored"].tolist() == [False, False, True]


def test_best_of_k_is_by_agent_and_joint_is_by_scene():
    offsets = torch.tensor([[1.0, 4.0], [3.0, 2.0], [5.0, 0.5]])  # [agents, K]
    samples = torch.stack([offsets, torch.zeros(3, 2)], -1)[:, :, None].expand(3, 2, 12, 2)
    best = torch.tensor([[0.0, 0.0], [0.0, 0.15], [0.0, 0.0]])[:, None].expand(3, 12, 2)
    targets = {"future": torch.zeros(3, 12, 2), "scored": torch.ones(3, dtype=torch.bool)}
    found = errors(
        {"scene": torch.tensor([0, 0, 1])}, targets, {"best": best, "samples": samples}, brief=False
    )
    assert found["min_ade"].tolist() == found["min_fde"].tolist() == [1, 2, 0.5]
    assert found["joint_ade"].tolist() == [1, 3, 0.5]
    assert found["collision_rate"].tolist() == [1, 1, 0]


def test_the_baseline_is_whichever_validates_better():
    braking = [(a, (20 * a + n) * 0.4, 5 * (1 - 0.9**n), a) for a in range(15) for n in range(20)]
    assert Forecast(step=0.4).baseline(tracks(hall=braking))[0] == "velocity damped by 0.9 a step"
    assert Forecast(step=0.4).baseline(tracks(hall=walk("a", 300)))[0] == "constant velocity"


@pytest.mark.parametrize("east", [0, 2_683_000], ids=["local", "map coordinates"])
def test_answers_go_onward_from_the_end_in_the_users_ids_and_times(east):
    rows = walk("Zoë", 100, start=7.03, speed=1.5, step=0.04) + walk("gone", 10, start=7.03, step=0.04)
    table = pd.DataFrame(rows, columns=["id", "time", "x", "y"]).assign(x=lambda t: t["x"] + east)
    answer = TASK.answer(table.sample(frac=1, random_state=0).reset_index(drop=True), COAST)
    assert list(answer) == ["id", "time", "x", "y"]
    assert set(answer["id"]) == {"Zoë"}
    np.testing.assert_allclose(answer["time"], 10.99 + 0.4 * np.arange(1, 13))
    np.testing.assert_allclose(answer["x"] - east, 1.5 * (answer["time"] - 7.03), atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="y"), "Missing: y"),
        (lambda t: t.assign(x="left"), "finite"),
        (lambda t: t[:0], "at least one row"),
        (lambda t: t.assign(time=0), "two rows at one time"),
    ],
)
def test_a_bad_question_is_refused_with_the_reason(change, message):
    with pytest.raises(DataError, match=message):
        TASK.answer(change(pd.DataFrame(walk(1, 8), columns=["id", "time", "x", "y"])), COAST)


def hall(people=12, steps=8, step=0.4):
    rows = [row for n in range(people) for row in walk(n, steps, y=n, speed=1.3, step=step)]
    return pd.DataFrame(rows, columns=["id", "time", "x", "y"])


def with_row(table, *row):
    return pd.concat([table, pd.DataFrame([row], columns=table.columns)], ignore_index=True)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (hall().eval("time = time * 1000"), "400 s apart.*milliseconds"),
        (hall(1, 2).eval("time = time * 1000"), "400 s apart.*milliseconds"),
        (hall(steps=1).eval("time = time + 1.8e12"), "milliseconds or nanoseconds"),
        (hall(steps=80, step=0.04).eval("time = time * 25"), "briskest is 0.052.*frames"),
        (hall().eval("x = x / 0.3048"), "median_speed is 4.27"),
        (hall().eval("x = x / 50").eval("y = y / 50"), "normalised"),
        (hall().eval("x = x * 1e200"), "not on Earth"),
        (with_row(hall(), 3, 3.2, -9999, 3), "The id 3 jumps 10,003 m"),
        (with_row(hall(), 3, 4.8, 6.2, 3), "The id 3 has a row at 4.8 s, which is 2 s after 11 others"),
        (with_row(hall(2), 99, 4.8, 6.2, 3), "The id 99 has a row at 4.8 s"),
        (hall().eval("time = time + 2 * (id == 0)"), "2 s after 11 others"),
    ],
)
def test_tracks_that_could_not_be_trained_on_are_refused(table, message):
    with pytest.raises(DataError, match=message):
        TASK.answer(table, COAST)


@pytest.mark.parametrize(
    ("table", "in_view"),
    [
        (hall(1).eval("x = x * 4"), 1),
        (hall().eval("x = 0"), 12),
        (hall(step=1.0), 12),
        (hall().eval("x = x * 4").assign(team="home"), 12),
        (hall().eval("x = x + 8 * (id == 0) * (time > 1)"), 12),
        (hall(4).query("id == 0 or time < 2"), 1),
        (hall().eval("time = time + 1.8e9"), 12),
    ],
    ids=[
        "a runner",
        "a queue",
        "1 Hz",
        "a fast break",
        "a swapped id",
        "three leave together",
        "epoch seconds",
    ],
)
def test_what_really_happens_is_answered(table, in_view):
    assert TASK.answer(table, COAST)["id"].nunique() == in_view

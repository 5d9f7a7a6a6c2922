import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import f1_score

from footfall.system.errors import DataError
from footfall.tasks.activity.examples import cut, whole_window_outputs
from footfall.tasks.activity.task import Activity
from support.inputs import asked, simulated


@pytest.fixture
def posed():
    data = simulated("wearable")
    task = Activity.from_data(data, {})
    return task, task.examples(data, data.names("test"))


def test_true_intervals_reach_neither_training_nor_any_batch(posed):
    task, examples = posed
    data = simulated("wearable")
    assert task.examples(data, data.names("train"), training=True).truth is None
    assert [set(part) for part in examples.batch(np.arange(2))] == [{"signal", "length"}, {"label"}]


def test_the_scores_are_those_of_their_definitions(posed):
    task, examples = posed
    count, start = len(examples), torch.tensor(examples.truth["start"].to_numpy())
    logits = torch.randn(count, 3, generator=torch.Generator().manual_seed(0))
    inside_and_outside = torch.stack([start, start + 200], 1)
    places = inside_and_outside[..., None] + torch.tensor([0, 10])
    evidence = torch.stack([torch.arange(count) % 3 == 0, torch.full((count,), 0.5)], 1)
    found = task.score(examples, lambda _: {"logits": logits, "places": places, "evidence": evidence}).means()
    assert found["accuracy"] == pytest.approx((logits.argmax(1) == examples.label).float().mean())
    assert found["macro_f1"] == pytest.approx(f1_score(examples.label, logits.argmax(1), average="macro"))
    assert (found["hit_rate"], found["stretches_visited"]) == pytest.approx((1 / 3, 1))


def test_a_champion_that_knows_other_classes_is_scored_by_name(posed):
    task, examples = posed
    older = task.model_copy(update={"classes": ("cycling", "stairs")})
    for logits, expected in [((0.0, 1.0), 1 / 3), ((1.0, 0.0), 0)]:
        answer = task.adapt_predictor(
            older,
            lambda i, x=logits: whole_window_outputs(
                torch.tensor(x).expand(len(i["length"]), -1), i["length"]
            ),
        )
        assert task.score(examples, answer, brief=True).means()["accuracy"] == pytest.approx(expected)
    assert task.adapt_predictor(task.model_copy(update={"rate": 20}), answer) is None


def test_windows_cover_each_interval_and_stay_inside_it():
    windows = cut(pd.DataFrame({"start": [0, 300], "end": [270, 350]}), 128, 64)
    assert windows.to_numpy().tolist() == [[0, 128], [64, 192], [128, 256], [142, 270], [300, 350]]


def hum(samples):
    return np.random.default_rng(0).normal(0, 0.01, samples)


def loudness(inputs):
    """Calls a piece by the second class where its first channel is high, and points at the highest sample."""
    peak, at = inputs["signal"][..., 0].max(1)
    places = torch.stack([at, at + 50], 1)[:, None]
    return {
        "logits": torch.stack([torch.full_like(peak, 0.5), peak], 1),
        "places": places,
        "evidence": peak[:, None],
    }


@pytest.mark.parametrize(
    ("dense", "expected"),
    [
        (False, [["loud", 1030, 1031]]),
        (True, [["quiet", 1000, 1030], ["loud", 1030, 1032], ["quiet", 1032, 1060]]),
    ],
)
def test_a_long_recording_is_answered_in_its_own_times(dense, expected):
    task = Activity(rate=50, channels=["level"], classes=["quiet", "loud"], dense=dense, length=100)
    table = pd.DataFrame(
        {"time": 1000 + np.arange(3000) / 50, "level": (np.arange(3000) == 1500) + hum(3000)}
    )
    assert task.answer(table, loudness)[["label", "start", "end"]].to_numpy().tolist() == expected
    with pytest.raises(DataError, match="Missing: level"):
        task.answer(table[["time"]], loudness)


def signal(time):
    return pd.DataFrame(
        {"time": time, "acc_x": 1 + hum(len(time)), "acc_y": hum(len(time)), "acc_z": hum(len(time))}
    )


def accelerometer(dense):
    return Activity(
        rate=50, channels=["acc_x", "acc_y", "acc_z"], classes=["quiet", "loud"], dense=dense, length=100
    )


def steady(inputs):
    return whole_window_outputs(torch.tensor([0.0, 1.0]).expand(len(inputs["length"]), -1), inputs["length"])


WALK = np.arange(3000) / 50
PAUSED = {
    "rows are missing": signal(np.append(WALK, WALK + 1860)),
    "a lone row lies in the gap": signal(np.concatenate([WALK, [900], WALK + 1860])),
    "one channel is empty": signal(np.arange(96_000) / 50).assign(
        acc_z=lambda rows: rows["acc_z"].where(~rows["time"].between(60, 1859.99))
    ),
}


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("pause", PAUSED)
def test_a_gap_comes_back_as_a_gap(dense, pause, tmp_path):
    PAUSED[pause].to_csv(tmp_path / "walk.csv", index=False)
    for table in (PAUSED[pause], asked("signals", tmp_path / "walk.csv", step=0.02).table):
        answer = accelerometer(dense).answer(table, steady)
        assert answer[["start", "end"]].to_numpy().tolist() == [[0, 60], [1860, 1920]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": WALK * 1e3}, "rate is 0.05.*milliseconds"),
        ({"time": WALK * 1e9}, "milliseconds"),
        ({"time": WALK / 3600}, "must be from 5 to 5000"),
        ({"time": WALK * 5}, "rate_ratio is 0.2"),
        ({"acc_x": 9.8 + hum(3000)}, "m/s²"),
        ({"acc_y": 0.0}, "acc_y of the recording.*off or stuck"),
        ({"acc_y": np.sin(WALK * 9).clip(-0.5, 0.5)}, "saturated"),
        ({"acc_y": np.nan}, "without a gap"),
        ({"time": WALK + np.arange(3000) // 10}, "needs 1 s of all channels without a gap"),
    ],
)
def test_signals_that_could_not_be_trained_on_are_refused(change, message):
    with pytest.raises(DataError, match=message):
        accelerometer(True).answer(signal(WALK).assign(**change), steady)

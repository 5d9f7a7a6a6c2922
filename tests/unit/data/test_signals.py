from functools import cache

import numpy as np
import pandas as pd
import pytest

from footfall.system.errors import DataError
from support.inputs import failures, read, real, simulated


def recording(time, person="a", label="walking", hertz=1):
    wave = np.sin(2 * np.pi * hertz * time)
    return pd.DataFrame(
        {"time": time, "person": person, "label": label, "ax": wave / 2, "ay": 1 + wave / 9, "az": wave / 5}
    )


def two(time=np.arange(1000) / 50):  # noqa: B008
    return pd.concat([recording(time), recording(time, "b", "jogging", 1.3)], ignore_index=True)


@pytest.fixture
def signals(tmp_path):
    def written(table, **options):
        table.to_csv(tmp_path / "phone.csv", index=False)
        return read("signals", tmp_path / "phone.csv", **options)

    return written


@pytest.mark.parametrize("rate", [50, 104, 400])
def test_other_rates_and_uneven_timestamps_are_resampled(signals, rate):
    time = (
        np.arange(20 * rate)
        + np.random.default_rng(0).uniform(-0.3, 0.3, 20 * rate) * (np.arange(20 * rate) > 0)
    ) / rate
    data = signals(two(time))
    assert (data.rate, data.channels, data.dense) == (50, ["acc_x", "acc_y", "acc_z"], False)
    np.testing.assert_allclose(
        data.samples[1:990, 0], np.sin(2 * np.pi * np.arange(1, 990) / 50) / 2, atol=0.005
    )
    assert failures(data) == []


def test_vibration_above_the_new_rate_does_not_alias(signals):
    assert signals(recording(np.arange(4000) / 400, hertz=49)).samples[1:-1, 0].std() < 0.01


def test_labels_that_change_mark_intervals(signals):
    data = signals(recording(np.arange(500) / 50, label=["sit"] * 200 + [None] * 100 + ["walk"] * 200))
    assert data.dense
    assert data.labelled[["start", "end", "label"]].to_numpy().tolist() == [
        [0, 200, "sit"],
        [300, 500, "walk"],
    ]


def test_one_stray_label_does_not_turn_weak_labels_into_intervals(signals):
    table = two()
    table.loc[5, "label"] = "walkin"
    with pytest.raises(DataError, match="changes or is empty within phone/a"):
        signals(table)


def in_si(table):
    return table.assign(**{axis: table[axis] * 9.80665 for axis in ("ax", "ay", "az")})


def test_metres_a_second_squared_become_g(signals):
    np.testing.assert_allclose(signals(in_si(two()), unit="m/s2").samples, signals(two()).samples, atol=2e-6)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (in_si, "m/s²"),
        (lambda t: t.assign(time=t["time"] * 1000), "milliseconds"),
        (lambda t: t[~t["time"].between(5, 8)], "two recordings"),
        (lambda t: t.assign(az=0), "stuck"),
        (lambda t: t.assign(ax=(4 * t["ax"]).clip(-1, 1)), "saturated"),
        (lambda t: t.assign(label=t["label"].replace("jogging", "Walking")), "differ only in case"),
        (lambda t: t.assign(label="walking"), "another activity"),
        (lambda t: t.assign(label=t["label"].replace("jogging", None)), "Label it"),
    ],
)
def test_the_contract_names_the_likely_cause(signals, spoil, cause):
    assert [cause in finding.cause for finding in failures(signals(spoil(two())))] == [True]


def test_two_recordings_that_cannot_be_told_apart_are_refused(signals):
    with pytest.raises(DataError, match="two rows at time 0"):
        signals(two().assign(person="a"))


def test_splits_are_by_person():
    data = simulated("wearable")
    assert len(data.groups) == 30
    assert (data.recordings.groupby("person")["split"].nunique() == 1).all()


def test_real_uci_har_has_the_published_split_counts_and_mean():
    data = read("uci-har", real("wearables/uci_har_inertial.tar.xz"))
    test = (data.recordings["split"] == "test").to_numpy()
    assert sorted(map(int, data.names("test"))) == [2, 4, 9, 10, 12, 13, 18, 20, 24]
    assert sorted(data.labelled["label"][test].value_counts()) == sorted([496, 471, 420, 491, 532, 537])
    mean = data.samples[np.repeat(~test, 128), 6:].mean(axis=0, dtype=float)
    np.testing.assert_allclose(mean, [0.804749, 0.028755, 0.086498], atol=1e-5)
    assert failures(data) == []


def test_real_hapt_is_read_whole():
    data = read("hapt", real("wearables/hapt_rawdata_acc.tar.bz2"))
    assert (len(data.recordings), len(data.samples)) == (61, 1_122_772)
    assert 1 - (data.labelled["end"] - data.labelled["start"]).sum() / len(data.samples) == pytest.approx(
        0.27, abs=0.005
    )
    assert failures(data) == []


@cache
def one_person(format, **options):
    return read(format, real("wearables/motionsense_sub1_full.tar.bz2"), options=options)


def test_real_motionsense_adds_gravity_to_the_users_acceleration():
    data = one_person("motionsense")
    start = data.recordings.set_index("name").loc["wlk_7/sub_1", "start"]
    np.testing.assert_allclose(data.samples[start, :4], [-0.048065, 1.405868, 0.113434, -0.350593], atol=1e-6)
    assert failures(data) == []


@pytest.mark.parametrize("targets", [1, 3])
def test_weak_sequences_follow_the_recipe(targets):
    data = one_person("motionsense-weak", targets=targets)
    assert data.samples.shape == (150 * 2048, 3)
    assert data.labelled["label"].value_counts().tolist() == [50, 50, 50]
    assert (data.truth.groupby("recording").size() == targets).all()
    assert (data.truth["end"] - data.truth["start"]).between(256 - 96, 256 + 96).all()
    np.testing.assert_allclose(data.samples.mean(axis=0), [0, 1.05, 0], atol=0.1)
    jogs = data.truth[data.labelled["label"].to_numpy()[data.truth["recording"]] == "jogging"]
    assert (
        np.mean([data.samples[a:b].std(axis=0).sum() for a, b in jogs[["start", "end"]].to_numpy()])
        > 1.2 * data.samples.std(axis=0).sum()
    )

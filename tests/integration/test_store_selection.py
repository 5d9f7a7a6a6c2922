"""A job's window, its weights by age, and training on more than fits in memory."""

import numpy as np
import pandas as pd
import pytest
import torch

from footfall.data.kinds.signals.data import Signals
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.store import selection, snapshots
from footfall.data.window import Window
from footfall.pipeline.jobs import Job
from footfall.system.errors import DataError, UsageError
from footfall.training.trainer import Trainer
from support.inputs import simulation
from support.jobs import QUICK, run
from support.stores import day


@pytest.fixture
def week(site):
    for number in range(1, 8):
        site.write(f"{number}.csv", day(number, 480, seed=number % 2))
    site.start()
    return site


def select(site, **window):
    selection._select.cache_clear()
    return selection.select(
        site.workspace, "hall", site.version.address, site.version.arrivals, Window(**window)
    )


def days(data):
    return sorted(map(int, data.table["recording"].unique()))


def test_a_window_counts_back_from_the_newest_data(week):
    assert days(select(week, last="2d1h").sample) == [5, 6, 7]
    assert days(select(week, since="2027-01-06").sample) == [6, 7]
    assert not select(week, since="2027-01-06").redraws
    with pytest.raises(DataError, match="no data since 2027-02-01"):
        select(week, since="2027-02-01")
    with pytest.raises(UsageError, match="write a date as"):
        Job.from_form("social-lstm", "hall", ["since=20270106"])


def test_a_clock_that_is_years_ahead_does_not_move_the_window(week):
    week.write("9000.csv", day(9000, 60))
    week.night()
    assert days(select(week, last="2d1h").sample) == [5, 6, 7, 9000]
    with pytest.raises(UsageError, match="last=30d"):
        Job.from_form("social-lstm", "hall", ["last=30"])


def test_data_without_dates_is_as_old_as_its_arrival(site):
    site.write("1.csv", day(0, seed=1))
    site.start()
    site.write("2.csv", day(0, seed=2))
    site.night()
    assert days(select(site, last="0.001s").sample) == [2]
    site.write("1.csv", day(0, seed=1).eval("x = x + 1"))
    site.night()
    assert days(select(site, last="0.001s").sample) == [2]


def test_each_half_life_of_age_halves_the_chance_of_being_drawn(week):
    weighted = select(week, half_life="2d")
    drawn = pd.concat(weighted.drawn(0, epoch) for epoch in range(300)).groupby("recording")["rows"].sum()
    shares = drawn / 300 / weighted.segments.groupby("recording")["rows"].sum()
    np.testing.assert_allclose(shares, 0.5 ** (np.arange(6, -1, -1) / 2), atol=0.05)


def test_what_does_not_fit_in_memory_is_drawn_afresh_each_epoch(week, monkeypatch, tmp_path):
    monkeypatch.setattr(Tracks, "sample_rows", most := week.version.rows // 3)
    loaded, load = [], snapshots.Snapshot.load
    monkeypatch.setattr(
        snapshots.Snapshot, "load", lambda own, wanted: loaded.append(wanted) or load(own, wanted)
    )
    job = Job.from_form("social-lstm", "hall", [*QUICK, "epochs=12", "epoch_size=128"])
    whole = Trainer.drawing(job.config(), {}, select(week))
    steps = whole.fit().steps
    assert days(whole.data) == [5, 6, 7]
    assert max(each["rows"].sum() for each in loaded) <= most
    assert pd.concat(loaded[1:])["group"].nunique() > 0.9 * week.version.groups

    def interrupt(progress, total):
        if progress.step == steps // 2 + 1:
            raise KeyboardInterrupt

    options = {"checkpoint": tmp_path / "checkpoint", "checkpoint_seconds": 0}
    with pytest.raises(KeyboardInterrupt):
        Trainer.drawing(job.config(), {}, select(week)).fit(on_step=interrupt, **options)
    (resumed := Trainer.drawing(job.config(), {}, select(week))).fit(**options)
    torch.testing.assert_close(resumed.network.state_dict(), whole.network.state_dict(), rtol=0, atol=0)


def test_a_sample_of_signals_has_every_person_and_label(site, monkeypatch):
    version = site.add(simulation("wearable")[1], format="signals")
    monkeypatch.setattr(Signals, "sample_rows", version.rows // 2)
    sample = select(site).sample
    assert len(sample.samples) <= version.rows // 2
    assert (len(sample.groups), sorted(set(sample.labelled["label"]))) == (
        version.groups,
        version.summary.labels,
    )
    assert set(sample.segments["digest"]) < set(select(site).segments["digest"])


def test_a_job_with_a_window_and_weights_says_so_and_reproduces(served, registry, tmp_path):
    from footfall import Client
    from footfall.pipeline import reproduction
    from footfall.registry import packaging

    for number in range(1, 5):
        day(number).to_csv(tmp_path / f"{number}.csv", index=False)
    (client := Client(served.root)).add_data("week", tmp_path, format="tracks")
    try:
        outcome = run("week", [*QUICK, "epochs=3", "since=2027-01-02", "half_life=1d", "processes=2"])
        day(5).to_csv(tmp_path / "5.csv", index=False)
        client.add_data("week")
        assert reproduction.reproduce(served, outcome.name, 1).identical
    finally:
        client.remove_data("week")
    seen = packaging.load(registry, outcome.name, 1).seen["groups"]
    assert {group.partition("@")[0] for group in seen} == {"2", "3", "4"}

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from footfall.system.errors import DataError
from support.inputs import failures, tracks, walk


@pytest.mark.parametrize("rate", [25, 29.97, 12, 3])
def test_a_straight_walk_is_exact_at_any_rate(rate):
    data = tracks(uneven=True, hall=walk("a", int(20 * rate), speed=1.3, step=1 / rate))
    assert data.step == 0.4
    np.testing.assert_allclose(data.table["time"], np.arange(50) * 0.4)
    np.testing.assert_allclose(data.table["x"], 1.3 * data.table["time"], atol=1e-6)
    assert not data.table["filled"].any()


@given(st.integers(0, 1000), st.floats(2, 8))
def test_no_position_depends_on_a_later_one(seed, now):
    random = np.random.default_rng(seed)
    time = np.cumsum(random.choice([0.04, 0.07, 0.1, 0.9], 120, p=[0.4, 0.3, 0.27, 0.03]))
    x = random.normal(size=120)
    seen = [
        tracks(
            uneven=True, hall=[("a", t, at + shift * (t > now), 0) for t, at in zip(time, x, strict=True)]
        ).table
        for shift in (0, 100)
    ]
    assert seen[0].query(f"time < {now} - 1e-3").equals(seen[1].query(f"time < {now} - 1e-3"))


def test_short_gaps_are_bridged_and_marked_and_long_ones_stay():
    rows = [row for row in walk("a", 250, step=0.04) if not (1.01 < row[1] < 1.9 or 4.01 < row[1] < 7.9)]
    data = tracks(uneven=True, hall=rows)
    assert data.table.query("filled")["time"].tolist() == [1.2, 1.6]
    assert data.table.query("4 < time < 8").empty
    assert failures(data) == []


def test_tracks_are_never_made_finer_than_they_came():
    assert tracks(hall=walk("a", 20, step=0.8)).step == 0.8
    with pytest.raises(DataError, match="would invent"):
        tracks(source={"step": 0.4}, hall=walk("a", 20, step=0.8))

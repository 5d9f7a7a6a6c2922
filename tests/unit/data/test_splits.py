from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from footfall.data import splits
from support.inputs import ethucy, read, real, tracks, walk

starts = st.integers(-500, 10**6).map(lambda tick: tick * 0.4)


def placed(data):
    return set(data.table[["recording", "time", "group", "split"]].itertuples(index=False))


@given(
    starts,
    st.integers(1, 400),
    st.integers(0, 300),
    st.integers(0, 300),
    st.sampled_from(["time", "recording"]),
)
def test_new_rows_and_recordings_move_no_old_row(start, steps, earlier, later, by):
    whole = walk("a", earlier + steps + later, start)
    old = tracks(source={"split_by": by}, hall=whole[earlier : earlier + steps])
    new = tracks(source={"split_by": by}, hall=whole, annex=walk("a", 50, y=1))
    assert placed(old) <= placed(new)


@given(starts)
def test_two_minutes_reach_all_three_splits(start):
    assert set(tracks(hall=walk("a", 300, start)).groups["split"]) == set(splits.SPLITS)


def test_names_fall_three_to_one_to_one():
    counts = Counter(splits.split_of_name(f"person {n}") for n in range(5000))
    np.testing.assert_allclose([counts[split] for split in splits.SPLITS], [3000, 1000, 1000], rtol=0.1)


def test_adding_a_real_recording_moves_no_old_group():
    seven = read("ethucy", *sorted(real("pedestrians/ethucy").iterdir())[1:]).groups
    assert ethucy().groups.loc[seven.index].equals(seven)

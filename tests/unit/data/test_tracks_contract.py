import numpy as np
import pytest

from support.inputs import ethucy, failures, read, real, tracks, walk

GOOD = walk("a", 40) + walk("b", 40, y=3)


def scaled(space=1, time=1):
    return [(agent, t * time, x * space, y * space) for agent, t, x, y in GOOD]


def test_real_ethucy_passes_with_its_fast_file():
    assert failures(ethucy()) == []


def test_a_gap_and_people_who_stand_are_ordinary():
    standing = [row for agent in "cdefg" for row in walk(agent, 100, speed=0)]
    assert failures(tracks(hall=GOOD[:10] + GOOD[20:] + standing)) == []


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (scaled(space=45), "pixels"),
        (scaled(space=1 / 16), "normalised to 0..1"),
        (scaled(space=4.3), "smaller unit"),
        ([*GOOD, ("c", 0.0, np.nan, 0.0)], "no position"),
        ([*GOOD, ("c", 0.0, 0.0, np.inf)], "no position"),
        ([*GOOD, ("c", np.nan, 0.0, 0.0)], "no position"),
        ([*GOOD, GOOD[3]], "repeated"),
        ([*GOOD, ("a", 0.55, 0.55, 0.0)], "uneven"),
    ],
    ids=["pixels", "0..1", "feet", "nan", "infinity", "no time", "duplicate", "uneven"],
)
def test_one_bad_recording_is_found_with_its_cause_and_example_rows(rows, cause):
    (finding,) = failures(tracks(good=walk("z", 5000), bad=rows))
    assert cause in finding.cause
    assert finding.examples
    assert all(example.startswith("recording bad, agent ") for example in finding.examples)


def test_a_frame_rate_that_is_too_low_is_found():
    (finding,) = failures(tracks(slow=scaled(time=10)))
    assert "--fps" in finding.cause


def test_the_real_normalised_file_is_never_taken_for_metres(tmp_path):
    np.savetxt(
        tmp_path / "hotel.txt", np.loadtxt(real("pedestrians/normalised/pixel_pos.csv"), delimiter=",").T
    )
    assert "0..1" in failures(read("ethucy", tmp_path))[0].cause

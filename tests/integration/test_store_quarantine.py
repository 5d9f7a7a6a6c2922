"""Rubbish in the exports: a bad file waits in quarantine, a bad row becomes a gap, and the rest goes on."""

import shutil

import numpy as np
import pandas as pd
import pytest

from footfall.config import params
from footfall.data.store import snapshots
from footfall.system.errors import DataError, UsageError
from support.inputs import simulation
from support.stores import day, quarantined

RUBBISH = {
    "closed.csv": ("time,id,x,y\n", "has no rows"),
    "empty.csv": ("", "no column for time"),
    "pixels.csv": (day(7).eval("x = x * 50"), "look like pixels"),
    "slow.csv": ("time,id,x,y\n0,1,0,0\n1,1,1.5,0\n2,1,3,0\n", "a row every 1 s"),
    "text.csv": (day(8).to_csv(index=False) + "1,2,three,4\n", "'three'"),
    "broken.zip": ("PK", "broken.zip"),
    "lost.csv": (day(9).assign(x=lambda rows: rows["x"].mask(rows["id"] % 5 == 0, -9999)), "at most 2% may"),
}


@pytest.mark.parametrize("at_first", [True, False], ids=["at the first ingest", "on a later night"])
def test_bad_files_are_quarantined_with_their_reasons_and_tried_again_when_they_change(site, at_first):
    site.write("1.csv", day(1))
    if not at_first:
        site.start()
    site.write("2.csv", day(2))
    for name, (content, _) in RUBBISH.items():
        site.write(name, content)
    reasons = quarantined(version := site.start() if at_first else site.night())
    assert {name: words in reasons[name] for name, (_, words) in RUBBISH.items()} == dict.fromkeys(
        reasons, True
    )
    assert version.summary.rate == 2.5
    assert site.holds(day(1), day(2))

    site.write("pixels.csv", day(7))
    (site.folder / "closed.csv").unlink()
    assert set(quarantined(site.night())) == set(RUBBISH) - {"pixels.csv", "closed.csv"}
    assert site.holds(day(1), day(2), day(7))


def test_adding_nothing_but_bad_data_fails_and_changes_nothing(site, tmp_path):
    bad = site.write("closed.csv", "time,id,x,y\n")
    with pytest.raises(DataError, match="has no rows"):
        site.start()
    assert params.load(site.workspace).datasets == {}
    site.write("1.csv", day(1))
    version = site.start()
    for path in (bad, shutil.copy(bad, tmp_path / "other.csv")):
        with pytest.raises(DataError, match="has no rows"):
            site.add(path)
    assert (site.version, params.load(site.workspace).source("hall").paths) == (version, ["exports"])
    assert list(quarantined(site.start())) == ["closed.csv"]


def test_a_good_file_that_turns_bad_keeps_its_data(site):
    site.write("today.csv", day(1))
    site.start()
    site.write("today.csv", "time,id,x,y\n")
    assert list(quarantined(site.night())) == ["today.csv"]
    site.write("today.csv", day(3))
    assert site.night().quarantined == []
    assert site.holds(day(1), day(3))


def test_most_files_settle_the_step(site):
    site.write("fast.csv", day(1, 1200))
    for number in (2, 3):
        site.write(f"{number}.csv", day(number).eval("time = time * 2 - time.min()"))
    assert (site.start().summary.rate, site.version.quarantined) == (1.25, [])


def test_a_large_bad_file_does_not_settle_the_step(site):
    site.write("frames.csv", day(0, 1200).eval("time = time * 25"))
    site.write("2.csv", day(2))
    assert list(quarantined(site.start())) == ["frames.csv"]
    assert site.holds(day(2))


@pytest.mark.parametrize(
    ("column", "wrong"),
    [
        ("time", lambda time: time * 1000),
        ("time", lambda time: time * 0),
        ("time", lambda time: time * np.nan),
        ("x", lambda x: x * 0 - 9999),
        ("y", lambda y: y * np.inf),
        ("y", lambda y: y * np.nan),
        ("x", lambda x: x + 20),
    ],
    ids=["milliseconds", "time zero", "no time", "placeholder", "infinity", "one coordinate", "a leap"],
)
def test_a_few_impossible_rows_become_gaps_with_their_lines(site, column, wrong):
    rows, bad = day(1), [0, 700, 1500]
    rows.loc[bad, column] = wrong(rows.loc[bad, column])
    site.write("1.csv", "A title\n\n" + rows.to_csv(index=False))
    assert "1.csv, lines 4, 704, 1504: 3 rows have an impossible time or position" in site.start().notes[0]
    measured = site.table().query("not filled")
    assert len(measured) == len(rows) - 3
    assert measured[["x", "y"]].abs().max().max() < 10


def test_a_file_that_is_cut_inside_a_number_gives_its_whole_lines_and_later_the_rest(site):
    text = day(1).to_csv(index=False, float_format="%.3f")
    site.write("1.csv", text[: text.index("\n", 30_000) - 2])
    assert "ends in the middle of a line" in site.start().notes[0]
    assert site.holds(day(1)[: text[:30_000].count("\n") - 1])
    site.write("1.csv", text.rstrip())
    assert (site.changes(), site.version.notes) == ({"1.csv": "grown"}, [])
    site.write("1.csv", text[: text.index("\n", 20_000) - 2])  # A copy that broke off withdraws nothing.
    site.night()
    assert site.holds(day(1))


def signal(seed, person, label, seconds=20, **columns):
    values = np.random.default_rng(seed).normal(0, 0.4, (50 * seconds, 3)).round(3)
    rows = pd.DataFrame(values, columns=["acc_x", "acc_y", "acc_z"])
    return rows.assign(time=rows.index / 50, person=person, label=label, **columns)


def test_signals_are_checked_across_files(site):
    site.write("a.csv", signal(0, "ann", "walk"))
    with pytest.raises(DataError, match="at least two labels"):
        site.start("signals")
    site.write("b.csv", signal(1, "bo", "run"))
    site.start("signals")
    site.write("c.csv", signal(2, "cy", "walk"))
    site.write("case.csv", signal(3, "di", "Walk"))
    site.write("copy.csv", signal(0, "ann", "walk"))
    site.write("relabelled.csv", signal(1, "bo", "walk"))
    site.write("gyro.csv", signal(4, "ed", "run", gyro_x=np.arange(1000) / 1000))
    reasons = quarantined(version := site.night())
    assert "spelled one way" in reasons.pop("case.csv")
    assert "labelled differently" in reasons.pop("relabelled.csv")
    assert "the dataset has acc_x, acc_y, acc_z" in reasons.pop("gyro.csv")
    assert (reasons, version.rows, version.summary.people, version.summary.labels) == (
        {},
        3000,
        3,
        ["run", "walk"],
    )

    (site.folder / "b.csv").unlink()  # Now it is the same recording, put right.
    site.write("relabelled.csv", signal(1, "bo", "walk"))
    site.write("a.csv", signal(0, "ann", "walk", seconds=30))
    site.write("c.csv", signal(5, "flo", "sit"))
    site.night()
    labels = site.table().groupby("person", observed=True)["label"].agg(["first", "size"])
    assert labels.to_numpy().tolist() == [["walk", 1500], ["walk", 1000], ["walk", 1000], ["sit", 1000]]


def test_a_rolling_export_of_signals_keeps_its_history(site):
    rows = signal(0, "ann", np.repeat(["walk", "run"] * 7, 500), seconds=140)
    for start in (0, 20, 20, 40, 80):
        site.write("ann.csv", rows[50 * start : 50 * (start + 60)])
        site.night() if start else site.start("signals")
        table, expected = site.table().sort_values("time"), rows[: 50 * (start + 60)]
        np.testing.assert_allclose(table[["time", "acc_x"]], expected[["time", "acc_x"]], atol=1e-6)
        assert list(table["label"]) == list(expected["label"])


def test_impossible_samples_become_gaps(site):
    rows = pd.concat([signal(0, "ann", "walk"), signal(1, "bo", "run")], ignore_index=True).eval(
        "time = time + 1.8e9"
    )
    rows.loc[10, "acc_x"], rows.loc[20, "time"], rows.loc[30, "acc_y"] = -9999, 1.8e12, 12
    site.write("a.csv", rows)
    assert "a.csv, lines 12, 22: 2 rows have an impossible time or value" in " ".join(
        site.start("signals").notes
    )
    assert (len(table := site.table()), table["acc_x"].min() > -3, table["acc_y"].max()) == (2000, True, 12)


def test_one_persons_recordings_can_be_split_by_recording(site):
    for number in range(15):
        site.write(f"{number}.csv", signal(number, "ann", "walk" if number % 2 else "run"))
    assert site.start("signals").groups == 1
    version = site.add(split_by="recording")
    assert (version.groups, set(version.summary.splits)) == (15, {"train", "validation", "test"})


def test_games_whose_ids_share_a_last_digit_fill_the_splits(site):
    site.folder.mkdir()
    for game, file in enumerate(sorted(simulation("basketball")[1].glob("*.txt"))[:20]):
        shutil.copy(file, site.folder / f"A_B_{game}5_1_0.txt")
    assert len(site.start("nba-clips").summary.splits) == 3
    assert params.load(site.workspace).source("hall").split_by == "hash"
    stuck = site.add(split_by="recording")
    assert "--split-by hash" in snapshots.load(site.workspace, "hall", stuck.address).advice()


def test_clips_come_and_go_one_by_one(site):
    source, folder = simulation("motion")
    files = sorted(folder.rglob("*.mp4"))[::12]
    for file in files:
        (site.folder / file.parent.name).mkdir(parents=True, exist_ok=True)
    for file in files[:-1]:
        shutil.copy(file, site.folder / file.parent.name)
    first = site.start("clips", options=source.options)
    shutil.rmtree(site.folder / files[0].parent.name)
    shutil.copy(files[-1], site.folder / files[-1].parent.name)
    site.write(f"{files[-1].parent.name}/cut.mp4", "not a video")
    version = site.night()
    assert (version.rows, list(quarantined(version))) == (len(files), ["cut.mp4"])
    with pytest.raises(UsageError, match="Give more of its path"):
        site.forget(files[1].name)
    site.forget(f"{files[1].parent.name}/{files[1].name}")
    after = snapshots.load(site.workspace, "hall", site.version.address)
    assert len(after.store) == after.table["frames"].sum()
    assert len(after.table) == len(files) - 1 == first.rows

"""Files come, grow, are corrected, are renamed and go. The dataset holds each accepted row once."""

import gzip

import numpy as np
import pandas as pd
import pytest

from footfall.data.kinds.signals.data import Signals
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers import _tables
from footfall.data.readers import tracks as tracks_reader
from footfall.data.store import ledger, selection, snapshots
from footfall.system.errors import DataError, UsageError
from support.inputs import read, simulation
from support.stores import day, quarantined


def until(rows, seconds):
    return rows[rows["time"] < rows["time"].min() + seconds]


def test_data_stays_when_its_source_goes_and_gc_frees_none_of_it(site):
    for number in range(1, 5):
        site.write(f"{number}.csv", day(number))
    site.start()
    for file in site.folder.iterdir():
        file.unlink()
    site.write("5.csv", day(5))
    assert site.changes() == {"5.csv": "new", **{f"{number}.csv": "gone" for number in range(1, 5)}}
    site.gc()
    (site.folder / "5.csv").unlink()
    site.folder.rmdir()
    assert site.night().absent == ["exports"]
    assert site.holds(*map(day, range(1, 6)))
    assert site.changes() == {}


def test_only_new_files_are_opened_and_the_hash_is_that_of_reading_all(site, monkeypatch):
    opened, blocks = [], tracks_reader.Export.blocks
    monkeypatch.setattr(tracks_reader.Export, "blocks", lambda own: opened.append(own.name) or blocks(own))
    site.write("1.csv", day(1))
    site.start()
    for number in (2, 3):
        site.write(f"{number}.csv", day(number))
        version = site.night()
    assert opened == ["1", "2", "3"]
    assert version.hash == read("tracks", site.folder).hash()
    assert version.summary.tracks == sum(day(number)["id"].nunique() for number in (1, 2, 3))
    assert version.summary.seconds == pytest.approx(sum(np.ptp(day(n)["time"]) + 0.4 for n in (1, 2, 3)))


def test_a_file_that_grows_adds_its_new_rows_and_the_old_ones_keep_their_arrival(site):
    rows = day(1, 1200)
    site.write("log.csv", until(rows, 1000))
    first, size = site.start(), site.stored_bytes()
    site.write("log.csv", rows)
    (change,) = (second := site.night()).changes
    assert (change.what, change.added - change.removed) == ("grown", second.rows - first.rows)
    assert site.holds(rows)
    assert site.stored_bytes() < 1.4 * size
    own = selection.with_dates(
        snapshots.open_version(site.workspace, "hall", second.address), second.arrivals
    )
    old = own["end"] < rows["time"].min() + 970
    assert set(own["arrived"][old]) == {first.added.timestamp()}
    assert own["arrived"].iloc[-1] == second.added.timestamp()
    assert len(site.table(first)) == first.rows


@pytest.mark.parametrize("number", [0, 1], ids=["clock from zero", "calendar"])
@pytest.mark.parametrize(
    "correct",
    [
        lambda rows: rows.assign(x=rows["x"] + 1),
        lambda rows: rows[rows["id"] != 30],
        lambda rows: rows[rows["id"] % 7 != 1],
        lambda rows: until(rows, 150).eval("y = y + 1"),
    ],
    ids=["moved", "one id less", "many ids less", "shorter"],
)
def test_a_corrected_file_replaces_its_earlier_content(site, correct, number):
    site.write("a.csv", day(number))
    site.write("b.csv", day(2))
    first = site.start()
    site.write("a.csv", correct(day(number)))
    assert site.changes() == {"a.csv": "corrected"}
    assert site.holds(correct(day(number)), day(2))
    site.gc()
    assert site.version.hash == read("tracks", site.folder).hash() != first.hash


def test_a_correction_replaces_although_a_copy_was_kept(site):
    site.write("1.csv", day(1))
    site.start()
    site.write("1 copy.csv", day(1))
    site.night()
    site.write("1.csv", moved := day(1).eval("x = x + 1"))
    assert site.changes() == {"1.csv": "corrected"}
    assert site.holds(moved)


def test_a_file_that_only_loses_its_end_withdraws_nothing(site):
    site.write("1.csv", day(1))
    site.start()
    site.write("1.csv", until(day(1), 150))
    assert site.changes() == {"1.csv": "shortened"}
    assert site.holds(day(1))


def test_a_reused_name_adds_and_its_last_content_can_still_be_corrected(site):
    site.write("today.csv", day(1))
    site.start()
    for number in (2, 3):
        site.write("today.csv", day(number))
        assert site.changes() == {"today.csv": "reused"}
    site.write("today.csv", moved := day(3).eval("y = y + 2"))
    assert site.changes() == {"today.csv": "corrected"}
    assert site.holds(day(1), day(2), moved)
    assert list(site.table()["recording"].unique()) == ["today", "today#2", "today#3"]


def test_a_rolling_export_loses_nothing_and_repeats_nothing(site):
    rows = day(1, 1200)
    start = rows["time"] - rows["time"].min()
    site.write("week.csv", rows[start < 500])
    site.start()
    for low in (130, 400, 710):
        site.write("week.csv", rows[start.between(low, low + 500, "left")])
        assert site.changes() == {"week.csv": "grown"}
    assert site.holds(rows)
    site.write("week.csv", late := rows[start >= 720].eval("x = x + 1"))
    site.night()
    assert len(site.table().query(f"time < {rows['time'].min() + 690}")) == (start < 690).sum()
    assert site.table()["x"].iloc[-1] in set(late["x"].round(3))


@pytest.mark.parametrize("numbers", [(1, 2), (0, 0)], ids=["calendar", "clock from zero"])
def test_a_log_that_grew_and_was_rotated_counts_once(site, numbers):
    first, second = day(numbers[0], seed=1), day(numbers[1], seed=2)
    site.write("today.csv", until(first, 130))
    site.start()
    (site.folder / "yesterday.csv.gz").write_bytes(gzip.compress(first.to_csv(index=False).encode()))
    site.write("today.csv", second)
    assert site.changes() == {"yesterday.csv": "new", "today.csv": "reused"}
    assert site.holds(first, second)


def test_a_copy_and_an_export_that_repeats_days_count_once(site):
    site.write("1.csv", day(1))
    site.write("1 copy.csv", day(1))
    site.write("2.csv", day(2))
    assert {each.file: each.what for each in site.start().changes}["exports/1 copy.csv"] == "copy"
    site.write("month.csv", pd.concat(map(day, (1, 2, 3))))
    site.night()
    assert site.holds(day(1), day(2), day(3))
    (site.folder / "month.csv").unlink()
    for name in ("1.csv", "2.csv"):
        site.write(name, (site.folder / name).read_text())
    assert site.changes() == {"month.csv": "gone"}
    assert site.holds(day(1), day(2), day(3))


def test_overlapping_exports_under_new_names_are_corrected_and_forgotten_by_their_own_times(site):
    def export(*numbers):
        return pd.concat(map(day, numbers))

    site.write("a.csv", export(1, 2, 3))
    site.start()
    for name, first in (("b.csv", 2), ("c.csv", 3)):
        site.write(name, export(first, first + 1, first + 2))
        site.night()
    (site.folder / "a.csv").unlink()
    site.write("c.csv", pd.concat([export(3, 4), moved := day(5).eval("x = x + 1")]))
    assert site.changes() == {"a.csv": "gone", "c.csv": "corrected"}
    assert site.holds(export(1, 2, 3, 4), moved)
    site.forget("b.csv")
    site.write("c.csv", (site.folder / "c.csv").read_text())
    site.night()
    assert site.holds(day(1), moved)


def test_touching_files_or_losing_the_ledger_changes_nothing(site):
    site.write("today.csv", day(1))
    site.start()
    site.write("today.csv", day(2))
    before = site.night()
    site.write("today.csv", day(2))
    assert (site.changes(), site.version.address) == ({}, before.address)
    (site.workspace.versions("hall") / "ledger.json").write_text("<<<<<<<")
    site.write("today.csv", day(2))
    assert site.night().address == before.address
    assert list(ledger.load(site.workspace, "hall").entries["exports/today.csv"].holds) == ["today#2"]


@pytest.mark.parametrize("order", ["time", "id"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_file_that_is_read_in_pieces_equals_one_that_is_read_whole(site, monkeypatch, order, suffix):
    rows = pd.concat(day(1, 1200, seed).assign(camera=f"c{seed}") for seed in (1, 2)).sort_values(
        order, kind="stable"
    )
    rows["time"] += np.random.default_rng(0).uniform(0, 0.1, len(rows)).round(2)
    site.folder.mkdir()
    getattr(rows, f"to_{suffix}")(site.folder / f"large.{suffix}", index=False)
    whole = read("tracks", site.folder)
    monkeypatch.setattr(_tables, "BLOCK_BYTES", 50_000)
    monkeypatch.setattr(Tracks, "part_rows", 5000)
    version = site.start()
    assert len(snapshots.open_version(site.workspace, "hall", version.address).manifest.parts) > 4
    assert (version.hash, version.summary.tracks) == (whole.hash(), whole.segments["tracks"].sum())
    pd.testing.assert_frame_equal(site.table(), whole.to_frame(), check_categorical=False)


def test_signals_that_are_read_in_pieces_equal_those_that_are_read_whole(site, monkeypatch):
    files = sorted(simulation("wearable")[1].glob("*.csv"))
    site.write("large.csv", pd.concat(map(pd.read_csv, files)).sample(frac=1, random_state=0))
    whole = read("signals", site.folder)
    monkeypatch.setattr(_tables, "BLOCK_BYTES", 300_000)
    monkeypatch.setattr(Signals, "part_rows", 20_000)
    version = site.start("signals")
    assert len(snapshots.open_version(site.workspace, "hall", version.address).manifest.parts) > 4
    assert version.hash == whole.hash() == read("signals", *files).hash()
    assert snapshots.load(site.workspace, "hall", version.address).hash() == version.hash


def pixels(rows, scale):
    return rows.assign(x=rows["x"] / scale, y=rows["y"] / scale)


def test_a_second_camera_has_its_own_calibration(site):
    site.write("north/1.csv", pixels(day(1), 0.02))
    site.add(site.folder / "north", format="tracks", scale=0.02)
    site.write("south/1.csv", pixels(day(2), 0.05).rename(columns={"id": "tag"}))
    site.add(site.folder / "south", scale=0.05, columns={"id": "tag"})
    site.write("south/2.csv", pixels(day(3), 0.05).rename(columns={"id": "tag"}))
    site.write("north/2.csv", pixels(day(4), 0.02))
    site.night()
    assert site.holds(*map(day, (1, 2, 3, 4)))
    with pytest.raises(UsageError, match="holds for all of hall"):
        site.add(site.write("east/1.csv", day(5)).parent, step=0.8)


def test_a_camera_that_moved_has_a_calibration_from_that_moment(site):
    site.write("1.csv", pixels(day(1), 0.02))
    site.start(scale=0.02)
    before = until(day(2), 120 - day(2)["time"].min() % 24)
    after = day(2).drop(before.index).eval("id = id + 1000")
    site.write("2.csv", pd.concat([pixels(before, 0.02), pixels(after, 0.002)]))
    site.write("3.csv", pixels(day(3), 0.002))
    assert set(quarantined(site.night())) == {"2.csv", "3.csv"}
    assert site.add(scale=0.002, since="2027-01-02T08:02").quarantined == []
    assert site.holds(day(1), before, after, day(3))


def test_a_date_in_the_name_stands_in_for_a_clock_from_zero(site):
    site.write("hall_2027-01-01.csv", day(0, seed=1))
    site.start()
    site.write("hall_20270105_0800.csv", pixels(day(0, seed=2), 0.01))
    site.add(unit="cm", since="2027-01-05")
    assert site.holds(day(0, seed=1), day(0, seed=2))


def test_a_calibration_file_that_is_replaced_is_for_the_files_that_come_after_it(site):
    def boxes(rows, scale):
        frame, (left, bottom) = (
            (rows["time"] * 25).round().astype(int) + 1,
            (rows[axis] / scale for axis in "xy"),
        )
        return (
            pd.concat([frame, rows["id"], left - 9, bottom - 39], axis=1)
            .assign(w=20, h=40, c=1)
            .to_csv(index=False, header=False)
        )

    site.write("north/H.txt", "0.02 0 0\n0 0.02 0\n0 0 1")
    site.write("north/1.txt", boxes(day(0, seed=1), 0.02))
    site.start("mot", fps=25)
    site.write("north/H.txt", "0.03 0 0\n0 0.03 0\n0 0 1")
    site.write("north/2.txt", boxes(day(0, seed=2), 0.03))
    site.write("south/H.txt", "0.05 0 0\n0 0.05 0\n0 0 1")
    site.write("south/1.txt", boxes(day(0, seed=3), 0.05))
    assert [change.file for change in site.night().changes] == ["exports/north/2.txt", "exports/south/1.txt"]
    assert site.holds(*(day(0, seed=seed) for seed in (1, 2, 3)))


def test_options_that_are_put_right_read_the_files_again(site):
    site.write("1.csv", day(0).rename(columns={"time": "frame"}).eval("frame = 90000 + frame * 25"))
    site.start(fps=20)
    assert site.add(fps=25, step=0.4).rows == len(day(0))
    assert site.holds(day(0).eval("time = time + 3600"))
    with pytest.raises(DataError, match="pixels"):
        site.add(fps=250)
    site.write("2.csv", day(0, seed=2).rename(columns={"time": "frame"}).eval("frame = frame * 25"))
    (site.folder / "1.csv").unlink()
    with pytest.raises(DataError, match="1 cannot be read again"):
        site.add(step=0.8)
    assert site.add(site.folder, format="tracks", fps=25, step=0.8, replace=True).summary.recordings == 1


@pytest.mark.parametrize("seed", range(4))
def test_any_history_of_exports_leaves_each_row_once(site, seed):
    """Exports overlap at random, under a few names that are reused. Any may be deleted, or touched."""
    random, rows = np.random.default_rng(seed), day(1, 1200)
    seconds, end = rows["time"] - rows["time"].min(), 200
    site.write("0.csv", rows[seconds < end])
    site.start()
    while end < 1200:
        start, end = max(0, end - random.integers(100, 400)), end + random.integers(0, 200)
        for file in sorted(site.folder.iterdir()):
            [file.unlink, file.touch, file.exists][random.integers(3)]()
        site.write(f"{random.integers(3)}.csv", rows[seconds.between(start, end, "left")])
        site.night()
        assert site.holds(rows[seconds < end])

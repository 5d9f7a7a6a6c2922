"""Data leaves the store only when the user says so, and then no copy of it is left."""

import shutil

import pandas as pd
import pytest

from footfall.data.store import ingestion, ledger, retention, snapshots, versions
from footfall.pipeline import inspection
from footfall.system.errors import DataError, UsageError
from support import releases
from support.stores import DAY, NEW_YEAR, day


def days_on_disk(workspace):
    """In any table of tracks under the workspace, DVC's cache included."""
    days = set()
    for file in workspace.root.rglob("*"):
        if (
            file.is_file()
            and file.read_bytes()[:4] == b"PAR1"
            and "agent" in (table := pd.read_parquet(file))
        ):
            days |= set((table["time"] - NEW_YEAR) // DAY + 1)
    return days


def test_what_is_forgotten_is_deleted_from_every_version_and_does_not_come_back(site):
    for number in (1, 2, 3):
        site.write(f"{number}.csv", day(number)[:2000])
    first = site.start()
    site.write("4.csv", day(4))
    site.night()
    done = site.forget("2.csv")
    assert (done.rows, done.recordings, days_on_disk(site.workspace)) == (2000, ["2"], {1, 3, 4})
    assert (
        site.version.arrivals[
            snapshots.open_version(site.workspace, "hall", site.version.address).manifest.parts[0].id
        ]
        == first.added
    )
    with pytest.raises(DataError, match="forgotten"):
        site.table(first)
    assert site.forget("exports/2.csv").rows == 0
    with pytest.raises(UsageError, match=r"no data of the file, recording or person 5\.csv"):
        site.forget("1.csv", "5.csv")

    site.write("copy of 2.csv", day(2)[:2000])
    file = site.write("2.csv", day(2)[:2000])
    assert site.changes() == {"2.csv": "forgotten", "copy of 2.csv": "forgotten"}
    site.add(options={}, columns={"id": "id"})
    assert site.holds(day(1)[:2000], day(3)[:2000], day(4))
    site.add(file)
    assert site.version.rows == 6000 + len(day(4))


def test_all_that_came_under_a_name_or_a_glob_goes_and_the_name_can_be_used_again(site):
    site.write("today.csv", day(1))
    site.start()
    site.write("today.csv", day(2))
    site.write("2027/3.csv", day(3))
    site.night()
    assert site.forget("today.csv").recordings == ["today", "today#2"]
    site.write("today.csv", day(4))
    site.night()
    assert site.holds(day(3), day(4))
    site.forget("*.csv")
    assert (site.version.rows, days_on_disk(site.workspace), site.night().rows) == (0, set(), 0)
    site.write("5.csv", day(5))
    site.night()
    assert site.holds(day(5))


def test_replaced_data_stays_through_gc_and_through_forgetting_its_neighbour(site):
    site.write("1.csv", day(1))
    site.write("2.csv", day(2))
    site.start()
    site.add(site.write("other/3.csv", day(3)).parent, format="tracks", replace=True)
    assert site.gc().items == []
    site.forget("2.csv")
    site.gc()
    assert days_on_disk(site.workspace) == {1, 3}
    assert site.gc(replaced=True).bytes > 0
    assert days_on_disk(site.workspace) == {3}
    ingestion.remove(site.workspace, "hall")
    site.gc()
    assert days_on_disk(site.workspace) == {3}
    site.gc(replaced=True)
    assert days_on_disk(site.workspace) == set()


@pytest.mark.parametrize("then", ["night", "gc"])
def test_forgetting_that_was_cut_short_is_finished_by_whatever_comes_next(site, monkeypatch, then):
    for number in (1, 2):
        site.write(f"{number}.csv", day(number))
    site.start()
    with monkeypatch.context() as patch:
        patch.delattr(retention.Holdings, "drop")
        with pytest.raises(AttributeError):
            site.forget("1.csv")
    assert days_on_disk(site.workspace) == {1, 2}
    getattr(site, then)()
    assert (days_on_disk(site.workspace), ledger.unfinished(site.workspace, "hall").exists()) == ({2}, False)
    assert site.holds(day(2))


def test_a_version_from_the_first_release_is_the_beginning_of_its_store(site, tmp_path):
    site.workspace = releases.unpacked(releases.ARCHIVES[0], tmp_path / "old")
    site.name, site.folder = "crowd", site.workspace.root / "sources/crowd"
    old, before = site.version, site.table()
    assert (site.changes(), site.version.hash, site.version.address) == ({}, old.hash, old.address)

    (site.folder / "simulated-morning.txt").unlink()
    site.write("new.txt", day(0).eval("time = time * 25").to_csv(sep=" ", header=False, index=False))
    assert site.changes() == {"new.txt": "new", "simulated-morning.txt": "gone"}
    after = site.table().query("recording != 'new'").reset_index(drop=True)
    pd.testing.assert_frame_equal(after.astype(str), before.astype(str))
    assert sorted(set(site.version.arrivals.values())) == [old.added, site.version.added]
    assert len(site.table(old)) == old.rows

    assert site.forget("simulated-morning.txt").rows == (before["recording"] == "simulated-morning").sum()
    assert [each["address"] for each in versions.kept(site.workspace, "crowd")] == [site.version.address]
    for file in site.workspace.root.glob(".dvc/cache/**/*"):
        assert file.is_dir() or b"simulated-morning" not in file.read_bytes()


def test_a_name_that_is_reused_after_the_upgrade_stands_for_its_earlier_data_too(site, tmp_path):
    site.workspace = releases.unpacked(releases.ARCHIVES[0], tmp_path / "old")
    site.name, site.folder = "crowd", site.workspace.root / "sources/crowd"
    later = day(0).eval("time = (time + 3600) * 25").to_csv(sep=" ", header=False, index=False)
    site.write("simulated-morning.txt", later)
    (site.folder / "simulated-rush-hour.txt").unlink()
    assert site.changes() == {"simulated-morning.txt": "new"}
    assert sum(file.rows for file in inspection.show(site.workspace, "crowd").files) == site.version.rows
    assert site.forget("simulated-morning.txt").recordings == ["simulated-morning", "simulated-morning#2"]


def test_a_damaged_part_can_be_given_up_but_only_as_a_whole(site):
    for number in (1, 2):
        site.write(f"{number}.csv", day(number))
    site.start()
    (part,) = site.workspace.store("hall").glob("tracks-*")
    shutil.rmtree(site.folder)
    part.chmod(0o644)
    part.write_bytes(b"rot")
    site.write("3.csv", day(3))
    with pytest.raises(DataError, match=r"forget these recordings with it: 2\."):
        site.forget("1.csv")
    with pytest.raises(DataError, match="is damaged, and its source has gone"):
        site.night()
    site.forget("1", "2")
    site.night()
    assert site.holds(day(3))

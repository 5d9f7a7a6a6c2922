"""Files that a model is asked about come back in their own clock and unit."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from footfall.config.workspace import Workspace
from footfall.data import source_units
from footfall.data.readers import _tables
from footfall.serving import outputs
from footfall.system.errors import DataError
from support.inputs import asked, read, simulation

SECONDS = np.arange(30) * 0.04
PIXELS = (0.02, 0.001, 1, 0, 0.03, 2, 0, 0.0001, 1)


@pytest.mark.parametrize(
    ("column", "times", "options"),
    [
        ("time", SECONDS.round(2) + 7, {"unit": "ft"}),
        ("frame", np.arange(30) + 1000, {"fps": 25, "homography": PIXELS}),
        ("time (ms)", np.arange(30) * 40, {"unit": "mm"}),
        ("timestamp", np.arange(30) * 40 + 1_800_000_000_000, {}),
        ("time", pd.Timestamp("2027-01-31 08:15") + pd.to_timedelta(np.arange(30) * 40, "ms"), {}),
        ("time", pd.Timestamp("2027-01-31 08:15+02:00") + pd.to_timedelta(np.arange(30) * 40, "ms"), {}),
        ("time", [f"08:15:{second:09.6f}" for second in SECONDS], {}),
    ],
)
def test_what_was_read_can_be_written_as_it_was(tmp_path, column, times, options):
    own = pd.DataFrame({"id": 7, column: times, "x": 100 + np.arange(30.0), "y": 55.5})
    own.to_csv(tmp_path / "now.csv", index=False)
    tracks = asked("tracks", tmp_path / "now.csv", **options)
    np.testing.assert_allclose(tracks.table["time"].diff()[1:], 0.04, atol=1e-6)
    again = source_units.to_source_units(tracks.table, tracks.units).drop(columns="recording")
    outputs.write(
        again.rename(columns={"time": column}),
        tmp_path / "again.csv",
        outputs.Destination(Workspace(tmp_path), overwrite=False),
    )
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "again.csv"), pd.read_csv(tmp_path / "now.csv"), atol=1e-6, rtol=0
    )


def test_a_court_that_was_turned_is_turned_back(tmp_path):
    file = Path(shutil.copy(min(simulation("basketball")[1].rglob("*.txt")), tmp_path))
    own = pd.read_csv(file, sep=r"\s+", names=["time", "id", "x", "y", "role"])
    sides = []
    for rows in (own, own.assign(x=94 - own["x"], y=50 - own["y"])):
        rows.to_csv(file, sep=" ", header=False, index=False)
        tracks = asked("nba-clips", file)
        again = source_units.to_source_units(tracks.table, tracks.units).merge(rows, on=["id", "time"])
        assert len(again) == len(rows)
        np.testing.assert_allclose(again[["x_x", "y_x"]], again[["x_y", "y_y"]], atol=1e-5)
        sides.append(tracks.table[["x", "y"]])
    np.testing.assert_allclose(*sides, atol=1e-5)


def test_a_spreadsheet_runs_nothing_in_an_answer(tmp_path):
    names = ["=1+1", "@SUM(A1)", " +x", "-2+3", "-2", "Zoë"]
    outputs.write(
        pd.DataFrame({"id": names, "x": -1.5}),
        tmp_path / "out.csv",
        outputs.Destination(Workspace(tmp_path), overwrite=False),
    )
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written["id"]) == ["'=1+1", "'@SUM(A1)", "' +x", "'-2+3", "-2", "Zoë"]
    assert (written["x"] == -1.5).all()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_too_many_rows_are_refused_before_they_are_read(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(_tables, "MAX_FILE_ROWS", 900)
    getattr(pd.DataFrame({"unreadable": np.arange(1000) + 1000}), f"to_{suffix}")(
        tmp_path / f"large.{suffix}"
    )
    with pytest.raises(DataError, match="at most 900 can be read at once"):
        read("tracks", tmp_path)

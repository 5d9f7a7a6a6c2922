"""Tables as people save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footfall.system.errors import DataError, UsageError
from support.inputs import SCRATCH, failures, read, read_with_notes

TIME = np.arange(100) / 25
TRACKS = pd.DataFrame(
    [(t, who, round(1.2 * t, 3), y) for t in TIME for who, y in (("Zoë", 0.5), ("007", -3.25))],
    columns=["time", "id", "x", "y"],
)
SIGNALS = pd.concat(
    pd.DataFrame(
        {
            "time": TIME,
            "person": who,
            "label": label,
            "acc_x": np.sin(TIME * k).round(3),
            "acc_y": 1 + TIME / 8,
            "acc_z": TIME,
        }
    )
    for k, (who, label) in enumerate([("Zoë", "jogging"), ("007", "stairs")], 3)
).round(4)


def saved(text, name="table.csv"):
    (path := Path(SCRATCH.name, name)).write_text(text, newline="")
    return path


@settings(max_examples=30)
@given(
    st.sampled_from([("tracks", TRACKS), ("signals", SIGNALS)]),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", ".")]),
    st.fixed_dictionaries(
        dict.fromkeys(
            ("bom", "crlf", "blank", "title", "spaces", "extra", "shuffled", "upper"), st.booleans()
        )
    ),
)
def test_however_it_is_saved_the_hash_is_the_clean_ones(case, marks, habits):
    (format, table), (separator, decimal) = case, marks
    clean = read(format, saved(table.to_csv(index=False))).hash()
    table = table.assign(note="a; b, c", battery=97.5) if habits["extra"] else table
    table = table.sample(frac=1, random_state=0).iloc[:, ::-1] if habits["shuffled"] else table
    table = table.rename(columns=str.upper) if habits["upper"] else table
    lines = table.to_csv(index=False, sep=separator, decimal=decimal).splitlines()
    if habits["spaces"] and not habits["extra"]:
        lines = [line.replace(separator, f" {separator} ") + " " for line in lines]
    if habits["blank"]:
        lines = [*lines[:5], "", separator * (table.shape[1] - 1), "  ", *lines[5:], ""]
    if habits["title"]:
        lines = ["Export of 2 January, hall B", "", *lines]
    text = "\ufeff" * habits["bom"] + ("\r\n" if habits["crlf"] else "\n").join(lines)
    assert read(format, saved(text, "données d'été.csv")).hash() == clean


def in_seconds():
    return read("tracks", saved(TRACKS.to_csv(index=False), "clean.csv"))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TRACKS.assign(x=TRACKS["x"] * 100, y=TRACKS["y"] * 100), {"unit": "cm"}),
        (
            TRACKS.assign(x=TRACKS["x"] * 1000, y=TRACKS["y"] * 1000).rename(
                columns={"x": "X (mm)", "y": "y_mm"}
            ),
            {},
        ),
        (TRACKS.assign(time=(TRACKS["time"] * 25).round()).rename(columns={"time": "Frame ID"}), {"fps": 25}),
        (TRACKS.assign(time=TRACKS["time"] * 1000).rename(columns={"time": "time_ms"}), {}),
        (TRACKS.assign(time=(pd.Timestamp(0) + pd.to_timedelta(TRACKS["time"], "s")).dt.round("ms")), {}),
        (TRACKS.assign(time=[f"00:00:{t:05.2f}" for t in TRACKS["time"]]), {}),
        (
            TRACKS.rename(columns={"id": "Tag", "x": "East"}).assign(id=range(200)),
            {"columns": {"id": "tag", "x": "East"}},
        ),
        (TRACKS.rename(columns={"id": "track_id"}).assign(id=range(200)), {}),
        (
            TRACKS.assign(
                id=TRACKS["id"].str.normalize("NFD"),
                y=TRACKS["y"].astype(str).str.replace("-", "\N{MINUS SIGN}"),
            ),
            {},
        ),
        (
            TRACKS.assign(x=TRACKS["x"] * 50 + 100, y=TRACKS["y"] * 50),
            {"homography": (1, 0, -100, 0, 1, 0, 0, 0, 50)},
        ),
    ],
    ids=[
        "cm",
        "unit in header",
        "frames",
        "ms",
        "timestamps",
        "clock",
        "own names",
        "row ids",
        "typography",
        "pixels",
    ],
)
def test_other_units_clocks_and_names_give_the_same_tracks(table, options):
    assert read("tracks", saved(table.to_csv(index=False)), **options).hash() == in_seconds().hash()


def test_parquet_gives_the_same_tracks_at_the_walking_step(tmp_path):
    TRACKS.to_parquet(tmp_path / "a.parquet")
    data = read("tracks", tmp_path / "a.parquet")
    assert data.hash() == in_seconds().hash()
    assert data.table.loc[1, ["agent", "time", "x", "y"]].tolist() == ["007", 0.4, 0.48, -3.25]


@pytest.mark.parametrize(
    ("separator", "numbers"),
    [(";", ("1.234,5", "1.300")), (",", ('"1,234.5"', '"1,300"')), (";", ("1234,5", "1300"))],
)
def test_thousands_marks_are_read_where_the_decimal_mark_is_sure(separator, numbers):
    rows = [("time", "id", "x", "y"), ("0", "a", numbers[0], "0"), ("2", "a", numbers[1], "0")]
    assert read("tracks", saved("\n".join(map(separator.join, rows))), unit="mm").table["x"].tolist() == [
        1.2345,
        1.3,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('time,id,x,y\n0,a,"1,234",0', "line 2: x is '1,234'. Is that comma a decimal mark"),
        ("time;id;x;y\n0;a;1,5;0\n\n1;a;2.5;0", "line 2: x is '1,5'. Is that comma"),
        ("Title\ntime,id,x,y\n0,a,1,0\n\n1,a,far,0", "line 5: x is 'far'. It should be a number"),
        ("time,id,x,y\n0,a,1,0\n1,,2,0", "line 3: id is empty"),
        ("time,id,x,y\n01/02/2027 08:00:00,a,1,0", "Is the day first"),
        ("time,id,x,y\n0,a,1,5,0", "Expected 4 columns, got 5"),
        ("time,who,x,y\n0,a,1,0", "no column for id among time, who, x, y.*--columns id=NAME"),
        ("time,id,x,X,y\n0,a,1,1,0", "both 'x' and 'X' could be x"),
        ("0,a,1,0", "no column for time"),
        ("frame,id,x,y\n0,a,1,0", "--fps"),
        ("time,id,x,y\n", "has no rows"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_named(text, message):
    with pytest.raises((DataError, UsageError), match=message):
        read("tracks", saved(text))


def test_rows_without_a_position_are_gaps_and_are_mentioned():
    lost = TRACKS.copy()
    lost.loc[40:60, ["x", "y"]] = np.nan
    data, notes = read_with_notes("tracks", saved(lost.to_csv(index=False, na_rep="NA")))
    assert "table.csv: 21 rows have no position, and count as gaps." in notes
    np.testing.assert_allclose(data.xy, in_seconds().xy)
    assert failures(data) == []


def test_thousands_of_recordings_in_one_table_keep_their_own_agents():
    scene, row = np.divmod(np.arange(3000 * 20), 20)
    rows = pd.DataFrame(
        {"scene": scene, "id": scene + row // 10, "time": 0.4 * (row % 10), "x": row / 2, "y": scene}
    )
    table = read("tracks", saved(rows.to_csv(index=False)), split_by="recording").table
    assert (table["recording"].astype(str) == "table/" + table["y"].astype(int).astype(str)).all()
    assert (table["agent"].astype(int) == table["y"] + (table["x"] >= 5)).all()
    assert len(table) == len(rows)

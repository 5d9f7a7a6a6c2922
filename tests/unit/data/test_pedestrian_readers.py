import json
import shutil

import numpy as np
import pytest

from footfall.system.errors import DataError, UsageError
from footfall.tasks.forecast.task import Forecast
from support.inputs import ethucy, failures, read, read_with_notes, real

CLEAN = "".join(f"{10 * n}\t{who}.0\t{0.5 * n}\t{who}.25\n" for n in range(30) for who in (1, 2))


def written(tmp_path, text, name="walk.txt"):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return tmp_path / name


def test_frames_become_seconds_and_ids_become_whole(tmp_path):
    table = read("ethucy", written(tmp_path, CLEAN)).table
    assert table.loc[1, ["agent", "time", "x", "y"]].tolist() == ["1", 0.4, 0.5, 1.25]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\t", "  "),
        CLEAN.replace("\n", " \r\n"),
        "\ufeff" + CLEAN + "\n\n",
        "".join(reversed(CLEAN.splitlines(keepends=True))),
        CLEAN.replace(".0\t", "\t"),
    ],
    ids=["spaces", "crlf", "bom", "reversed", "whole ids"],
)
def test_the_hash_covers_content_not_spelling_or_names(tmp_path, saved):
    clean = read("ethucy", written(tmp_path, CLEAN))
    assert read("ethucy", written(tmp_path, saved, "données d'été.txt")).hash() == clean.hash()
    assert read("ethucy", written(tmp_path, CLEAN.replace("1.25", "1.26", 1))).hash() != clean.hash()


def test_units_are_converted(tmp_path):
    centimetres = "".join(f"{10 * n} {who} {50 * n} {who}25\n" for n in range(30) for who in (1, 2))
    converted = read("ethucy", written(tmp_path, centimetres, "cm.txt"), unit="cm")
    assert converted.hash() == read("ethucy", written(tmp_path, CLEAN)).hash()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "300 1 15.0\n", r"walk.txt, line 61: expected 4 numbers"),
        (CLEAN.replace("0.5\t", "0,5\t", 1), r"line 3: .* found '10\\t1.0\\t0,5"),
        ("10 0.5 1 2\n", "the id 0.5 is not a whole number"),
        ("", "has no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
    ids=["short line", "decimal comma", "swapped columns", "empty", "utf-16"],
)
def test_a_bad_file_is_named_with_the_place(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read("ethucy", written(tmp_path, text))


def test_a_copy_counts_once_and_other_files_are_mentioned(tmp_path):
    for name in ("a.txt", "b.txt", "README.txt", ".hidden.txt", "map.png"):
        written(tmp_path, CLEAN, name)
    data, notes = read_with_notes("ethucy", tmp_path)
    assert len(data.table) == 60
    assert notes == [
        "b is identical to a and counts once.",
        "Files not of this format were left out: 1, such as map.png.",
    ]


def test_two_files_of_one_name_are_two_recordings(tmp_path):
    paths = (
        written(tmp_path, CLEAN, "mon/walk.txt"),
        written(tmp_path, CLEAN.replace(".25", ".5"), "tue/walk.txt"),
    )
    assert list(read("ethucy", *paths).table["recording"].unique()) == ["tue/walk", "walk"]


def test_splines_are_interpolated_and_need_a_homography(tmp_path):
    file = written(
        tmp_path, "1 - splines\n2 - points\n0 0 5 0 - p\n300 150 35 0 - p\n0 - obstacles\n", "a.vsp"
    )
    with pytest.raises(UsageError, match="pixels"):
        read("vsp", file)
    written(tmp_path, "0.01 0 1\n0 0.02 0\n0 0 1\n", "H.txt")
    expected = [[0.4, 1.5, 0.5], [0.8, 2.5, 1.5], [1.2, 3.5, 2.5]]
    np.testing.assert_allclose(read("vsp", file).table[["time", "x", "y"]], expected)
    with pytest.raises(DataError, match="ends early"):
        read("vsp", written(tmp_path, "2\n1\n0 0 0\n", "a.vsp"))


def test_trajnet_gives_the_same_tracks_as_text(tmp_path):
    lines = [{"scene": {"id": 0, "p": 1, "s": 0, "e": 200, "fps": 2.5}}]
    lines += [
        {"track": {"f": 10 * n, "p": p, "x": 0.5 * n, "y": p + 0.25}} for n in range(30) for p in (1, 2)
    ]
    file = written(tmp_path, "\n".join(map(json.dumps, lines)), "a.ndjson")
    assert read("trajnet", file).hash() == read("ethucy", written(tmp_path, CLEAN)).hash()
    with pytest.raises(DataError, match="line 1: expected a scene"):
        read("trajnet", written(tmp_path, "[1]", "a.ndjson"))


def test_real_ethucy_is_read_whole_from_a_folder_or_an_archive(tmp_path):
    archive = shutil.make_archive(tmp_path / "ethucy", "zip", real("pedestrians"), "ethucy")
    assert len(ethucy().table) == 74428
    assert read("ethucy", archive).hash() == ethucy().hash()


def test_real_obsmat_gives_the_published_constant_velocity_error():
    data = read("obsmat", real("pedestrians/eth_original"))
    task = Forecast.from_data(data, {"damping": 1})
    eth = [group for group in data.groups.index if group.startswith("seq_eth")]
    scores = task.score(task.examples(data, eth), task.baseline(data)[1])
    assert len(scores.table) == 2614
    assert (scores.means()["ade"], scores.means()["fde"]) == pytest.approx((0.6781, 1.3442), abs=1e-4)
    assert failures(data) == []


def test_real_splines_and_trajnet_pass_the_contract():
    splines = read("vsp", real("pedestrians/ucy_original"))
    assert splines.table["recording"].value_counts(sort=False).tolist() == [5024, 9531]
    assert failures(splines) == failures(read("trajnet", real("pedestrians/trajnetpp"))) == []

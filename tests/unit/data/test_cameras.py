import json

import numpy as np
import pytest
from PIL import Image

from footfall.config.source import SourceFile
from footfall.data.kinds.tracks.stationary_groups import stationary_groups
from footfall.data.public.grand_central import early_and_late
from footfall.data.readers import mot
from footfall.data.simulations import motion
from footfall.data.video.tracking import track
from footfall.system.errors import DataError, UsageError
from footfall.tasks.route.task import Route
from support.footage import mota, pets
from support.inputs import failures, read, real, simulated, tracks, walk

SCALE = (1, 0, 0, 0, 1, 0, 0, 0, 20)  # 20 pixels to a metre


@pytest.fixture
def tracker():
    pytest.importorskip("trackers", reason="OpenCV needs libGL", exc_type=ImportError)


def test_someone_who_stops_stays_tracked(tmp_path, tracker):
    random = np.random.default_rng(0)
    pictures = np.tile(random.integers(150, 190, (120, 320, 3), dtype=np.uint8), (260, 1, 1, 1))
    stops = 10 + 2 * (np.arange(260) - np.clip(np.arange(260) - 60, 0, 120))  # for 12 s of 26
    for picture, x, other in zip(pictures, stops, 300 - np.arange(260), strict=True):
        picture[20:54, x : x + 13] = picture[70:104, other : other + 13] = (40, 40, 90)
    video = motion.save(tmp_path / "hall.mp4", pictures, 10)
    with pytest.raises(UsageError, match="pixels"):
        read("video", video)
    data = read("video", video, homography=SCALE)
    assert data.table["agent"].nunique() == 2
    upper = data.table.query("y < 4")
    np.testing.assert_allclose(
        upper["x"], (stops[(upper["time"] * 10).round().astype(int)] + 6.5) / 20, atol=0.2
    )
    assert stationary_groups(data)["stood"].max() == pytest.approx(12, abs=1)
    assert failures(data) == []


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "hall.mp4").write_text("<html>Sign in</html>")
    with pytest.raises(DataError, match=r"hall\.mp4 cannot be decoded"):
        read("video", tmp_path, homography=SCALE)


def boxes(path, identified):
    rows = [
        f"{n + 1},{who if identified else -1},{2 * n + 1},{60 * who + 1},14,40,0.9,-1,-1,-1"
        for n in range(80)
        for who in (1, 2)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(rows))
    return path


def test_ones_own_detections_are_tracked(tmp_path, tracker):
    true, found = (
        read("mot", boxes(tmp_path / "a.txt", known), fps=10, homography=SCALE).table
        for known in (True, False)
    )
    assert true.loc[0, ["time", "x", "y"]].tolist() == [0, 7 / 20, 100 / 20]
    np.testing.assert_allclose(found[["time", "x", "y"]], true.query("time > 0")[["time", "x", "y"]])


def test_a_sequence_brings_its_rate_exits_and_mask(tmp_path):
    boxes(tmp_path / "gt/gt.txt", True), boxes(tmp_path / "det/det.txt", False)
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=10\n")
    (tmp_path / "H.txt").write_text("1 0 0\n0 1 0\n0 0 20\n")
    (tmp_path / "exits.json").write_text(
        json.dumps({"regions": [{"id": "gate", "polygon": [[150, 90], [170, 90], [170, 170]]}]})
    )
    Image.fromarray(np.tile(np.arange(200) > 100, (200, 1))).save(tmp_path / "mask.png")
    floor = Route.from_data(read("mot", tmp_path), {}).floor
    assert floor.exit_at(np.array([[8, 5.0], [0, 5.0]])).tolist() == [0, -1]
    x = floor.corner[0] + floor.cell * np.flatnonzero(floor.walkable[floor.shape[0] // 2])
    assert (x.min(), x.max()) == pytest.approx((5, 10), abs=floor.cell + 0.1)


def test_obstacles_and_exits_are_derived_from_training_walks():
    floor = Route.from_data(simulated("concourse"), {}).floor
    column, row = ((10 - np.array(floor.corner)) / floor.cell).round().astype(int)
    assert not floor.walkable[row, column]  # the fountain
    assert floor.walkable[row, column + 10]
    gates = 10 + 9 * np.stack([np.cos(angles := np.arange(5) * 2 * np.pi / 5), np.sin(angles)], 1)
    assert len(set(floor.exit_at(gates)) - {-1}) == 5


def test_standing_groups_come_from_the_past_alone():
    rows = (
        walk("a", 40, speed=0)
        + walk("b", 40, speed=0, y=1)
        + walk("c", 40, speed=0, y=5)
        + walk("d", 40, y=0.5)
    )
    whole, early = (tracks(hall=[row for row in rows if row[1] < end]) for end in (99, 8))
    found = whole.table[["time", "agent"]].join(stationary_groups(whole)).set_index(["time", "agent"])
    assert found.loc[4.4, "group"].tolist() == [-1] * 4
    assert found.loc[4.8, ["sparsity", "stood"]].round(6).to_numpy().tolist() == [
        [1, 4.8],
        [1, 4.8],
        [1.5, 4.8],
        [0, 0],
    ]
    np.testing.assert_allclose(
        stationary_groups(early)[["sparsity", "stood"]], found.query("time < 8")[["sparsity", "stood"]]
    )


def test_real_grand_central_has_the_published_crowd_and_protocol():
    data = read(
        "grand-central",
        real("crowd/grand_central_annotations.tar.xz"),
        real("crowd/grand_central_regions.json"),
    )
    crowd = data.table.query("time <= 4000").groupby("time").size()
    assert ((~data.table["filled"]).sum(), crowd.max(), round(crowd.mean())) == (456_410, 332, 123)
    fold = early_and_late(data)["test"]
    task = Route.from_data(fold, {})
    assert [len(task.examples(fold, groups)) for groups in (["train", "validation"], ["test"])] == [
        8343,
        3693,
    ]
    assert failures(data) == []


def test_real_detections_are_tracked_and_calibrated_to_walking_speeds(tmp_path, tracker):
    folder, true = pets(tmp_path)
    supplied, _ = mot.boxes(SourceFile("det.txt", folder / "det/det.txt"))
    assert mota(true, track(mot.detections(supplied), 7)) > 0.55
    size = {"right": true["right"] - true["left"], "bottom": true["bottom"] - true["top"], "confidence": 1}
    (true.assign(**size) + np.array([1, 0, 1, 1, 0, 0, 0])).to_csv(
        folder / "true.txt", header=False, index=False
    )
    data = read("mot", folder / "true.txt", folder / "View_001.xml", fps=7)
    assert 0.7 < np.median(data.features(data.groups.index)["speed (m/s)"]) < 1.5

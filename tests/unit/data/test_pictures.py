"""Clips and outlines."""

import json
import shutil
import tracemalloc

import numpy as np
import pytest
import torch
from matplotlib.path import Path as Polygon
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from footfall.data.kinds.outlines.geometry import filled, largest_outline
from footfall.data.simulations import motion
from footfall.system.errors import DataError
from footfall.tasks.frames.metrics import psnr, ssim
from footfall.tasks.frames.task import Frames
from footfall.tasks.outline.task import Outline
from support.inputs import failures, read, read_with_notes, real, simulated


def videos(folder, names, frames=4):
    for seed, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        motion.save(
            folder / name, np.random.default_rng(seed).integers(0, 255, (frames, 48, 64, 3), np.uint8), 8
        )
    return folder


def test_a_corrupt_video_is_named_and_set_aside_until_there_are_too_many(tmp_path):
    videos(tmp_path, [f"wave/{n}.mp4" for n in range(20)])
    (tmp_path / "wave/cut.mp4").write_bytes((tmp_path / "wave/0.mp4").read_bytes()[:300])
    clips, notes = read_with_notes("clips", tmp_path)
    assert (len(clips.table), failures(clips)) == (20, [])
    assert notes[0].startswith("Set aside: wave/cut.mp4 cannot be decoded")
    (tmp_path / "wave/empty.mp4").touch()
    with pytest.raises(DataError, match="2 of 22 files cannot be read, and at most 5%"):
        read("clips", tmp_path)


def test_an_archive_of_loose_videos_labels_them_by_its_name(tmp_path):
    archive = shutil.make_archive(tmp_path / "wave", "zip", videos(tmp_path / "loose", ["a.mp4"]))
    assert read("clips", archive).table["label"].tolist() == ["wave"]


def test_ucf101_is_split_by_source_video_as_published(tmp_path):
    names = [f"HandstandPushups/v_HandStandPushups_g{g:02d}_c0{c}.avi" for g in (7, 8, 10) for c in (1, 2)]
    clips = read("ucf101", videos(tmp_path, names))
    assert clips.groups["split"].to_dict() == {
        "HandstandPushups g07": "test",
        "HandstandPushups g08": "train",
        "HandstandPushups g10": "validation",
    }
    assert read("ucf101", tmp_path, options={"split": 2}).groups["split"].tolist() == [
        "train",
        "test",
        "test",
    ]


def test_memory_does_not_follow_the_number_of_frames(tmp_path):
    def peak(frames):
        folder = videos(tmp_path / str(frames), ["wave/a.mp4"], frames)
        tracemalloc.start()
        stored = read("clips", folder).store.ends[-1]
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found, stored

    peak(2)
    (small, _), (large, stored) = peak(20), peak(200)
    assert large - small < stored / 20


def test_psnr_and_ssim_are_scikit_images():
    a, b = np.random.default_rng(0).integers(0, 255, (2, 3, 20, 24, 3)).astype(np.float32)
    b = (a + b) / 2
    np.testing.assert_allclose(
        psnr(torch.tensor(a), torch.tensor(b))[1],
        peak_signal_noise_ratio(a[1], b[1], data_range=255),
        rtol=1e-5,
    )
    expected = structural_similarity(a[1], b[1], data_range=255, channel_axis=2)
    np.testing.assert_allclose(ssim(torch.tensor(a), torch.tensor(b))[1], expected, rtol=1e-4)
    assert psnr(torch.tensor(a), torch.tensor(a)).isfinite().all()


def test_polygons_are_filled_by_pixel_centres_and_traced_back():
    star = np.array(
        [
            (20 + r * np.cos(t), 15 + r * np.sin(t))
            for t, r in zip(np.arange(10) * np.pi / 5 + 0.1, [18, 7] * 5, strict=True)
        ]
    )
    mask = filled(star, 36, 30)
    assert np.array_equal(
        mask.ravel(), Polygon(star).contains_points(np.indices((30, 36)).reshape(2, -1)[::-1].T + 0.5)
    )
    assert np.array_equal(filled(largest_outline(mask), 36, 30), mask)
    assert failures(simulated("shapes")) == []


def test_cityscapes_masks_are_the_publishers(tmp_path):
    from cityscapesscripts.helpers.annotation import Annotation
    from cityscapesscripts.preparation.json2instanceImg import createInstanceImage

    def square(label, x, size, **extra):
        return {
            "label": label,
            "polygon": [[x, 5], [x + size, 5], [x + size, 5 + size], [x, 5 + size]],
            **extra,
        }

    objects = [
        square("road", 0, 90),
        square("person", 42, 5),
        square("car", 10, 20),
        square("pole", 18, 4),
        square("bus", 40, 15),
    ]
    objects += [
        square("cargroup", 60, 9),
        square("rider", 70, 9, deleted=1),
        square("caravan", 80, 5),
        square("bicycle", 90, 20),
    ]
    for seed, split in enumerate(("train", "val", "test")):
        images, truths = (tmp_path / part / part / split / "ulm" for part in ("leftImg8bit", "gtFine"))
        images.mkdir(parents=True), truths.mkdir(parents=True)
        frame = f"ulm_00000{seed}_000019"
        Image.fromarray(np.random.default_rng(seed).integers(0, 255, (40, 100, 3), np.uint8)).save(
            images / f"{frame}_leftImg8bit.png"
        )
        (annotation := Annotation()).fromJsonText(
            json.dumps({"imgHeight": 40, "imgWidth": 100, "objects": objects})
        )
        drawn = np.asarray(createInstanceImage(annotation, "ids"), np.uint16)
        Image.fromarray(drawn).save(truths / f"{frame}_gtFine_instanceIds.png")
    data = read(
        "cityscapes",
        *(shutil.make_archive(tmp_path / part, "zip", tmp_path / part) for part in ("leftImg8bit", "gtFine")),
    )
    rows = data.rows_of(data.names("test"))
    assert (len(data.table), rows["name"][0]) == (6, "ulm_000001_000019_leftImg8bit.png")
    assert rows[["label", "left", "right"]].to_numpy().tolist() == [
        ["car", 10, 31],
        ["bus", 40, 56],
        ["bicycle", 90, 100],
    ]
    assert data.store.picture(rows["first"][0] + 1).sum() == 21 * 21 - 5 * 5  # less the pole before it


def test_on_real_coco_the_ellipse_scores_as_published():
    data, task = read("coco", real("outlines/coco_100_images.tar.gz")), Outline()
    assert (len(data.table), len(data.rows_of(data.names("test")))) == (465 + 377, 377)
    scores = task.score(task.examples(data, data.names("test")), task.baseline(data)[1])
    assert scores.means()["iou"] == pytest.approx(0.629, abs=0.002)


def test_on_real_kth_copying_scores_as_published():
    data = read("kth", real("video/kth_5_videos.tar.gz"))
    task = Frames.from_data(data, {})
    found = task.score(task.examples(data, data.groups.index), task.baseline(data)[1]).means()
    assert data.names("test") == ["person15"]
    assert found["psnr"] == pytest.approx(24.04, abs=0.15)  # That is on 102 of our 107 windows.
    assert found["ssim"] == pytest.approx(0.741, abs=0.002)

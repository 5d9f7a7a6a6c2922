"""What each release stored still opens, in another folder, and answers as it did. Its models then serve as the
champions that `predict` and `serve` are tested on."""

import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from starlette.testclient import TestClient

from footfall.config import params
from footfall.data.pictures import encode
from footfall.data.store import snapshots, versions
from footfall.registry import history, packaging
from footfall.registry.client import Registry
from footfall.serving import app, batch
from footfall.serving.champion import ChampionFollower
from footfall.system.errors import DataError, UsageError
from footfall_flows.services import servers
from footfall_flows.services.servers import ensure_servers
from support import releases
from support.inputs import simulation, walk

pytestmark = pytest.mark.xdist_group("releases")
TRACKS = pd.DataFrame(walk("007", 8) + walk("NA", 8, y=1), columns=["id", "time", "x", "y"])


@pytest.fixture(scope="module", params=releases.ARCHIVES, ids=lambda archive: archive.name)
def old(request, tmp_path_factory):
    workspace = releases.unpacked(request.param, tmp_path_factory.mktemp("release") / "moved é")
    with ensure_servers(workspace):
        servers.wait(workspace, prefect=False)
        yield Registry(workspace)


def hash_of_format_1(data):
    content = sorted(zip(data.groups["digest"], data.groups["split"], strict=True))
    whole = json.dumps([data.kind, data.metadata(), content], sort_keys=True)
    return hashlib.sha256(whole.encode()).hexdigest()[:32]


def test_its_data_history_and_answers_are_whole(old):
    workspace = old.workspace
    kinds = set()
    for dataset in params.load(workspace).datasets:
        version = versions.current(workspace, dataset)
        data = snapshots.load(workspace, dataset, version.address)
        assert version.hash in (data.hash(), hash_of_format_1(data))
        kinds.add(version.kind)
    assert kinds >= {"tracks", "signals", "clips", "outlines"}
    for name, expected in releases.expected(workspace).items():
        assert old.champion(name) == expected["champion"]
        assert [event.action for event in history.read(old, name).events] == expected["actions"]
        for entry in old.versions(name):
            stem = workspace.root / f"expected/{name}-{entry.version}"
            model = packaging.load(old, name, entry.version)
            answer = model.predict(pd.read_parquet(f"{stem}-question.parquet"))
            pd.testing.assert_frame_equal(
                answer, pd.read_parquet(f"{stem}.parquet"), check_dtype=False, atol=1e-3
            )


def first(name, pattern):
    return sorted(simulation(name)[1].rglob(pattern))[0]


def unlabelled_signal(folder):
    rows = pd.read_csv(first("wearable", "*.csv"))
    rows = rows[rows["person"] == rows["person"][0]].drop(columns=["label", "person", "truth"])
    rows.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


def boxes(folder):
    shutil.copy(image := first("shapes", "*.png"), folder)
    document = {"images": [{"id": 1, "file_name": image.name}], "categories": [{"id": 1, "name": "thing"}]}
    document["annotations"] = [{"image_id": 1, "category_id": 1, "bbox": [10, 12, 40, 38]}]
    (folder / "boxes.json").write_text(json.dumps(document))
    return folder


@pytest.mark.parametrize(
    ("name", "files", "settings", "columns"),
    [
        ("crowd-forecast@1", lambda _: first("crowd", "*.txt"), {"samples": 2}, "id sample time x y"),
        ("basketball-forecast", lambda _: first("basketball", "*.txt"), {}, "id time x y"),
        ("concourse-route", lambda _: first("concourse", "*.txt"), {}, "id over_cost point x y"),
        ("wearable-activity", unlabelled_signal, {}, "label probability start end"),
        ("motion-action", lambda _: first("motion", "*.mp4"), {}, "clip share label probability"),
        ("motion-frames", lambda _: first("motion", "*.mp4"), {}, "clip step pixels height width channels"),
        ("shapes-outline", boxes, {}, "name label width height polygon"),
    ],
)
def test_every_task_answers_and_draws_from_raw_files(old, tmp_path, name, files, settings, columns):
    (tmp_path / "in").mkdir()
    out, plot = tmp_path / "out.csv", tmp_path / "out.png"
    _, found = batch.predict(
        old, name, [files(tmp_path / "in")], out, options={}, settings=settings, plot=plot
    )
    written = pd.read_csv(out)
    assert [column for column in written if column != "recording"] == columns.split()
    assert len(written) == found.rows > 0
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_another_format_of_the_kind_gives_the_same_answer(old, tmp_path):
    TRACKS.assign(x=TRACKS["x"] * 100, y=TRACKS["y"] * 100).to_parquet(tmp_path / "now.parquet")
    options = {"format": "tracks", "unit": "cm"}
    batch.predict(
        old, "crowd-forecast", [tmp_path / "now.parquet"], tmp_path / "out.json", options=options, settings={}
    )
    model = packaging.load(old, "crowd-forecast", 1)
    expected = model.predict(TRACKS)
    written = pd.DataFrame(json.loads((tmp_path / "out.json").read_bytes()))
    pd.testing.assert_frame_equal(
        written, expected.assign(x=expected["x"] * 100, y=expected["y"] * 100), atol=1e-3
    )
    with pytest.raises(DataError, match="move at 100 m/s"):
        batch.predict(
            old,
            "crowd-forecast",
            [tmp_path / "now.parquet"],
            tmp_path / "out.json",
            options={"format": "tracks"},
            settings={},
        )


def test_answers_never_land_among_data(old, tmp_path):
    (source,) = params.load(old.workspace).source("crowd").paths
    for paths, out in (([tmp_path], tmp_path / "out.csv"), ([], old.workspace.root / source / "out.csv")):
        with pytest.raises(UsageError, match="among the data"):
            batch.check_paths(old.workspace, paths, out, None)


@pytest.fixture(scope="module")
def server(old):
    with TestClient(app.app(ChampionFollower(old, "crowd-forecast"))) as client:
        yield client


def test_every_form_of_the_protocol_gets_one_answer(server):
    bodies = [
        {"json": {"dataframe_split": TRACKS.to_dict("split")}},
        {"json": {"dataframe_records": TRACKS.to_dict("records")}},
        {"json": {"instances": TRACKS.to_dict("records")}},
        {"json": {"inputs": TRACKS.to_dict("list")}},
        {"content": TRACKS.to_csv(index=False), "headers": {"Content-Type": "text/csv; charset=utf-8"}},
    ]
    answers = [server.post("/invocations", **body).json() for body in bodies]
    assert all(answer == answers[0] for answer in answers)
    assert (answers[0]["version"], {row["id"] for row in answers[0]["predictions"]}) == (1, {"007", "NA"})


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("{", "not a table"),
        ("[]", "exactly one of"),
        ('{"inputs": 3}', "not a table"),
        ('{"inputs": []}', "Missing: id, time, x, y"),
        ('{"dataframe_split": {"data": []}}', "no 'columns'"),
        ('{"dataframe_split": {"columns": ["x", "x"], "data": [[1, 2]]}}', "there twice"),
        ('{"inputs": [{"id": 1, "time": "noon", "x": 0, "y": 0}]}', "finite time"),
        ('{"inputs": [{"id": [1], "time": 0, "x": 0, "y": 0}]}', "one value a row"),
        ('{"inputs": [{"id": 1, "time": 0, "x": 0, "y": 0}], "params": {"samples": "many"}}', "such as 0"),
        ('{"inputs": [{"id": 1, "time": 0, "x": 0, "y": 0}], "params": {"sample": 1}}', "It has: samples"),
    ],
)
def test_a_malformed_request_gets_its_reason(server, body, reason):
    response = server.post("/invocations", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 400
    assert reason in response.json()["message"]


def test_an_answer_replaces_only_an_earlier_answer(old, tmp_path):
    def predict(**options):
        file = first("crowd", "*.txt")
        batch.predict(old, "crowd-forecast", [file], tmp_path / "a.csv", options={}, settings={}, **options)

    predict()
    predict()
    for name, options in {"a.png": {"plot": tmp_path / "a.png"}, "a.csv": {}}.items():
        (tmp_path / name).write_text("Mine.")
        with pytest.raises(UsageError, match=f"{name} exists"):
            predict(**options)
        assert (tmp_path / name).read_text() == "Mine."
    predict(overwrite=True)
    assert "id,time,x,y" in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize(
    ("name", "shades", "more", "message"),
    [
        ("motion-action", [0] * 12, {}, "neither black nor white"),
        ("motion-action", [90], {}, "stills"),
        ("motion-action", [90] * 12, {}, "repeat one picture"),
        ("motion-frames", [255] * 12, {}, "neither black nor white"),
        ("shapes-outline", [90], {"left": 0.1, "top": 0.1, "right": 0.6, "bottom": 0.7}, "normalised"),
        ("shapes-outline", [0], {"left": 4, "top": 4, "right": 20, "bottom": 20}, "blank"),
    ],
)
def test_pictures_that_could_not_be_trained_on_are_refused(old, name, shades, more, message):
    table = pd.DataFrame(
        {"picture": [encode(np.full((32, 32), shade, np.uint8)) for shade in shades], **more}
    )
    with pytest.raises(DataError, match=message):
        packaging.load(old, name, 1).predict(table)

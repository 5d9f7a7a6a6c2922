import json

import pandas as pd
import pytest

from footfall.config import params
from footfall.data.simulations import crowd
from footfall.data.store import ingestion
from footfall.pipeline.jobs import Job
from support.commands import footfall
from support.jobs import QUICK, WELL
from support.stores import day
from support.web import serving


@pytest.fixture
def night(served):
    """Runs the nightly flow in this process. params.yaml starts empty, and is put back afterwards."""
    from footfall.pipeline import nights
    from footfall_flows.flows.nightly import nightly_flow

    def run():
        state = nightly_flow(return_state=True)
        return state, nights.last(served), (served.reports / "latest.md").read_text()

    before = served.params.read_text()
    served.params.unlink()
    (served.root / "dvc.yaml").unlink()
    served.create()
    yield run
    served.params.write_text(before)


def test_nights_retrain_what_changed_and_survive_what_is_broken(served, night, tmp_path, monkeypatch):
    ingestion.update(served, "square", crowd.write(tmp_path / "square"))
    settings = [f"--set={pair}" for pair in WELL]
    assert (
        footfall(served, "run", "social-lstm", "--dataset", "square", "--nightly", *settings)["version"] == 1
    )
    params.add_job(served, Job.from_form("social-lstm", "square", WELL))
    (quiet,) = footfall(served, "retrain")["jobs"]
    assert (quiet["decision"], quiet["version"]) == ("unchanged", 1)

    crowd.save(tmp_path / "square" / "*runners* <b>.txt", crowd.simulate(130, seed=7) * [1, 1, 1.8, 1.8])
    (tmp_path / "*notes*.txt").write_text("<b>not</b> tracks")
    with params.editing(served) as document:
        document["datasets"]["broken"] = {"format": "ethucy", "paths": [str(tmp_path / "*notes*.txt")]}
        document["nightly"]["jobs"][:0] = [
            {"model": "social-lstm", "dataset": "broken"},
            {"model": "social-lstm", "dataset": "square", "settings": {"epoch": 3}},
        ]
    with serving() as (address, messages):
        monkeypatch.setenv("FOOTFALL_NOTIFY", f"json://{address}/hook")
        state, record, report = night()
    assert state.is_failed()
    assert [(job.decision == "failed", job.version) for job in record.jobs] == [
        (True, None),
        (True, None),
        (False, 2),
    ]
    assert "epoch: no such key; try epochs. (nightly.jobs.1 in params.yaml)" in record.jobs[1].reason
    speed = next(drift for drift in record.jobs[2].drift if drift.feature.startswith("speed"))
    assert speed.after / speed.before == pytest.approx(1.8, rel=0.1)
    for expected in (
        "Changed since v1: data. 6 of 36 groups are new to the champion, v1.",
        f"{speed.distance:.2f}, large",
        r"\*notes\*.txt, line 1",
        "Open v2 in MLflow",
    ):
        assert expected in report
    assert "<b>" not in report
    (message,) = map(json.loads, messages)
    assert (message["type"], message["title"][:18]) == ("failure", "Footfall: 2 failed")

    status = footfall(served, "status")
    assert status["last_night"]["report"] == record.report
    assert "square-forecast" in [champion["name"] for champion in status["champions"]]


def test_jobs_share_the_nights_budget(served, dataset, request):
    source = params.load(served).source(dataset).model_dump(exclude_defaults=True)
    night = request.getfixturevalue("night")
    with params.editing(served) as document:
        document["datasets"][dataset] = source
        document["nightly"]["budget"] = "0.001s"
    params.add_job(served, Job.from_form("social-lstm", dataset, QUICK))
    assert "budget ran out before its turn" in night()[1].jobs[0].reason

    with params.editing(served) as document:
        document["nightly"]["budget"] = "3s"
    endless = Job.from_form("social-lstm", dataset, [*QUICK, "epochs=100000", "patience=100000"])
    with params.editing(served) as document:
        document["nightly"]["jobs"] = [endless.model_dump()]
    import mlflow

    assert mlflow.get_run(night()[1].jobs[0].run).data.tags["stopped_by"] == "budget"


def test_the_morning_says_what_came_what_went_and_what_is_in_quarantine(served, night, tmp_path, monkeypatch):
    (folder := tmp_path / "exports").mkdir()
    day(1).to_csv(folder / "1.csv", index=False)
    footfall(served, "data", "add", "gate", folder, "--format", "tracks")
    footfall(
        served, "run", "social-lstm", "--dataset", "gate", "--nightly", *(f"--set={pair}" for pair in WELL)
    )
    (folder / "1.csv").unlink()
    day(2).to_csv(folder / "2.csv", index=False)
    (folder / "<i>closed.csv").write_text("time,id,x,y\n")
    with serving() as (address, messages):
        monkeypatch.setenv("FOOTFALL_NOTIFY", f"json://{address}/hook")
        state, record, report = night()
        again = night()[2]
    assert (state.is_completed(), record.jobs[0].version) == (True, 2)
    for expected in ("closed.csv. \\<i\\>closed has no rows", "2.csv, with", "1.csv. The data stays."):
        assert expected in report
    assert ("Still in quarantine" in again, "Came" in again) == (True, False)
    (message,) = map(json.loads, messages)
    assert (message["type"], "closed has no rows" in message["message"]) == ("warning", True)

    shown = footfall(served, "data", "show", "gate")
    assert [(file["rows"], file["present"]) for file in shown["files"]] == [
        (len(day(1)), False),
        (len(day(2)), True),
    ]
    assert (shown["summary"]["unit"], len(shown["quarantined"])) == ("m", 1)
    for suffix, read in {"csv": pd.read_csv, "parquet": pd.read_parquet}.items():
        written = footfall(served, "data", "export", "gate", "--out", tmp_path / f"all.{suffix}")
        assert read(written["out"])["x"].sum() == pytest.approx(day(1)["x"].sum() + day(2)["x"].sum())
    assert "among the data" in footfall(
        served, "data", "export", "gate", "--out", folder / "all.csv", status=2
    )

    forgotten = footfall(served, "data", "forget", "gate", folder / "2.csv")
    assert (forgotten["rows"], [model["version"] for model in forgotten["models"]]) == (len(day(2)), [2])
    assert footfall(served, "reproduce", "gate-forecast", 1)["identical"]
    assert "forgotten" in footfall(served, "reproduce", "gate-forecast", 2, status=1)
    assert len(footfall(served, "data", "forget", "gate", "1.csv")["models"]) == 2

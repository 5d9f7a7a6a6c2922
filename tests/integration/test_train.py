"""The whole chain, against the real Prefect, MLflow, DVC and Great Expectations."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from footfall.config.source import Source
from footfall.data.store import ingestion
from footfall.pipeline.jobs import Job
from support.commands import footfall
from support.inputs import real, walk
from support.jobs import BARELY, QUICK, WELL, prefect, run

QUESTION = pd.DataFrame(walk("Zoë", 8) + walk("Ann", 8, y=1, speed=1.3), columns=["id", "time", "x", "y"])


def champion_answer(name):
    import mlflow

    return mlflow.pyfunc.load_model(f"models:/{name}@champion").predict(QUESTION)


def test_a_run_leaves_a_champion_and_its_record(served, dataset, crowd):
    import mlflow

    outcome = run(dataset, WELL)
    assert (outcome.decision, outcome.name, outcome.version) == ("promoted", f"{dataset}-forecast", 1)
    assert outcome.metrics["ade"] < outcome.baseline["ade"]

    client = mlflow.MlflowClient()
    logged = client.get_run(outcome.run)
    assert logged.info.status == "FINISHED"
    assert client.get_experiment(logged.info.experiment_id).name == "forecast"
    assert (logged.data.params["data_hash"], logged.data.params["hidden"]) == (crowd.hash, "16")
    assert (
        logged.data.params["code_fingerprint"] == Job(model="social-lstm", dataset=dataset).code_fingerprint()
    )
    assert len(client.get_metric_history(outcome.run, "val_ade")) == 4
    assert {"card.md", "paths.png", "model"} <= {file.path for file in client.list_artifacts(outcome.run)}

    flow_run = logged.data.tags["prefect"].rpartition("/")[2]
    shown = str(prefect(served, "artifacts/filter", artifacts={"flow_run_id": {"any_": [flow_run]}}))
    for expected in (
        "Validation of",
        "data:image/png",
        "Promoted v1",
        f"{outcome.run}?workflowType=machine_learning",
    ):
        assert expected in shown

    again = footfall(served, "run", "social-lstm", "--dataset", dataset, *(f"--set={pair}" for pair in WELL))
    assert (again["decision"], again["version"], again["metrics"]) == ("unchanged", 1, outcome.metrics)
    assert len(client.search_model_versions(f"name = '{outcome.name}'")) == 1
    assert len(client.search_runs([logged.info.experiment_id], f"params.dataset = '{dataset}'")) == 1


def test_the_stored_model_runs_where_footfall_cannot_be_imported(dataset, tmp_path):
    import mlflow

    name = run(dataset, WELL).name
    folder = Path(mlflow.artifacts.download_artifacts(f"models:/{name}@champion", dst_path=tmp_path))
    requirements = (folder / "requirements.txt").read_text().split()
    assert all("==" in line and "+" not in line and "footfall" not in line for line in requirements)
    assert not list(folder.rglob("*.pkl"))
    script = (
        "import sys; sys.modules['footfall'] = None; import mlflow, pandas; "
        "model = mlflow.pyfunc.load_model(sys.argv[1]); "
        "print(model.predict(pandas.read_json(sys.stdin), params={'samples': 2}).to_json())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, folder], input=QUESTION.to_json(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    answer = pd.DataFrame(json.loads(done.stdout))
    assert len(answer) == 2 * 3 * 12
    best = answer.query("sample == 0").drop(columns="sample").reset_index(drop=True)
    pd.testing.assert_frame_equal(best, champion_answer(name), atol=1e-6)


def test_on_real_data_better_wins_worse_is_kept_out_and_rollback_restores(served):
    ingestion.update(served, "ethucy", Source(format="ethucy", paths=[str(real("pedestrians/ethucy"))]))
    assert "does not beat constant velocity" in run("ethucy", [*BARELY, "learning_rate=0.003"]).reason
    footfall(served, "promote", "ethucy-forecast", "1", "--reason", "Better than none.")
    first = champion_answer("ethucy-forecast")
    well = [
        "epochs=3",
        "hidden=32",
        "embedding=16",
        "hypotheses=16",
        "grid=4",
        "neighbourhood=4",
        "learning_rate=0.01",
    ]
    better = run("ethucy", well)
    assert better.decision == "promoted", better.reason
    assert not champion_answer("ethucy-forecast").equals(first)
    worse = run("ethucy", [*BARELY, "learning_rate=0.004"])
    assert (worse.decision, worse.reason[:8]) == ("rejected", "Kept v2:")

    assert footfall(served, "rollback", "ethucy-forecast", "--reason", "Odd turns.")["version"] == 1
    assert champion_answer("ethucy-forecast").equals(first)
    assert run("ethucy", well).decision == "unchanged"
    events = footfall(served, "history", "ethucy-forecast")["events"]
    assert [(e["action"], e["version"]) for e in events] == [
        ("rejected", 1),
        ("forced", 1),
        ("promoted", 2),
        ("rejected", 3),
        ("rollback", 1),
    ]
    assert events[-1]["reason"] == "Rolled back from v2 to v1. Odd turns."


def test_a_warm_start_begins_at_the_champions_weights(dataset):
    cold = run(dataset, WELL)
    warm = run(dataset, [*QUICK, "warm_start=true", "learning_rate=1e-9"])
    assert warm.metrics["ade"] == pytest.approx(cold.metrics["ade"], rel=1e-4)
    assert warm.changes == ["Changed since v1: settings."]

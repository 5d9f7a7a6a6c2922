"""`footfall.Client`, as a program uses it."""

import os
import subprocess
import sys
from pathlib import Path

import httpx
import pandas as pd
import pytest
import torch

from footfall import Client, DataError, UsageError
from footfall.config.jobs import assignments
from footfall.config.workspace import Workspace
from footfall.registry import packaging
from support.commands import footfall, processes
from support.contests import trained
from support.inputs import simulated, walk
from support.jobs import BARELY, WELL, run

EXAMPLES = Path(__file__).parents[2] / "examples"
TWO_AT_ONCE = """
import asyncio, logging, os, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import footfall
from footfall.data.simulations import crowd

def state():
    loggers = logging.getLogger(), logging.getLogger("footfall")
    return dict(os.environ), [(each.level, list(each.handlers), each.propagate) for each in loggers]

def work(name):
    ff = footfall.Client(name)
    ff.add_data("hall", crowd.write(Path(name + "-exports")).paths, format="ethucy")
    (ff.root / "linear.py").write_text(Path(sys.argv[1]).read_text().replace('name = "linear"', f'name = "{name}"'))
    (ff.root / "params.yaml").write_text((ff.root / "params.yaml").read_text() + "plugins: [linear]\\n")
    outcome = ff.run(name, dataset="hall")
    ff.predict(outcome.name, ff.table("hall").query("time < 30")[["recording", "id", "time", "x", "y"]])
    return [champion.model for champion in ff.status().champions]

async def cell():  # A notebook's event loop is running.
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(work, "two")
        print(work("one"), other.result())

before = state()
asyncio.run(cell())
assert state() == before
assert not {"prefect", "mlflow", "linear"} & set(sys.modules)
"""


def python(folder, *arguments, **variables):
    own = {name: value for name, value in os.environ.items() if name != "FOOTFALL_WORKSPACE"}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=own | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_notebook_example(tmp_path):
    assert "Promoted v1" in python(tmp_path, EXAMPLES / "notebook.py")


def test_two_workspaces_at_once_leave_the_callers_process_alone(tmp_path):
    theirs = {"MLFLOW_TRACKING_URI": "http://127.0.0.1:1", "PREFECT_API_URL": "http://127.0.0.1:1/api"}
    assert python(tmp_path, "-c", TWO_AT_ONCE, EXAMPLES / "linear.py", **theirs) == "['one'] ['two']\n"
    assert not processes(Workspace(tmp_path / "one"))


def test_a_dataframe_goes_in_and_comes_back_and_a_bad_one_leaves_nothing(workspace):
    client, signals = Client(workspace.root), simulated("wearable").to_frame().drop(columns="split")
    with pytest.raises(DataError, match="accelerations"):
        client.add_data("wrist", signals.eval("acc_y = acc_y * 50"), format="signals")
    assert not list(workspace.root.glob("data/frames/*/*"))
    client.add_data("wrist", signals, format="signals")
    columns = ["person", "label", "acc_x"]
    back, given = (
        t[columns].astype({"person": str, "label": str}).sort_values(columns, ignore_index=True)
        for t in (client.table("wrist"), signals)
    )
    pd.testing.assert_frame_equal(back, given, atol=1e-5)


def test_a_dataframe_that_has_grown_is_not_counted_twice(workspace):
    client, tracks = (
        Client(workspace.root),
        simulated("crowd").to_frame()[["recording", "id", "time", "x", "y"]],
    )
    early = tracks["time"] < 150
    client.add_data("hall", tracks[early], format="tracks")
    assert client.add_data("hall", tracks).rows == len(tracks)
    assert client.add_data("hall", tracks[~early]).rows == len(tracks)
    assert client.show_data("hall").summary.tracks == len(tracks[["recording", "id"]].drop_duplicates())
    recordings = client.table("hall")["recording"]
    morning = recordings[recordings.str.endswith("morning")]
    assert client.forget_data("hall", list(morning.unique())).rows == len(morning)
    assert not list(workspace.frames("hall").iterdir())


def test_records_are_what_json_prints_and_a_server_runs_in_the_background(served, dataset):
    name, client = run(dataset, WELL).name, Client(served.root)
    assert client.status().model_dump(mode="json") == footfall(served, "status")
    assert [event.reason for event in client.history(name)] == [
        e["reason"] for e in footfall(served, "history", name)["events"]
    ]
    tracks = pd.DataFrame(walk(7, 8), columns=["id", "time", "x", "y"])
    with client.serve(name, port=0) as service:
        answer = httpx.post(service.url, json={"inputs": tracks.to_dict("list")}, trust_env=False).json()
    pd.testing.assert_frame_equal(
        pd.DataFrame(answer["predictions"]), client.predict(name, tracks), atol=1e-5
    )


def test_weights_from_elsewhere_meet_the_gate_on_what_they_did_not_see(
    served, registry, dataset, contest, tmp_path
):
    client, name = Client(served.root), run(dataset, BARELY).name
    weights, settings = trained(contest.data, 12).network.state_dict(), assignments(WELL)
    with pytest.raises(UsageError, match="does not fit social-lstm"):
        client.register("social-lstm", dataset, weights, trained_on="train")
    seen_all = client.register("social-lstm", dataset, weights, trained_on="crowd", settings=settings)
    assert "no holdout group is new" in seen_all.reason

    torch.save(weights, tmp_path / "mine.pt")
    options = ["--dataset", dataset, "--trained-on", "train", *(f"--set={pair}" for pair in WELL)]
    outcome = footfall(served, "register", "social-lstm", tmp_path / "mine.pt", *options)
    assert (outcome["decision"], outcome["version"]) == ("promoted", 3)
    torch.testing.assert_close(packaging.load(registry, name, 3).network.state_dict(), weights)


def test_a_benchmark_reports_the_median_of_its_seeds_and_registers_nothing(served, registry, dataset):
    import mlflow

    result = footfall(
        served,
        "benchmark",
        "social-lstm",
        "--dataset",
        dataset,
        "--seeds",
        3,
        *(f"--set={p}" for p in BARELY),
    )
    assert [fold["seed"] for fold in result["folds"]] == [0, 1, 2]
    assert result["metrics"]["ade"] == sorted(fold["metrics"]["ade"] for fold in result["folds"])[1]
    logged = mlflow.search_runs(
        experiment_names=["forecast-benchmarks"], filter_string=f"params.dataset = '{dataset}'"
    )
    assert list(logged["metrics.ade"]) == [result["metrics"]["ade"]]
    assert f"{dataset}-forecast" not in registry.names()

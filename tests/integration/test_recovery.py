"""Killed at any moment, nothing is lost and nothing is blocked."""

import resource
import signal
import sys
from pathlib import Path

import torch

from footfall.config import params
from footfall.data.simulations import crowd
from footfall.data.store import snapshots, versions
from footfall.pipeline.jobs import Job
from footfall.registry import history, packaging
from footfall.training.trainer import Trainer
from support.commands import eventually, finish, footfall, processes, start
from support.jobs import BARELY, WELL, flow_runs, run

FAULTS = {"faults.py": (Path(__file__).parents[1] / "support/faults.py").read_text()}


def command(dataset):
    return ["run", "social-lstm", "--dataset", dataset, *(f"--set={pair}" for pair in WELL)]


def test_sigkill_in_training_registration_and_promotion(served, registry, dataset, crowd, plugins):
    import mlflow

    name = run(dataset, BARELY).name
    plugins("faults", files=FAULTS)
    for function, word in [
        ("footfall.training.checkpoints:TrainState.save", ""),
        ("footfall.registry.client:Registry.call", "model-versions/create"),
        ("footfall.registry.client:Registry.call", "registered-models/alias"),
    ]:
        killed = start(served, *command(dataset), env={"FAULT": f"kill-all {function} {word}"})
        assert killed.wait(300) == -signal.SIGKILL, killed.stderr.read()
        packaging.load(registry, name, registry.champion(name))

    plugins()
    outcome = run(dataset, WELL)
    assert (outcome.decision, outcome.version, registry.champion(name)) == ("unchanged", 2, 2)
    assert [(e.action, e.version) for e in history.read(registry, name).events] == [
        ("promoted", 1),
        ("promoted", 2),
    ]
    eventually(lambda: not flow_runs(served, "RUNNING", "PENDING"))
    eventually(
        lambda: mlflow.search_runs(filter_string="status = 'RUNNING'", search_all_experiments=True).empty
    )

    assert mlflow.get_run(outcome.run).data.metrics["resumed_at_step"] == 1
    unbroken = Trainer.prepare(
        Job.from_form("social-lstm", dataset, WELL).config(),
        {},
        snapshots.load(served, dataset, crowd.address),
    )
    unbroken.fit()
    resumed = packaging.load(registry, name, 2)
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict(), rtol=0, atol=0)


def test_sigkill_in_ingest_and_then_two_flows_at_once(served, dataset, crowd, tmp_path):
    from footfall_flows.flows.training import ingest_flow

    add_recording(served, dataset, tmp_path)
    killed = start(served, *command(dataset))
    eventually(lambda: (served.state / "scratch" / dataset).exists())
    killed.kill()
    killed.wait()
    eventually(lambda: not [p for p in processes(served) if dataset in " ".join(p.cmdline())])
    assert versions.current(served, dataset).hash == crowd.hash
    assert snapshots.load(served, dataset, crowd.address).hash() == crowd.hash

    script = f"from footfall_flows.flows.training import ingest_flow; print(ingest_flow({dataset!r}).model_dump_json())"
    other = start(served, program=(sys.executable, "-c", script))
    assert ingest_flow(dataset).hash == finish(other)["hash"] != crowd.hash


def add_recording(workspace, dataset, folder):
    crowd.save(folder / "evening.txt", crowd.simulate(130, seed=9))
    with params.editing(workspace) as document:
        document["datasets"][dataset]["paths"].append(str(folder / "evening.txt"))


def test_a_full_disk_fails_cleanly(served, dataset, crowd, tmp_path):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16_000, 16_000))

    assert "disk is full" in footfall(served, *command(dataset), status=1, preexec_fn=full)
    add_recording(served, dataset, tmp_path)
    assert "disk is full" in footfall(served, "data", "add", dataset, status=1, preexec_fn=full)
    assert snapshots.load(served, dataset, versions.current(served, dataset).address).hash() == crowd.hash


def test_a_step_is_tried_again_when_a_server_did_not_answer(served, registry, dataset, plugins):
    plugins("faults", files=FAULTS)
    fault = "refuse-once footfall.registry.client:Registry.call model-versions/create"
    outcome = footfall(served, *command(dataset), env={"FAULT": fault})
    assert (outcome["decision"], [entry.version for entry in registry.versions(outcome["name"])]) == (
        "promoted",
        [1],
    )


def test_a_job_that_is_killed_in_a_night_fails_alone(served, dataset, plugins, request):
    before = served.params.read_text()
    request.addfinalizer(lambda: served.params.write_text(before))
    plugins("faults", files=FAULTS)
    with params.editing(served) as document:
        document["datasets"] = {dataset: document["datasets"][dataset]}
    for settings in ([*WELL, "seed=1313131313"], WELL):
        params.add_job(served, Job.from_form("social-lstm", dataset, settings))
    night = footfall(
        served, "retrain", status=1, env={"FAULT": "kill-job footfall.registry.runs:Run.log_text 1313131313"}
    )
    assert [job["decision"] for job in night["jobs"]] == ["failed", "promoted"]
    assert "probably for lack of memory" in (served.reports / "latest.md").read_text()

"""Sweeps, reproducing and gc."""

import math

import pytest

from footfall.config import params
from footfall.config.params import GateConfig
from footfall.data.simulations import crowd as simulation
from footfall.data.store import ingestion, versions
from footfall.pipeline import garbage_collection, reproduction, sweeps
from footfall.pipeline.jobs import Job, JobRequest
from footfall.registry import history, packaging
from footfall.registry.runs import Run
from footfall.system.errors import BrokenModel
from footfall.system.files import size_of
from support.commands import footfall
from support.jobs import BARELY, QUICK, WELL, run
from support.trainers import all_models

SEARCHED = [*QUICK, "epochs=4", "batch_size=256", "neighbourhood=6", "grid=6", "noise=0"]


def test_a_sweep_prunes_resumes_and_sends_one_challenger(registry, dataset, monkeypatch):
    import mlflow

    from footfall_flows.flows.training import sweep_flow

    job = Job.from_form("social-lstm", dataset, SEARCHED, trials=9)
    request = JobRequest(job=job, data=versions.current(registry.workspace, dataset), gate=GateConfig())
    tried, real = [], sweeps._run_trial

    def interrupted(registry, job, data, trial, *rest):
        tried.append(trial.params)
        if len(tried) == 3:
            raise RuntimeError("cut short")
        return real(registry, job, data, trial, *rest)

    monkeypatch.setattr(sweeps, "_run_trial", interrupted)
    with (
        pytest.raises(RuntimeError, match="cut short"),
        Run.started(registry, "forecast", "first", {}) as first,
    ):
        sweeps.search(registry.workspace, request, first, math.inf, "nobody")
    outcome = sweep_flow("social-lstm", dataset, 9, SEARCHED)
    assert tried[0] == {"learning_rate": 6e-3}

    nested = mlflow.search_runs(
        filter_string=f"tags.mlflow.parentRunId = '{outcome.run}'", search_all_experiments=True
    )
    assert set(nested["tags.trial"]) == {"complete", "pruned"}
    assert len(nested) == 9
    rates = nested.sort_values("start_time")["params.learning_rate"].astype(float)
    assert list(rates[:3]) == [each["learning_rate"] for each in tried]
    assert "metrics.ade" not in nested  # No trial has met the holdout.
    best = nested.loc[nested["metrics.best_val_ade"].idxmin()]
    assert mlflow.get_run(outcome.run).data.params["learning_rate"] == best["params.learning_rate"]
    assert [entry.version for entry in registry.versions(outcome.name)] == [1]
    assert sweep_flow("social-lstm", dataset, 9, SEARCHED).decision == "unchanged"
    assert reproduction.reproduce(registry.workspace, outcome.name, 1).identical


def test_a_nightly_job_with_trials_sweeps(registry, dataset):
    from footfall_flows.flows.training import job_flow

    outcome = job_flow(Job.from_form("social-lstm", dataset, SEARCHED, trials=2), seconds=600)
    experiment = registry.call("GET", "runs/get", run_id=outcome.run)["run"]["info"]["experiment_id"]
    assert len(registry.runs([experiment], f"tags.`mlflow.parentRunId` = '{outcome.run}'")) == 2


def test_every_model_declares_a_space_that_it_accepts():

    for name in all_models():
        job = Job(model=name, dataset="any")
        for key, options in sweeps.space(job).items():
            for value in getattr(options, "choices", None) or (options.low, options.high):
                assert getattr(job.with_settings({key: value}).config(), key) == value


def test_gc_frees_what_never_reigned_and_a_warm_run_cut_short_still_reproduces(
    served, registry, dataset, tmp_path
):
    def grown(seed):
        simulation.save(tmp_path / "more.txt", simulation.simulate(60, seed))
        source = params.load(served).source("crowd")
        return ingestion.update(
            served, dataset, source.model_copy(update={"paths": [*source.paths, str(tmp_path)]})
        )

    name = run(dataset, WELL).name
    rejected = grown(5)
    assert run(dataset, BARELY).decision == "rejected"
    grown(6)
    run(dataset, [*QUICK, "warm_start=true", "epochs=100000", "patience=100000"], budget="1s")
    (tmp_path / "more.txt").unlink()

    def ours():
        return [
            item
            for item in garbage_collection.find_garbage(served, registry, keep=1, replaced=True)
            if item.name.startswith(dataset)
        ]

    def shown(*options):
        items = footfall(served, "gc", "--keep", 1, *options)["items"]
        return {item["name"]: item["bytes"] for item in items if item["name"].startswith(dataset)}

    assert list(shown()) == [f"{name} v2"]  # Its data was corrected since, and is the last copy.
    listed, size = shown("--replaced"), size_of(served.store(dataset))
    assert list(listed) == [f"{name} v2", f"{dataset} {rejected.hash}"]

    garbage_collection.free_garbage(served, ours())
    assert not ours()
    assert size_of(served.store(dataset)) == size - listed[f"{dataset} {rejected.hash}"]
    assert not list(served.root.glob(f".dvc/cache/files/md5/*/{rejected.address[2:]}"))
    with pytest.raises(BrokenModel, match="freed by gc"):
        packaging.load(registry, name, 2)
    assert history.read(registry, name).decision(2).action == "rejected"
    for version in (1, 3):
        assert reproduction.reproduce(registry.workspace, name, version).identical
    with served.busy():
        assert "work in progress" in footfall(served, "gc", "--yes", status=1)


def test_copies_made_in_mlflow_are_never_judged_and_keep_their_files(served, registry, dataset):
    import mlflow

    client, champion = mlflow.MlflowClient(), run(dataset, WELL)
    name, loser, other_loser = champion.name, run(dataset, BARELY), run(dataset, [*BARELY, "seed=1"])
    client.copy_model_version(f"models:/{name}/1", name)
    client.copy_model_version(f"models:/{name}/{loser.version}", f"{dataset}-staging")
    client.create_model_version(f"{dataset}-staging", f"runs:/{other_loser.run}/model", other_loser.run)
    before = client.get_run(champion.run).data.tags

    again = run(dataset, WELL)
    assert (again.decision, again.version) == ("unchanged", 1)
    assert client.get_run(champion.run).data.tags == before
    assert dataset not in str(footfall(served, "gc", "--keep", 0, "--yes")["items"])
    for copy in ((name, 1), (name, 4), (f"{dataset}-staging", 1), (f"{dataset}-staging", 2)):
        packaging.load(registry, *copy)

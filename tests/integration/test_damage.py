"""Damage is seen. What is derived is rebuilt, and what is not is named."""

import json
import shutil
import signal
import sqlite3
import stat
from contextlib import closing

import pytest

from footfall.config import params
from footfall.config.backends import backend_of
from footfall.data.simulations import crowd as simulation
from footfall.data.store import ingestion
from footfall.pipeline.jobs import Job
from footfall.registry import health, packaging
from footfall.system.errors import FootfallError, UsageError
from support import releases
from support.commands import eventually, footfall, processes, start
from support.jobs import BARELY, WELL, run


def problem(served, name):
    return next(c["problem"] for c in footfall(served, "status")["champions"] if c["name"] == name)


def weights(served, outcome):
    return next(
        served.state.glob(f"mlflow/artifacts/*/{outcome.run}/artifacts/model/data/model/*.safetensors")
    )


def test_a_champion_that_does_not_load_is_reported_and_trained_again(served, registry, dataset, monkeypatch):
    first = run(dataset, WELL)
    with monkeypatch.context() as patch:
        patch.delattr(packaging, "load")  # It has loaded before, and nothing has changed.
        assert health.problem(registry, first.name) is None
    (file := weights(served, first)).write_bytes(file.read_bytes()[:-64] + bytes([255]) * 64)
    assert f"`footfall run social-lstm --dataset {dataset} --force`" in problem(served, first.name)

    second = run(dataset, WELL)
    assert (second.decision, second.version) == ("promoted", 2)
    assert f"v1 of {first.name} does not load" in second.reason
    assert problem(served, first.name) is None


def test_an_alias_on_a_freed_version_fails_the_night(served, dataset):
    import mlflow

    name = run(dataset, WELL).name
    assert run(dataset, BARELY).decision == "rejected"
    footfall(served, "gc", "--yes", "--keep", 0)
    mlflow.MlflowClient().set_registered_model_alias(name, "champion", "2")
    advice = f"were freed by gc. To go back to v1, run `footfall rollback {name}`."
    assert advice in problem(served, name)
    assert advice in footfall(served, "retrain", status=1)["problems"][name]
    footfall(served, "rollback", name)
    assert problem(served, name) is None


@pytest.fixture
def hall(workspace):
    """Its one folder has a name that looks like someone's home."""
    (workspace.root / "~new").mkdir()
    simulation.save(workspace.root / "~new/monday.txt", simulation.simulate(130, seed=0))
    return footfall(workspace, "data", "add", "hall", workspace.root / "~new", "--format", "ethucy")


def test_emptied_records_and_a_conflict_in_dvc_lock_are_rebuilt(workspace, hall):
    secret = backend_of(workspace).password()
    for file in ("last-night.json", "ports.json", "password"):
        (workspace.state / file).write_text("")
    (workspace.versions("hall") / "current.json").write_text("")
    assert footfall(workspace, "status")["last_night"] is None
    assert footfall(workspace, "gc")["items"] == []
    assert footfall(workspace, "data", "list")["datasets"][0]["hash"] == hall["hash"]
    assert len(backend_of(workspace).password()) == len(secret)

    lock, stages = workspace.root / "dvc.lock", workspace.root / "dvc.yaml"
    lock.write_text(conflict := f"<<<<<<< HEAD\n{lock.read_text()}=======\n>>>>>>> theirs\n")
    (workspace.versions("hall") / f"{hall['address']}.json").write_text("")
    simulation.save(workspace.root / "~new/tuesday.txt", simulation.simulate(130, seed=1))
    assert ingestion.update(workspace, "hall").groups == 2 * hall["groups"]
    assert ("nfiles: 2" in lock.read_text(), "<<<" in lock.read_text()) == (True, False)

    stages.write_text(f"{stages.read_text()}\n  mine:\n    cmd: echo\n")
    lock.write_text(conflict)
    (workspace.root / "~new/tuesday.txt").unlink()
    with pytest.raises(FootfallError, match=r"dvc\.lock is damaged.*mend it by hand"):
        ingestion.update(workspace, "hall")


def test_an_emptied_registry_is_named_and_not_taken_for_a_new_one(tmp_path):
    workspace = releases.unpacked(releases.ARCHIVES[0], tmp_path / "workspace")
    (workspace.state / "mlflow/mlflow.db").write_bytes(b"")
    assert "mlflow.db is missing or damaged" in footfall(workspace, "gc", "--yes", status=1)


def test_a_copy_of_the_workspace_is_closed_to_other_accounts(workspace):
    workspace.state.chmod(0o755)
    assert stat.S_IMODE(workspace.state.stat().st_mode) == 0o700


def test_a_kill_during_a_replacement_leaves_the_settings_as_they_were(workspace, hall, tmp_path):
    before = workspace.params.read_text()
    simulation.save(tmp_path / "pixels.txt", simulation.simulate(130, seed=1) * [1, 1, 50, 50])
    adding = start(
        workspace, "data", "add", "hall", tmp_path / "pixels.txt", "--format", "ethucy", "--replace"
    )
    eventually(lambda: (workspace.scratch / "hall").exists())
    adding.kill()
    assert adding.wait() == -signal.SIGKILL
    eventually(lambda: not processes(workspace))
    assert workspace.params.read_text() == before
    assert footfall(workspace, "data", "add", "hall")["hash"] == hall["hash"]


def test_no_nightly_job_is_added_for_a_dataset_that_has_gone(workspace):
    with pytest.raises(UsageError, match="hall has been removed"):
        params.add_job(workspace, Job(model="social-lstm", dataset="hall"))
    assert params.load(workspace).nightly.jobs == []


def test_gc_in_a_clone_without_the_registry_frees_no_data(workspace, hall, tmp_path):
    simulation.save(workspace.root / "~new/tuesday.txt", simulation.simulate(130, seed=1))
    ingestion.update(workspace, "hall")
    clone = type(workspace)(
        shutil.copytree(workspace.root, tmp_path / "clone", ignore=lambda *_: [".footfall"])
    )
    assert footfall(clone, "gc")["items"] == []
    assert hall["hash"] in json.dumps(footfall(workspace, "gc")["items"])


def test_a_run_that_starts_its_own_servers_ends_cleanly(workspace, hall):
    command = start(
        workspace, "run", "social-lstm", "--dataset", "hall", *(f"--set={pair}" for pair in BARELY)
    )
    errors = command.communicate(timeout=400)[1]
    assert (command.returncode, "Error logging" in errors) == (0, False), errors
    with closing(sqlite3.connect(workspace.state / "prefect/prefect.db")) as database:
        assert database.execute(
            "SELECT 1 FROM log WHERE message LIKE 'Finished in state%' AND task_run_id IS NULL"
        ).fetchone()

"""Against the real DVC and Great Expectations."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from footfall.config import params
from footfall.config.workspace import TEMPLATES, Workspace
from footfall.data.simulations import crowd
from footfall.data.store import ingestion, snapshots, versions
from footfall.serving import batch
from footfall.system.errors import DataError
from support import releases
from support.commands import footfall
from support.jobs import QUICK
from support.stores import day


def dvc(workspace, *arguments):
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.run(
        ["dvc", *arguments], cwd=workspace.root, env=env, check=True, capture_output=True, text=True
    ).stdout


def test_versions_outlive_bad_data_gc_a_lost_cache_and_a_move(workspace, tmp_path):
    folder = workspace.root / "my $(files) ${here}"
    folder.mkdir()
    crowd.save(folder / "monday.txt", rows := crowd.simulate(130, seed=0))
    first = footfall(workspace, "data", "add", "hall", folder, "--format", "ethucy")
    assert (first["dataset"], first["kind"], first["rows"], first["groups"]) == (
        "hall",
        "tracks",
        len(rows),
        6,
    )

    crowd.save(folder / "tuesday.txt", crowd.simulate(130, seed=1) * [1, 1, 50, 50])
    assert "In quarantine: my $(files) ${here}/tuesday.txt" in dvc(workspace, "repro")  # by hand
    assert "look like pixels" in footfall(workspace, "status")["quarantined"]["hall"][0]["reason"]
    assert versions.current(workspace, "hall").hash == first["hash"]

    crowd.save(folder / "tuesday.txt", crowd.simulate(130, seed=1))
    dvc(workspace, "repro")
    second = versions.current(workspace, "hall")
    assert (second.groups, second.quarantined) == (12, [])
    assert "up to date" in dvc(workspace, "status")

    dvc(workspace, "gc", "--workspace", "--force")
    dvc(workspace, "remote", "add", "--default", "store", str(tmp_path / "store"))
    dvc(workspace, "push")
    shutil.rmtree(workspace.root / ".dvc" / "cache")
    moved = Workspace(workspace.root.rename(tmp_path / "moved"))
    shutil.rmtree(moved.store("hall"))
    dvc(moved, "fetch")
    assert snapshots.load(moved, "hall", first["address"]).hash() == first["hash"]
    dvc(moved, "checkout")
    listed = footfall(moved, "data", "list")["datasets"][0]["versions"]
    assert [version["hash"] for version in listed] == [first["hash"], second.hash]

    for damaged in moved.store("hall").glob("tracks-*"):  # links into the cache
        damaged.chmod(0o644)
        damaged.write_bytes(b"rot")
    with pytest.raises(DataError, match="damaged"):
        snapshots.load(moved, "hall", second.address)
    assert snapshots.load(moved, "hall", ingestion.update(moved, "hall").address).hash() == second.hash


def test_a_failed_add_changes_nothing(workspace, tmp_path):
    (tmp_path / "notes.txt").write_text("0 1 0 0\nnot tracks\n")
    message = footfall(
        workspace, "data", "add", "hall", tmp_path / "notes.txt", "--format", "ethucy", status=1
    )
    assert message.startswith("notes.txt, line 2")
    assert params.load(workspace).datasets == {}


def test_the_clone_is_a_workspace_like_any_other(workspace):
    clone = Path(__file__).parents[2]
    for name in set(TEMPLATES) - {
        "params.yaml",
        "dvc.yaml",
        ".dvc/config",
    }:  # Those are the user's to change.
        assert (clone / name).read_text() == (workspace.root / name).read_text()
    assert Workspace(clone).exists()


def git(workspace, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=workspace.root, check=True, capture_output=True, text=True).stdout


def test_in_git_dvc_works_by_hand_and_a_teammate_trains_without_the_raw_files(tmp_path):
    ours, twin = Workspace(tmp_path / "ours"), Workspace(tmp_path / "twin")
    for workspace in (ours, twin):
        (workspace.root / "exports").mkdir(parents=True)
        git(workspace, "init")
        footfall(workspace, "init")
        crowd.save(workspace.root / "exports/monday.txt", crowd.simulate(300, seed=0))
        first = footfall(workspace, "data", "add", "hall", "exports", "--format", "ethucy")
    assert (ours.root / "dvc.lock").read_text() == (twin.root / "dvc.lock").read_text()
    assert "up to date" in dvc(ours, "status")
    dvc(ours, "remote", "add", "--default", "store", str(tmp_path / "store"))
    git(ours, "add", "-A")
    git(ours, "commit", "-m", "Monday")
    assert not [name for name in git(ours, "ls-files").split() if name.endswith((".parquet", ".txt"))]

    crowd.save(ours.root / "exports/tuesday.txt", crowd.simulate(130, seed=1))
    dvc(ours, "exp", "run")
    assert "data/datasets/hall/store" in dvc(ours, "diff")
    (second,) = footfall(ours, "data", "list")["datasets"]
    assert second["rows"] > first["rows"]
    git(ours, "add", "-A")
    git(ours, "commit", "-m", "Tuesday")
    assert dvc(ours, "diff") == ""
    dvc(ours, "gc", "--workspace", "--force")
    assert list(ours.root.glob(f".dvc/cache/files/md5/{first['address'][:2]}/{first['address'][2:]}"))
    dvc(ours, "push")

    git(ours, "clone", ".", (theirs := Workspace(tmp_path / "theirs")).root)
    dvc(theirs, "pull")
    outcome = footfall(
        theirs, "run", "social-lstm", "--dataset", "hall", *(f"--set={pair}" for pair in QUICK)
    )
    assert outcome["version"] == 1
    assert footfall(theirs, "gc")["items"] == []
    assert subprocess.run(
        [sys.executable, "-m", "dvc", "repro"], cwd=theirs.root, capture_output=True
    ).returncode
    assert git(theirs, "status", "--short") == ""

    (theirs.root / "exports").mkdir()
    crowd.save(theirs.root / "exports/wednesday.txt", crowd.simulate(130, seed=2))
    third = footfall(theirs, "data", "add", "hall")
    assert third["rows"] == second["rows"] + len(crowd.simulate(130, seed=2))
    shutil.copytree(ours.root / "exports", theirs.root / "exports", dirs_exist_ok=True)
    assert footfall(theirs, "data", "add", "hall")["address"] == third["address"]

    shutil.rmtree(ours.root / "exports")
    assert footfall(ours, "data", "add", "hall")["hash"] == second["hash"]
    assert "up to date" in dvc(ours, "status")


def test_the_first_releases_pipeline_is_migrated_and_a_teams_own_stage_stays(tmp_path):
    workspace = releases.unpacked(releases.ARCHIVES[0], tmp_path / "workspace")
    with (workspace.root / "dvc.yaml").open("a") as stages:
        stages.write("\n  mine:\n    cmd: echo mine  # our own\n")
    git(workspace, "init")
    footfall(workspace, "data", "add", "crowd")
    text = (workspace.root / "dvc.yaml").read_text()
    assert ("# our own" in text, "foreach" in text, "Three stages" in text) == (True, False, False)
    assert "up to date" in dvc(workspace, "status", "ingest-crowd")
    assert "no_scm" not in dvc(workspace, "config", "--list")


def test_a_date_that_is_typed_into_params_suits_dvc_and_predict(workspace):
    (folder := workspace.root / "exports").mkdir()
    day(1, 60).to_csv(folder / "1.csv", index=False)
    footfall(workspace, "data", "add", "hall", folder, "--format", "tracks")
    day(2, 60).eval("x = x * 100\ny = y * 100").to_csv(folder / "2.csv", index=False)
    with workspace.params.open("a") as file:
        file.write("    overrides:\n      - since: 2027-01-02  # It was moved.\n        unit: cm\n")
    assert footfall(workspace, "data", "add", "hall")["summary"]["unit"] == "cm, m"
    assert "It was moved" in workspace.params.read_text()
    footfall(workspace, "data", "add", "hall", "--unit", "mm", "--since", "2027-01-03")
    assert "up to date" in dvc(workspace, "status")
    for number in (1, 2):
        question = batch._read(workspace, "tracks", "hall", [folder / f"{number}.csv"], {})
        assert question.table["x"].max() == pytest.approx(day(number, 60)["x"].max())

"""Against the real DVC and Great Expectations."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from footfall import params
from footfall.data import ingestion, kinds, snapshots, versions
from footfall.data.findings import BrokenContract
from footfall.errors import DataError
from footfall.simulations import crowd
from footfall.workspace import TEMPLATES, Workspace
from support.commands import footfall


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
    with pytest.raises(BrokenContract, match=r"(?s)pixels.*recording tuesday"):
        ingestion.update(workspace, "hall")
    assert versions.current(workspace, "hall").hash == first["hash"]

    crowd.save(folder / "tuesday.txt", crowd.simulate(130, seed=1))
    dvc(workspace, "repro")  # by hand
    second = ingestion.update(workspace, "hall")
    assert second.groups == 12
    assert f"{second.address}.dir" in (workspace.root / "dvc.lock").read_text()

    dvc(workspace, "gc", "--workspace", "--force")
    dvc(workspace, "remote", "add", "--default", "store", str(tmp_path / "store"))
    dvc(workspace, "push")
    shutil.rmtree(workspace.root / ".dvc" / "cache")
    moved = Workspace(workspace.root.rename(tmp_path / "moved"))
    shutil.rmtree(moved.versions("hall") / first["address"])
    dvc(moved, "fetch")
    assert kinds.load(snapshots.snapshot(moved, "hall", first["address"])).hash() == first["hash"]
    assert [v["hash"] for v in footfall(moved, "data", "list")["datasets"][0]["versions"]] == [
        first["hash"],
        second.hash,
    ]

    shutil.rmtree(moved.versions("hall") / second.address)
    damaged = snapshots.snapshot(moved, "hall", second.address) / "tracks.parquet"  # a link into the cache
    damaged.chmod(0o644)
    damaged.write_bytes(b"rot")
    with pytest.raises(DataError, match="damaged"):
        snapshots.snapshot(moved, "hall", second.address)
    assert ingestion.update(moved, "hall").address == second.address
    assert kinds.load(snapshots.snapshot(moved, "hall", second.address)).hash() == second.hash


def test_a_failed_add_changes_nothing(workspace, tmp_path):
    (tmp_path / "notes.txt").write_text("0 1 0 0\nnot tracks\n")
    message = footfall(
        workspace, "data", "add", "hall", tmp_path / "notes.txt", "--format", "ethucy", status=1
    )
    assert message.startswith("notes.txt, line 2")
    assert params.load(workspace).datasets == {}


def test_the_clone_is_a_workspace_like_any_other(workspace):
    clone = Path(__file__).parents[2]
    for name in set(TEMPLATES) - {"params.yaml", ".dvc/config"}:  # Those two are the user's to change.
        assert (clone / name).read_text() == (workspace.root / name).read_text()
    assert Workspace(clone).exists()

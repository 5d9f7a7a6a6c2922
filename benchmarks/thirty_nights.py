"""Disk use over 30 nights, each with two minutes of new tracks and a retraining, and then after gc."""

from _stack import new_workspace, running
from _timing import report
from footfall.data.simulations import crowd
from support.commands import footfall
from support.jobs import WELL

PARTS = {
    "data": (".dvc/cache", "data"),
    "MLflow": (".footfall/mlflow",),
    "Prefect": (".footfall/prefect/prefect.db", ".footfall/prefect/prefect.db-wal"),
    "checkpoints": (".footfall/work", ".footfall/scratch"),
    "logs": (".footfall/logs",),
}


def show(when, workspace):
    sizes = {}
    for part, paths in PARTS.items():
        files = [
            file for path in paths for file in (workspace.root / path, *(workspace.root / path).rglob("*"))
        ]
        sizes[part] = (
            sum({file.stat().st_ino: file.stat().st_size for file in files if file.is_file()}.values()) / 1e6
        )
    report(
        when, f"{sum(sizes.values()):.1f} MB", ", ".join(f"{part} {size:.2f}" for part, size in sizes.items())
    )


with new_workspace() as workspace, running(workspace, "up", until="Ctrl-C"):
    (folder := workspace.root / "exports").mkdir()
    crowd.save(folder / "0.txt", crowd.simulate(240, 0))
    footfall(workspace, "data", "add", "hall", folder, "--format", "ethucy")
    footfall(
        workspace, "run", "social-lstm", "--dataset", "hall", "--nightly", *(f"--set={pair}" for pair in WELL)
    )
    for night in range(1, 31):
        crowd.save(folder / f"{night}.txt", crowd.simulate(120, night))
        footfall(workspace, "retrain")
        if night in (1, 10, 20, 30):
            show(f"disk use after night {night}", workspace)
    footfall(workspace, "gc", "--yes")
    actions = [event["action"] for event in footfall(workspace, "history", "hall-forecast")["events"]]
    show(f"after gc, with {actions.count('promoted')} champions kept", workspace)

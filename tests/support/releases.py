"""What each release stored. As a script, with tests on PYTHONPATH, it adds this release's to tests/releases.

Each archive is a whole workspace, with data of every kind and a version of every model, and their answers.
"""

import json
import os
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data import simulations
from footfall.data.store import ingestion, snapshots
from footfall.models.base import simulation_of
from footfall.registry.client import Registry
from footfall.system import environment
from footfall_flows.services import servers
from footfall_flows.services.environment import for_process
from support.trainers import all_models

FOLDER = Path(__file__).parents[1] / "releases"
ARCHIVES = sorted(FOLDER.glob("*.tar.xz"), key=lambda file: [int(part) for part in file.name.split(".")[:3]])
SMALL = {"epochs": 1, "epoch_size": 16, "hidden": 8, "width": 4, "hypotheses": 8, "planner": 8, "edge": 4}
OF_THIS_MACHINE = (
    "password",
    "ports.json",
    "logs",
    "locks",
    "scratch",
    "ui",
    "tmp",
    "prefect.db-shm",
    "inventories",
)


def unpacked(archive, folder):
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    return Workspace(folder)


def expected(workspace):
    """By registered model: its champion, its history's actions and its versions."""
    return json.loads((workspace.root / "expected/models.json").read_bytes())


def _thin(folder):
    """Enough is left for all three splits."""
    for file in [
        *sorted(folder.glob("SIM_*"))[6:],
        *sorted(folder.glob("*.png"))[20:],
        *folder.glob("*/*-1?.mp4"),
    ]:
        file.unlink()
    for file in folder.glob("*.csv"):
        if "person" in (rows := pd.read_csv(file)):
            rows[rows["recording"] < 2].to_csv(file, index=False)


def _fill(workspace):
    from footfall.data.store import versions
    from footfall.registry import history, packaging, promotion
    from footfall.training.trainer import Trainer
    from footfall_flows.flows.training import train_flow

    registry, found = Registry(workspace), {}
    servers.wait(workspace)
    (workspace.root / "expected").mkdir()
    for name, config in sorted(all_models().items(), key=lambda item: simulation_of(item[0])):
        if (dataset := simulation_of(name)) not in params.load(workspace).datasets:
            source = simulations.write(dataset, workspace.root / "sources" / dataset)
            _thin(workspace.root / "sources" / dataset)
            paths = [str(Path(path).relative_to(workspace.root)) for path in source.paths]
            ingestion.update(workspace, dataset, source.model_copy(update={"paths": paths}))
        settings = {
            **config.demo,
            **{key: value for key, value in SMALL.items() if key in config.model_fields},
        }
        outcome = train_flow(name, dataset, [f"{key}={value}" for key, value in settings.items()])
        promotion.force(registry, outcome.name, outcome.version, "It is small, and only has to answer.")
        data = snapshots.load(workspace, dataset, versions.current(workspace, dataset).address)
        model = packaging.load(registry, outcome.name, outcome.version)
        question = model.task.input_example(Trainer.prepare(config.resolve(settings), {}, data).test, 0)
        question.to_parquet(workspace.root / f"expected/{outcome.name}-{outcome.version}-question.parquet")
        model.predict(question).to_parquet(
            workspace.root / f"expected/{outcome.name}-{outcome.version}.parquet"
        )
        actions = [event.action for event in history.read(registry, outcome.name).events]
        found[outcome.name] = {"champion": outcome.version, "actions": actions}
    (workspace.root / "expected/models.json").write_text(json.dumps(found, indent=1))


def _wanted(member):
    """Pictures are left out for their size, and so are all sources but the crowd's."""
    path = Path(member.name)
    large = path.suffix in (".png", ".gif") or (path.parent.name == "sources" and path.name != "crowd")
    if large or path.name in OF_THIS_MACHINE:
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    environment.prepare()

    with tempfile.TemporaryDirectory() as folder:
        (workspace := Workspace(Path(folder).resolve())).create()
        with servers.ensure_servers(workspace):
            os.environ.update(for_process(workspace))
            _fill(workspace)
        with closing(sqlite3.connect(workspace.state / "prefect/prefect.db")) as database:
            database.executescript(
                "UPDATE artifact SET data = NULL; UPDATE artifact_collection SET data = NULL; "
                "DELETE FROM event_resources; DELETE FROM events; VACUUM"
            )
        FOLDER.mkdir(exist_ok=True)
        with tarfile.open(FOLDER / f"{version('footfall')}.tar.xz", "w:xz", preset=9) as packed:
            packed.add(workspace.root, ".", filter=_wanted)

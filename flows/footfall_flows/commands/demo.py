"""demo: every model through the real flow, on simulated data."""

import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import which

from footfall import models, params, plugins
from footfall.data import ingestion
from footfall.jobs import Job
from footfall.workspace import VARIABLE, Workspace
from footfall_flows.commands.training import summary
from footfall_flows.servers import stack
from footfall_flows.terminal import Result

PREFIX = "simulated-"


def demo(at: Path | None) -> Result:
    workspace = Workspace.at(at)
    named = at or os.environ.get(VARIABLE)
    if not named or (
        workspace.exists() and not all(d.startswith(PREFIX) for d in params.load(workspace).datasets)
    ):
        workspace = Workspace.at(workspace.root / "footfall-demo")
    workspace.create()
    outcomes = []
    configs = sorted(models.catalogue().values(), key=lambda config: config.simulation)
    # One dataset is simulated and ingested while a model trains on the one before.
    with stack.using(workspace), ThreadPoolExecutor(1) as background:
        import footfall.data.contracts  # noqa: F401  (Two threads must not import large libraries at once.)
        from footfall_flows.flows.train import train_flow

        simulations = dict.fromkeys(config.simulation for config in configs)
        added = {name: background.submit(_add, workspace, name) for name in simulations}
        try:
            stack.wait(workspace)
            for config in configs:
                added[config.simulation].result()
                job = Job(model=config.name, dataset=PREFIX + config.simulation, settings=dict(config.demo))
                params.add_job(workspace, job)
                outcomes.append(
                    train_flow(job.model, job.dataset, [f"{k}={v}" for k, v in job.settings.items()])
                )
        finally:
            background.shutdown(cancel_futures=True)
    program = "footfall" if which("footfall") else os.path.relpath(sys.argv[0])
    command = shlex.join([program, "up", "--workspace", os.path.relpath(workspace.root)])
    return Result(
        {"workspace": workspace.root, "jobs": [outcome.model_dump(mode="json") for outcome in outcomes]},
        f"\n{summary(outcomes)}\n\n"
        f"This data is simulated. To see these runs in Prefect and MLflow, type:\n\n    {command}",
    )


def _add(workspace: Workspace, simulation: str) -> None:
    if (dataset := PREFIX + simulation) not in params.load(workspace).datasets:
        source = plugins.load("simulations", simulation, "simulation").write(
            workspace.root / "sources" / dataset
        )
        paths = [str(Path(path).relative_to(workspace.root)) for path in source.paths]
        ingestion.add(workspace, dataset, source.model_copy(update={"paths": paths}))

"""demo: every model through the real flow, on simulated data."""

import logging
import os
import shlex
import sys
from pathlib import Path
from shutil import which

from footfall import models, params, plugins
from footfall.data import versions
from footfall.jobs import Job
from footfall.workspace import VARIABLE, Workspace
from footfall_flows.commands.training import summary
from footfall_flows.servers import stack
from footfall_flows.terminal import Result

log = logging.getLogger("footfall")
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
    with stack.using(workspace):
        from footfall_flows.flows.train import train_flow

        for config in models.catalogue().values():
            job = Job(model=config.name, dataset=PREFIX + config.simulation, settings=dict(config.demo))
            if job.dataset not in params.load(workspace).datasets:
                log.info("Simulating %s.", config.simulation)
                simulation = plugins.load("simulations", config.simulation, "simulation")
                source = simulation.write(workspace.root / "sources" / job.dataset)
                paths = [str(Path(path).relative_to(workspace.root)) for path in source.paths]
                versions.add(workspace, job.dataset, source.model_copy(update={"paths": paths}))
            params.add_job(workspace, job)
            stack.wait(workspace)
            outcomes.append(train_flow(job.model, job.dataset, [f"{k}={v}" for k, v in job.settings.items()]))
    program = "footfall" if which("footfall") else os.path.relpath(sys.argv[0])
    command = shlex.join([program, "up", "--workspace", os.path.relpath(workspace.root)])
    return Result(
        {"workspace": workspace.root, "jobs": [outcome.model_dump(mode="json") for outcome in outcomes]},
        f"\n{summary(outcomes)}\n\n"
        f"This data is simulated. To see these runs in Prefect and MLflow, type:\n\n    {command}",
    )

"""Every built-in model through the real flow, on simulated data."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data import simulations
from footfall.data.store import ingestion
from footfall.models.base import find_model, simulation_of
from footfall.pipeline.jobs import Job
from footfall.pipeline.results import Demo
from footfall.plugins import discovery
from footfall_flows.flows.training import train_flow


def demo(workspace: Workspace, prefix: str) -> Demo:
    """Each dataset is named `prefix` and its simulation. One is ingested while a model trains on the one before."""
    models, outcomes = {model: simulation_of(model) for model in discovery.builtin_names("model")}, []
    background = ThreadPoolExecutor(1)
    added = {
        name: background.submit(_add, workspace, prefix + name, name) for name in sorted(set(models.values()))
    }
    try:
        for model, simulation in sorted(models.items(), key=lambda item: item[1]):
            added[simulation].result()
            job = Job(model=model, dataset=prefix + simulation, settings=dict(find_model(model).demo))
            params.add_job(workspace, job)
            outcomes.append(
                train_flow(model, job.dataset, [f"{key}={value}" for key, value in job.settings.items()])
            )
    finally:
        background.shutdown(cancel_futures=True)
    return Demo(workspace=workspace.root, jobs=outcomes)


def _add(workspace: Workspace, dataset: str, simulation: str) -> None:
    if dataset not in params.load(workspace).datasets:
        source = simulations.write(simulation, workspace.root / "sources" / dataset)
        paths = [str(Path(path).relative_to(workspace.root)) for path in source.paths]
        ingestion.update(workspace, dataset, source.model_copy(update={"paths": paths}))

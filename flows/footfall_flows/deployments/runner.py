"""Serves the deployments, and keeps their forms and schedule in step with params.yaml. `up` runs this."""

import asyncio
import logging
import os
from functools import lru_cache
from typing import Any

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.plugins import discovery
from footfall.registry.client import Registry
from footfall.system import calls
from footfall.system.errors import FootfallError
from footfall_flows.deployments import workers
from footfall_flows.flows.nightly import nightly_flow
from footfall_flows.flows.predict import predict_flow
from footfall_flows.flows.rollback import rollback_flow
from footfall_flows.flows.training import ingest_flow, sweep_flow, train_flow
from footfall_flows.services import prefect_internals

FLOWS: list[Flow[Any, Any]] = [ingest_flow, train_flow, sweep_flow, nightly_flow, predict_flow, rollback_flow]
REFRESH_SECONDS = 3
CONCURRENT_RUNS = 4


def choices(registry: Registry, settings: params.Params) -> dict[str, list[str]]:
    root = registry.workspace.root
    tops = [root / name.partition(".")[0] for name in settings.plugins]
    files = [file for top in tops for file in (top.with_suffix(".py"), *top.rglob("*.py")) if file.exists()]
    plugins = discovery.variables(root, settings.plugins)[discovery.VARIABLE]
    models = _models(plugins, tuple(file.stat().st_mtime_ns for file in files))
    return {"model": models, "dataset": sorted(settings.datasets), "name": registry.names()}


@lru_cache(maxsize=1)
def _models(plugins: str, edited: tuple[int, ...]) -> list[str]:
    """A fresh process sees a plug-in as it is now, and takes its imports away with it."""
    names: list[str] = calls.call(
        f"{discovery.__name__}:names", "model", env=os.environ | {discovery.VARIABLE: plugins}
    )
    return names


async def deployment(
    flow: Flow[Any, Any], choices: dict[str, list[str]], schedule: tuple[str, str]
) -> RunnerDeployment:
    """A parameter that is named in `choices` becomes a drop-down."""
    cron = Cron(schedule[0], timezone=schedule[1], slug="nightly") if flow is nightly_flow else None
    built = await flow.ato_deployment(
        flow.name,
        description=(flow.description or "").partition("\n")[0],
        schedule=cron,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    for name, field in prefect_internals.form_fields(built).items():
        field["title"] = name.capitalize()
        if choices.get(name):
            field["enum"] = choices[name]
    return built


async def serve(workspace: Workspace) -> None:
    # Not pausing on shutdown keeps the runs that are scheduled, so that a missed night is made up for.
    runner, served = (
        Runner("footfall", limit=CONCURRENT_RUNS, prefetch_seconds=0, pause_on_shutdown=False),
        None,
    )
    registry, polling = Registry(workspace), None
    if shared := registry.backend.cluster:
        await workers.provide(shared)
    while polling is None or not polling.done():
        try:
            settings = params.load(workspace)
            offered = await asyncio.to_thread(choices, registry, settings)
            if served != (wanted := (offered, (settings.nightly.cron, settings.nightly.timezone))):
                for flow in FLOWS:
                    await runner.aadd_deployment(await deployment(flow, *wanted))
                served = wanted
        except FootfallError as error:
            logging.warning("The deployments stay as they were: %s", error)
        polling = polling or (asyncio.create_task(runner.start()) if served else None)
        await (
            asyncio.wait([polling], timeout=REFRESH_SECONDS) if polling else asyncio.sleep(REFRESH_SECONDS)
        )
    polling.result()


if __name__ == "__main__":
    asyncio.run(serve(Workspace.find()))

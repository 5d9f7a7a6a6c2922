"""Serves the deployments, and keeps their forms and schedule in step with params.yaml. `up` runs this."""

import asyncio
import logging
from collections.abc import Iterable
from typing import Any

from prefect import Flow
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType

from footfall import cluster, models, params
from footfall.errors import FootfallError
from footfall.registry.client import Registry
from footfall.workspace import Workspace
from footfall_flows import workers
from footfall_flows.flows.ingest import ingest_flow
from footfall_flows.flows.nightly import nightly_flow
from footfall_flows.flows.predict import predict_flow
from footfall_flows.flows.rollback import rollback_flow
from footfall_flows.flows.train import sweep_flow, train_flow
from footfall_flows.servers.links import Links

FLOWS: list[Flow[Any, Any]] = [ingest_flow, train_flow, sweep_flow, nightly_flow, predict_flow, rollback_flow]
REFRESH_SECONDS = 3
AT_ONCE = 4  # flow runs


def choices(datasets: Iterable[str], names: list[str]) -> dict[str, list[str]]:
    return {"model": list(models.catalogue()), "dataset": sorted(datasets), "name": names}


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
    built._parameter_openapi_schema = schema = built._parameter_openapi_schema.model_copy(deep=True)
    for name, field in schema.properties.items():
        field["title"] = name.capitalize()
        if choices.get(name):
            field["enum"] = choices[name]
    return built


async def serve(workspace: Workspace) -> None:
    # Not pausing on shutdown keeps the runs that are scheduled, so that a missed night is made up for.
    runner, served = Runner("footfall", limit=AT_ONCE, prefetch_seconds=0, pause_on_shutdown=False), None
    registry, polling = Registry(Links.of(workspace).mlflow, workspace), None
    if shared := cluster.of(workspace):
        await workers.provide(shared)
    while polling is None or not polling.done():
        try:
            settings = params.load(workspace)
            names = await asyncio.to_thread(registry.names)
            offered = choices(settings.datasets, names)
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

"""Every use of Prefect beyond its public API. A test fails when any of it moves."""

import asyncio
from typing import Any


def create_database() -> None:
    """Or bring it to the installed version."""
    from prefect.server.database import provide_database_interface

    async def create() -> None:
        await (database := provide_database_interface()).create_db()
        await (await database.engine()).dispose()

    asyncio.run(create())


def create_app() -> Any:
    """What `prefect server start` runs."""
    from prefect.server.api import server

    return server.create_app(final=True)


def form_fields(deployment: Any) -> dict[str, dict[str, Any]]:
    """The JSON schema of each of a deployment's parameters, to change in place before it is applied."""
    deployment._parameter_openapi_schema = deployment._parameter_openapi_schema.model_copy(deep=True)
    fields: dict[str, dict[str, Any]] = deployment._parameter_openapi_schema.properties
    return fields


def flush() -> None:
    """Logs and events are sent in the background, and must arrive before the servers may stop."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=30)
    EventsWorker.drain_all(timeout=30)

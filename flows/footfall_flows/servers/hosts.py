"""One server in one process, on a socket that it is handed: `python -m ... prefect|mlflow SOCKET`.

It runs in the workspace's state folder, and stores relative paths only.
"""

import asyncio
import os
import socket
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn

from footfall import cluster, storage
from footfall.cluster import Cluster
from footfall.registry.artifacts import LocalArtifactStore
from footfall.registry.client import Registry
from footfall.workspace import Workspace
from footfall_flows.servers import alias_changes, databases, sign_in
from footfall_flows.servers.guard import guarded, with_password
from footfall_flows.servers.links import Links

FLOW_RUN_DAYS = 30  # Prefect keeps a run, with its logs and pictures, this long.


def prefect_app(shared: Cluster | None) -> Any:
    local = "sqlite+aiosqlite:///prefect/prefect.db"
    store = databases.postgresql(shared, "prefect", "asyncpg") if shared else local
    os.environ.update(
        PREFECT_SERVER_API_AUTH_STRING=os.environ["PREFECT_API_AUTH_STRING"],
        PREFECT_SERVER_DATABASE_CONNECTION_URL=store,
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED="events,flow_runs",
        PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD=str(FLOW_RUN_DAYS * 86400),
        PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS="10",
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL="1",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_UI_STATIC_DIRECTORY="prefect/ui",
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="WARNING",
    )
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface

    async def upgrade() -> None:
        await (database := provide_database_interface()).create_db()
        await (await database.engine()).dispose()

    asyncio.run(upgrade()) if shared else databases.migrate("prefect", lambda: asyncio.run(upgrade()))
    return create_app(final=True)


def mlflow_app(shared: Cluster | None) -> Any:
    """What `mlflow server` sets for its workers. Its launcher and job runners would take another 3 GB."""
    local, artifacts = "sqlite:///mlflow/mlflow.db", "mlflow-artifacts:/"
    store = databases.postgresql(shared, "mlflow", "psycopg") if shared else local
    del os.environ["MLFLOW_TRACKING_URI"]
    if shared:  # Our guard checks the host.
        os.environ.update(MLFLOW_SERVER_ALLOWED_HOSTS="*", MLFLOW_SERVER_CORS_ALLOWED_ORIGINS=shared.mlflow)
        os.environ.update({"MLFLOW_S3_ENDPOINT_URL": shared.endpoint} if shared.endpoint else {})
    os.environ.update(
        MLFLOW_ENABLE_AI_GATEWAY="false",
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        _MLFLOW_SERVER_FILE_STORE=store,
        _MLFLOW_SERVER_REGISTRY_STORE=store,
        _MLFLOW_SERVER_ARTIFACT_ROOT=artifacts,
        _MLFLOW_SERVER_ARTIFACT_DESTINATION=f"{shared.storage}/artifacts" if shared else "mlflow/artifacts",
        _MLFLOW_SERVER_SERVE_ARTIFACTS="true",
    )
    from mlflow import MlflowClient
    from mlflow.server.fastapi_app import create_fastapi_app
    from mlflow.server.handlers import initialize_backend_stores
    from mlflow.store.db import utils
    from sqlalchemy import inspect

    from footfall.registry import migrations

    def upgrade(address: str) -> None:
        engine = utils.create_sqlalchemy_engine(address)
        exists = inspect(engine).has_table("alembic_version")
        (utils._upgrade_db if exists else utils._initialize_tables)(engine)
        engine.dispose()

    if not shared or Path("mlflow/mlflow.db").exists():
        databases.migrate("mlflow", lambda: upgrade(local))
        migrations.history_from_tags(
            MlflowClient(local, local), LocalArtifactStore(Path("mlflow/artifacts")).write
        )
    if shared:
        upgrade(store)
        if Path("mlflow/mlflow.db").exists():
            databases.carry_over(shared, local, store)
        with storage.bucket(shared) as bucket:
            migrations.history_from_tags(
                MlflowClient(store, store),
                lambda path, content: bucket.pipe_file(f"{shared.storage}/artifacts/{path}", content),
            )
    initialize_backend_stores(store, store, artifacts)
    return create_fastapi_app()


if __name__ == "__main__":
    name, workspace = sys.argv[1], Workspace.at()
    shared = cluster.of(workspace)
    if name == "prefect":  # It asks for the password itself.
        app = prefect_app(shared)
    else:
        app = alias_changes.recorded(mlflow_app(shared), Registry(Links.of(workspace).mlflow, workspace))
        app = with_password(app, os.environ["PREFECT_API_AUTH_STRING"])
    names = [urlsplit(getattr(shared, name)).hostname or ""] if shared else []
    app = guarded(sign_in.with_page(app, workspace, name), names)
    config = uvicorn.Config(app, log_level="warning", timeout_keep_alive=75, timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])

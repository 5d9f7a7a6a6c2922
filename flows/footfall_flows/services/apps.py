"""One server in one process, on a socket that it is handed: `python -m ... prefect|mlflow SOCKET`.

It runs in the workspace's state folder, and stores relative paths only.
"""

import os
import socket
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import uvicorn

from footfall.config.backends import backend_of
from footfall.config.cluster import Cluster
from footfall.config.workspace import Workspace
from footfall.registry.artifacts import LocalArtifactStore
from footfall.registry.client import Registry
from footfall.system.buckets import Bucket
from footfall_flows.services import alias_changes, databases, mlflow_internals, prefect_internals, sign_in
from footfall_flows.services.guard import guarded, with_password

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
    if shared:
        prefect_internals.create_database()
    else:
        databases.migrate("prefect", prefect_internals.create_database)
    return prefect_internals.create_app()


def mlflow_app(shared: Cluster | None) -> Any:
    """A workspace that has moved to a cluster brings its own database up to date too, to copy it over."""
    del os.environ["MLFLOW_TRACKING_URI"]
    os.environ.update(MLFLOW_ENABLE_AI_GATEWAY="false", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
    if shared:  # Our guard checks the host.
        os.environ.update(MLFLOW_SERVER_ALLOWED_HOSTS="*", MLFLOW_SERVER_CORS_ALLOWED_ORIGINS=shared.mlflow)
        os.environ.update({"MLFLOW_S3_ENDPOINT_URL": shared.endpoint} if shared.endpoint else {})
    from mlflow import MlflowClient

    from footfall.registry import migrations

    local, has_local = "sqlite:///mlflow/mlflow.db", Path("mlflow/mlflow.db").exists()
    if has_local or not shared:
        databases.migrate("mlflow", lambda: mlflow_internals.create_database(local))
        migrations.history_from_tags(
            MlflowClient(local, local), LocalArtifactStore(Path("mlflow/artifacts")).write
        )
    if not shared:
        return mlflow_internals.create_app(local, "mlflow/artifacts")

    store, artifacts = databases.postgresql(shared, "mlflow", "psycopg"), f"{shared.storage}/artifacts"
    mlflow_internals.create_database(store)
    if has_local:
        databases.carry_over(shared, local, store)
    with Bucket(shared.storage, shared.endpoint).open() as bucket:
        migrations.history_from_tags(
            MlflowClient(store, store), lambda path, content: bucket.pipe_file(f"{artifacts}/{path}", content)
        )
    return mlflow_internals.create_app(store, artifacts)


if __name__ == "__main__":
    name, workspace = sys.argv[1], Workspace.at()
    shared = backend_of(workspace).cluster
    if name == "prefect":  # It asks for the password itself.
        app = prefect_app(shared)
    else:
        app = alias_changes.recorded(mlflow_app(shared), Registry(workspace))
        app = with_password(app, os.environ["PREFECT_API_AUTH_STRING"])
    names = [urlsplit(getattr(shared, name)).hostname or ""] if shared else []
    app = guarded(sign_in.with_page(app, workspace, name), names)
    config = uvicorn.Config(app, log_level="warning", timeout_keep_alive=75, timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])

"""One server in one process, on a socket that it is handed: `python -m ... prefect|mlflow SOCKET`.

It runs in the workspace's state folder, and stores relative paths only.
"""

import asyncio
import os
import socket
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn

from footfall.files import write_text
from footfall_flows.servers.guard import guarded


def migrate(library: str, upgrade: Callable[[], None]) -> None:
    """Bring a database to the installed version. Migrations go one way, so a copy is kept."""
    database, marker = Path(library, f"{library}.db"), Path(library, "version")
    database.parent.mkdir(exist_ok=True)
    known = marker.read_text() if marker.exists() else None
    if known == version(library):
        return
    if known == "being created":  # Its creation was cut short, so it holds nothing.
        for file in database.parent.glob(f"{database.name}*"):
            file.unlink()
    if not database.exists():
        write_text(marker, "being created")
    elif not (backup := database.with_name(f"backup-{known}.db")).exists():
        draft = backup.with_suffix(".draft")
        with closing(sqlite3.connect(database)) as old, closing(sqlite3.connect(draft)) as copy:
            old.backup(copy)
        draft.replace(backup)
    upgrade()
    write_text(marker, version(library))


def prefect_app() -> Any:
    os.environ.update(
        PREFECT_SERVER_API_AUTH_STRING=os.environ["PREFECT_API_AUTH_STRING"],
        PREFECT_SERVER_DATABASE_CONNECTION_URL="sqlite+aiosqlite:///prefect/prefect.db",
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS="10",
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL="1",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_SERVER_UI_STATIC_DIRECTORY="prefect/ui",
        PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL="WARNING",
    )
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface

    migrate("prefect", lambda: asyncio.run(provide_database_interface().create_db()))
    return create_app(final=True)


def mlflow_app() -> Any:
    """What `mlflow server` sets for its workers. Its launcher and job runners would take another 3 GB."""
    store, artifacts = "sqlite:///mlflow/mlflow.db", "mlflow-artifacts:/"
    del os.environ["MLFLOW_TRACKING_URI"]
    os.environ.update(
        MLFLOW_ENABLE_AI_GATEWAY="false",
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        _MLFLOW_SERVER_FILE_STORE=store,
        _MLFLOW_SERVER_REGISTRY_STORE=store,
        _MLFLOW_SERVER_ARTIFACT_ROOT=artifacts,
        _MLFLOW_SERVER_ARTIFACT_DESTINATION="mlflow/artifacts",
        _MLFLOW_SERVER_SERVE_ARTIFACTS="true",
    )
    from mlflow.server.fastapi_app import create_fastapi_app
    from mlflow.server.handlers import initialize_backend_stores
    from mlflow.store.db import utils

    def upgrade() -> None:
        engine = utils.create_sqlalchemy_engine(store)
        (utils._upgrade_db if Path("mlflow/mlflow.db").exists() else utils._initialize_tables)(engine)
        engine.dispose()

    migrate("mlflow", upgrade)
    initialize_backend_stores(store, store, artifacts)
    return create_fastapi_app()


if __name__ == "__main__":
    app = guarded({"prefect": prefect_app, "mlflow": mlflow_app}[sys.argv[1]]())
    config = uvicorn.Config(app, log_level="warning", timeout_keep_alive=75, timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[2]))])

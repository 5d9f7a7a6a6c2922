"""Every use of MLflow beyond its public API. A test fails when any of it moves."""

import os
from typing import Any

ARTIFACT_ROOT = "mlflow-artifacts:/"


def server_variables(store: str, artifacts: str) -> dict[str, str]:
    """What `mlflow server` sets for its workers. Its launcher and job runners would take another 3 GB."""
    return {
        "_MLFLOW_SERVER_FILE_STORE": store,
        "_MLFLOW_SERVER_REGISTRY_STORE": store,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": ARTIFACT_ROOT,
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": artifacts,
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
    }


def create_database(address: str) -> None:
    """Or bring it to the installed version."""
    from mlflow.store.db import utils
    from sqlalchemy import inspect

    engine = utils.create_sqlalchemy_engine(address)
    (utils._upgrade_db if inspect(engine).has_table("alembic_version") else utils._initialize_tables)(engine)
    engine.dispose()


def create_app(store: str, artifacts: str) -> Any:
    os.environ.update(server_variables(store, artifacts))
    from mlflow.server.fastapi_app import create_fastapi_app
    from mlflow.server.handlers import initialize_backend_stores

    initialize_backend_stores(store, store, ARTIFACT_ROOT)
    return create_fastapi_app()

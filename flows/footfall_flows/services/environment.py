"""The environment of the processes that work for a workspace. Prefect and MLflow read theirs when imported."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from footfall.config import cluster, params
from footfall.config import workspace as workspaces
from footfall.config.backends import USER, backend_of
from footfall.config.workspace import Workspace
from footfall.plugins import discovery
from footfall.system.environment import NO_TELEMETRY
from footfall.system.errors import UsageError

SETTINGS = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
    "PREFECT_CLIENT_MAX_RETRIES": "2",  # Five take a minute a call. A restarting server needs none.
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
    "PREFECT_LOGGING_EXTRA_LOGGERS": "footfall",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # Prefect's own lines go to its UI.
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    "PREFECT_RUNNER_POLL_FREQUENCY": "1",
    "PREFECT_WORKER_QUERY_SECONDS": "2",
}


def for_clients(workspace: Workspace) -> dict[str, str]:
    """What MLflow's and Prefect's own clients need to reach the servers."""
    links, password = (backend := backend_of(workspace)).links(), backend.password()
    return NO_TELEMETRY | {
        "MLFLOW_TRACKING_URI": links.mlflow,
        "MLFLOW_TRACKING_USERNAME": USER,
        "MLFLOW_TRACKING_PASSWORD": password,
        "PREFECT_API_URL": f"{links.prefect}/api",
        "PREFECT_API_AUTH_STRING": f"{USER}:{password}",
    }


def for_plugins(workspace: Workspace) -> dict[str, str]:
    with suppress(UsageError):  # Whatever reads params.yaml next says what is wrong with it.
        return discovery.variables(workspace.root, params.load(workspace).plugins)
    return {}


def for_process(workspace: Workspace) -> dict[str, str]:
    """All of a child's variables: this process's own, less those that are meant for other servers."""
    backend = backend_of(workspace)
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PREFECT_", "MLFLOW_", "_MLFLOW_"))
    }
    hosts = sorted({str(urlsplit(link).hostname) for _, link in backend.links()})
    direct = ",".join(filter(None, [*hosts, own.get("no_proxy") or own.get("NO_PROXY")]))
    return {
        **own,
        **SETTINGS,
        **for_clients(workspace),
        **for_plugins(workspace),
        **({cluster.VARIABLE: backend.cluster.model_dump_json()} if backend.cluster else {}),
        workspaces.VARIABLE: str(workspace.root),
        "PREFECT_HOME": str(workspace.state / "prefect"),
        "no_proxy": direct,
        "NO_PROXY": direct,
    }

"""Where the servers are, and what their clients need to know."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Self
from urllib.parse import urlsplit

from footfall import cluster, credentials, environment
from footfall.files import write_text
from footfall.workspace import VARIABLE, Workspace

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Ports:
    prefect: int
    mlflow: int

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        """Those last used, so that links keep working. A new workspace draws a pair from its path."""
        with suppress(FileNotFoundError, ValueError, TypeError):
            return cls(**json.loads((workspace.state / "ports.json").read_bytes()))
        first = 20000 + 2 * (int.from_bytes(hashlib.sha256(os.fsencode(workspace.root)).digest()) % 5000)
        return cls(first, first + 1)

    def save(self, workspace: Workspace) -> None:
        write_text(workspace.state / "ports.json", json.dumps(asdict(self)))


@dataclass(frozen=True)
class Links:
    prefect: str
    mlflow: str

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        if shared := cluster.of(workspace):
            return cls(shared.prefect, shared.mlflow)
        ports = Ports.of(workspace)
        return cls(f"http://{HOST}:{ports.prefect}", f"http://{HOST}:{ports.mlflow}")

    def flow_run(self, flow_run: str) -> str:
        return f"{self.prefect}/v2/runs/flow-run/{flow_run}"

    def mlflow_run(self, experiment: str, run: str) -> str:
        """Without `workflowType`, MLflow opens its GenAI view."""
        return f"{self.mlflow}/#/experiments/{experiment}/runs/{run}?workflowType=machine_learning"


def client_environment(workspace: Workspace) -> dict[str, str]:
    """What MLflow's and Prefect's own clients need to reach the servers."""
    links, password = Links.of(workspace), credentials.password(workspace)
    return {
        "MLFLOW_TRACKING_URI": links.mlflow,
        "MLFLOW_TRACKING_USERNAME": credentials.USER,
        "MLFLOW_TRACKING_PASSWORD": password,
        "PREFECT_API_URL": f"{links.prefect}/api",
        "PREFECT_API_AUTH_STRING": f"{credentials.USER}:{password}",
    }


def point_clients_at(workspace: Workspace) -> None:
    """Prefect reads its settings when imported, so call this first. Those for other servers are dropped."""
    for name in [name for name in os.environ if name.startswith(("PREFECT_", "MLFLOW_", "_MLFLOW_"))]:
        del os.environ[name]
    environment.prepare()
    links = Links.of(workspace)
    if shared := cluster.of(workspace):
        os.environ[cluster.VARIABLE] = shared.model_dump_json()
    hosts = sorted({urlsplit(link).hostname or HOST for link in (links.prefect, links.mlflow)})
    direct = ",".join(filter(None, [*hosts, os.environ.get("no_proxy") or os.environ.get("NO_PROXY")]))
    os.environ.update(
        {
            VARIABLE: str(workspace.root),
            "no_proxy": direct,
            "NO_PROXY": direct,
            **client_environment(workspace),
            "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
            "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "3",
            "MLFLOW_LOGGING_LEVEL": "ERROR",
            "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
            "PREFECT_HOME": str(workspace.state / "prefect"),
            "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
            "PREFECT_CLIENT_MAX_RETRIES": "2",  # Five take a minute a call. A restarting server needs none.
            "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
            "PREFECT_LOGGING_EXTRA_LOGGERS": "footfall",
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # Prefect's own lines go to its UI.
            "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
            "PREFECT_RUNNER_POLL_FREQUENCY": "1",
            "PREFECT_WORKER_QUERY_SECONDS": "2",
        }
    )

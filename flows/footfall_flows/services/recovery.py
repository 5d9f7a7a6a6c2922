"""Closing the runs of processes that were killed.

A live run holds a lock named after it. That tells the dead from the slow at once, where a heartbeat
takes minutes and mistakes a server's restart for a crash.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx

from footfall.config.backends import backend_of
from footfall.config.workspace import Workspace
from footfall.registry import runs
from footfall.registry.client import Registry, connect

UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
# How long a run may be without its lock: a running one takes it at once, but a pod may have an image to pull.
GRACE_SECONDS, STARTING_SECONDS, POD_SECONDS = 10, 120, 600


def _lock(run: str) -> str:
    return f"runs/{Path(run).name}"


@contextmanager
def alive(workspace: Workspace, run: str) -> Iterator[None]:
    with backend_of(workspace).lock(_lock(run)), workspace.busy():
        try:
            yield
        finally:
            workspace.lock(_lock(run)).unlink(missing_ok=True)


def _post(http: httpx.Client, path: str, **body: Any) -> Any:
    return http.post(f"/api/{path}", json=body).raise_for_status().json()


def reconcile(workspace: Workspace, *, timeout: float = 60, nobody_left: bool = False) -> None:
    registry, booted = Registry(workspace, timeout), (workspace.state / "ports.json").stat().st_mtime
    with connect(registry.backend.links().prefect, registry.backend, timeout) as http:
        for run in _post(http, "flow_runs/filter", flow_runs=UNFINISHED):
            since = datetime.fromisoformat(run["state"]["timestamp"]).astimezone(UTC).timestamp()
            pooled, starting = run["work_pool_name"], run["state_type"] == "PENDING"
            grace = GRACE_SECONDS if not starting else POD_SECONDS if pooled else STARTING_SECONDS
            overdue = time.time() - since > grace or (not pooled and (nobody_left or since < booted))
            if overdue and not backend_of(workspace).is_locked(_lock(run["id"])):
                _close(workspace, http, run)

    experiments = registry.call("POST", "experiments/search", max_results=1000).get("experiments", [])
    for run_id, tags in registry.runs(
        [each["experiment_id"] for each in experiments], "attributes.status = 'RUNNING'"
    ):
        if runs.OWNER in tags and not backend_of(workspace).is_locked(_lock(tags[runs.OWNER])):
            if registry.call("GET", "runs/get", run_id=run_id)["run"]["info"]["status"] == "RUNNING":
                runs.end(registry, run_id, "KILLED")
            workspace.lock(_lock(tags[runs.OWNER])).unlink(missing_ok=True)


def _close(workspace: Workspace, http: httpx.Client, run: dict[str, Any]) -> None:
    """Unless it has just ended by itself."""
    time.sleep(2)
    now = http.get(f"/api/flow_runs/{run['id']}").raise_for_status().json()
    if now["state"]["id"] != run["state"]["id"] or backend_of(workspace).is_locked(_lock(run["id"])):
        return
    kind = "CANCELLED" if run["state_type"] == "CANCELLING" else "CRASHED"
    state = {
        "type": kind,
        "message": "Its process was killed. Training resumes from its checkpoint when run again.",
    }
    for task in _post(
        http, "task_runs/filter", flow_runs={"id": {"any_": [run["id"]]}}, task_runs=UNFINISHED
    ):
        _post(http, f"task_runs/{task['id']}/set_state", state=state, force=True)
    _post(http, f"flow_runs/{run['id']}/set_state", state=state, force=True)
    workspace.lock(_lock(run["id"])).unlink(missing_ok=True)


def settle(workspace: Workspace) -> None:
    """Before the servers stop: close what is left, and let Prefect write down the last task runs."""
    folder, booted = workspace.lock("runs"), (workspace.state / "ports.json").stat().st_mtime
    if folder.exists() and folder.stat().st_mtime > booted:
        time.sleep(max(0, folder.stat().st_mtime + 1.5 - time.time()))
        reconcile(workspace, timeout=1, nobody_left=True)

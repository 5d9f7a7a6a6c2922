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

from footfall.files import is_locked, locked
from footfall.workspace import Workspace
from footfall_flows.servers.links import Links, password

OWNER = "footfall.owner"  # the tag that names an MLflow run's lock
UNFINISHED = {"state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
STARTING_SECONDS = 120  # A flow run has this long to take its lock.


def _lock(workspace: Workspace, run: str) -> Path:
    return workspace.lock("runs") / Path(run).name


@contextmanager
def alive(workspace: Workspace, run: str) -> Iterator[None]:
    with locked(_lock(workspace, run)):
        yield
        # After an exception the file stays, so that the run is closed even if its own report never arrives.
        _lock(workspace, run).unlink()


def _prefect(workspace: Workspace, timeout: float) -> httpx.Client:
    user, _, secret = password(workspace).partition(":")
    address = f"{Links.of(workspace).prefect}/api"
    return httpx.Client(base_url=address, auth=(user, secret), timeout=timeout, trust_env=False, verify=False)


def _post(http: httpx.Client, path: str, **body: Any) -> Any:
    return http.post(path, json=body).raise_for_status().json()


def reconcile(workspace: Workspace, *, timeout: float = 60, nobody_left: bool = False) -> None:
    locks = list(workspace.lock("runs").glob("*"))
    with _prefect(workspace, timeout) as http:
        booted = datetime.fromtimestamp((workspace.state / "ports.json").stat().st_mtime, UTC)
        for run in _post(http, "flow_runs/filter", flow_runs=UNFINISHED):
            lock, since = _lock(workspace, run["id"]), datetime.fromisoformat(run["state"]["timestamp"])
            overdue = since < booted or (datetime.now(UTC) - since).total_seconds() > STARTING_SECONDS
            ended = lock.exists() and time.time() - lock.stat().st_mtime > 1
            if not is_locked(lock) and (nobody_left or overdue or ended):
                _close(http, run)

    address = f"{Links.of(workspace).mlflow}/api/2.0/mlflow"
    dead = [lock for lock in locks if lock.exists() and not is_locked(lock)]
    with httpx.Client(base_url=address, timeout=timeout, trust_env=False, verify=False) as http:
        for lock in dead:
            found = _post(http, "experiments/search", max_results=1000).get("experiments", [])
            theirs = f"attributes.status = 'RUNNING' AND tags.`{OWNER}` = '{lock.name}'"
            search = {
                "experiment_ids": [experiment["experiment_id"] for experiment in found],
                "filter": theirs,
            }
            for run in _post(http, "runs/search", **search).get("runs", []):
                _post(
                    http,
                    "runs/update",
                    run_id=run["info"]["run_id"],
                    status="KILLED",
                    end_time=int(time.time() * 1000),
                )
            if time.time() - lock.stat().st_mtime > STARTING_SECONDS:
                lock.unlink()


def _close(http: httpx.Client, run: dict[str, Any]) -> None:
    """Unless it has just ended by itself."""
    time.sleep(1)
    now = http.get(f"flow_runs/{run['id']}").raise_for_status().json()
    if now["state"]["id"] != run["state"]["id"]:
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


def settle(workspace: Workspace) -> None:
    """Before the servers stop: close what is left, and let Prefect write down the last task runs."""
    if (runs := workspace.lock("runs")).exists():
        time.sleep(max(0, runs.stat().st_mtime + 1.5 - time.time()))
        reconcile(workspace, timeout=1, nobody_left=True)

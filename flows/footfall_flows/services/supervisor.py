"""Keeps both servers running while they have users: `python -m ... ROOT LOCK PREFECT_SOCKET MLFLOW_SOCKET`."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx

from footfall.config.workspace import Workspace
from footfall.system.errors import FootfallError
from footfall.system.locks import locked
from footfall_flows.services import recovery
from footfall_flows.services.managed_process import ManagedProcess

SWEEP_SECONDS = 5


def supervise(workspace: Workspace, lock: int, sockets: dict[str, int]) -> None:
    # The servers hold the lock too, so that no successor starts while one of them is still alive.
    servers = [
        ManagedProcess(
            workspace, name, ["footfall_flows.services.apps", name, str(socket)], pass_fds=[lock, socket]
        )
        for name, socket in sockets.items()
    ]
    threading.Thread(target=_sweep, args=(workspace,), daemon=True).start()
    while True:
        for server in servers:
            server.restart_if_dead()
        with (
            suppress(BlockingIOError),
            locked(workspace.lock("start")),
            locked(workspace.lock("users"), wait=False),
        ):
            with suppress(httpx.HTTPError, FootfallError):
                recovery.settle(workspace)
            for server in servers:
                server.process.terminate()
            for server in servers:
                with suppress(Exception):
                    server.process.wait(8)
                server.stop()
            for descriptor in (*sockets.values(), lock):
                os.close(descriptor)
            return
        time.sleep(0.1)


def _sweep(workspace: Workspace) -> None:
    while True:
        try:
            recovery.reconcile(workspace)
        except (httpx.HTTPError, OSError, FootfallError) as error:
            logging.warning("Runs were not reconciled: %r", error)
        time.sleep(SWEEP_SECONDS)


if __name__ == "__main__":
    root, lock, prefect, mlflow = sys.argv[1:]
    supervise(Workspace(Path(root)), int(lock), {"prefect": int(prefect), "mlflow": int(mlflow)})

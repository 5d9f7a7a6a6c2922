"""Keeps both servers running while they have users: `python -m ... ROOT LOCK PREFECT_SOCKET MLFLOW_SOCKET`."""

import logging
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import httpx

from footfall.errors import FootfallError
from footfall.files import locked
from footfall.workspace import Workspace
from footfall_flows.servers import recovery
from footfall_flows.servers.links import point_clients_at
from footfall_flows.servers.parts import Part

SWEEP_SECONDS = 5


def supervise(workspace: Workspace, lock: int, sockets: dict[str, int]) -> None:
    point_clients_at(workspace)
    # The servers hold the lock too, so that no successor starts while one of them is still alive.
    parts = [
        Part(workspace, name, ["footfall_flows.servers.hosts", name, str(socket)], [lock, socket])
        for name, socket in sockets.items()
    ]
    threading.Thread(target=_sweep, args=(workspace,), daemon=True).start()
    while True:
        for part in parts:
            part.tend()
        with (
            suppress(BlockingIOError),
            locked(workspace.lock("start")),
            locked(workspace.lock("users"), wait=False),
        ):
            with suppress(httpx.HTTPError, FootfallError):
                recovery.settle(workspace)
            for part in parts:
                part.process.terminate()
            for part in parts:
                with suppress(Exception):
                    part.process.wait(8)
                part.stop()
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

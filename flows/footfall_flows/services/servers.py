"""Using the servers: start them unless they run, and see them stopped if nobody else needs them."""

import logging
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

import httpx

from footfall.config.backends import backend_of
from footfall.config.links import Ports
from footfall.config.workspace import Workspace
from footfall.registry.client import connect
from footfall.system.errors import FootfallError, UsageError
from footfall.system.locks import is_locked, locked
from footfall_flows.services import databases, environment

log = logging.getLogger("footfall")
START_SECONDS = 300


def running(workspace: Workspace) -> bool:
    return is_locked(workspace.lock("supervisor"))


@contextmanager
def ensure_servers(workspace: Workspace, ports: Mapping[str, int] = {}) -> Iterator[None]:
    """Keep the servers running on this machine until the block ends. It begins at once, so `wait` for them."""
    try:
        with locked(workspace.lock("users"), shared=True):
            start(workspace, ports)
            yield
    finally:
        while workspace.exists() and running(workspace) and not in_use(workspace):
            time.sleep(0.05)


def in_use(workspace: Workspace) -> bool:
    with locked(workspace.lock("start")):  # so that two who ask do not mistake each other for users
        try:
            with locked(workspace.lock("users"), wait=False):
                return False
        except BlockingIOError:
            return True


def start(workspace: Workspace, ports: Mapping[str, int] = {}) -> None:
    """Start the supervisor unless it runs. It is handed bound sockets, so no port is lost in between."""
    with locked(workspace.lock("start")), ExitStack() as handed:
        last = Ports.of(workspace).model_dump()
        if running(workspace):
            if any(last[name] != port for name, port in ports.items()):
                raise UsageError(
                    "Another command is using this workspace's servers on other ports. Let it finish."
                )
            return
        databases.check(workspace)
        host = backend_of(workspace).host
        sockets = [
            handed.enter_context(
                listen(host, ports.get(name, port), f"--{name}-port" if name in ports else None)
            )
            for name, port in last.items()
        ]
        Ports(prefect=sockets[0].getsockname()[1], mlflow=sockets[1].getsockname()[1]).save(workspace)
        lock = handed.enter_context(locked(workspace.lock("supervisor")))
        descriptors = [lock.fileno(), *(listener.fileno() for listener in sockets)]
        (workspace.state / "logs").mkdir(exist_ok=True)
        output = handed.enter_context((workspace.state / "logs" / "supervisor.log").open("w"))
        subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "footfall_flows.services.supervisor",
                workspace.root,
                *map(str, descriptors),
            ],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=descriptors,
            start_new_session=True,
            env=environment.for_process(workspace),
        )


def listen(host: str, port: int, option: str | None) -> socket.socket:
    """A port that the user chose with an `option` is not given up for another."""
    try:
        listener = socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        if option:
            raise UsageError(
                f"Port {port} is taken or not allowed on {host}. Give another with {option}."
            ) from error
        listener = socket.create_server((host, 0))
        log.warning("Port %d is taken, so port %d is used.", port, listener.getsockname()[1])
    # Or a short answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def wait(workspace: Workspace, *, prefect: bool = True) -> None:
    """Until the servers answer."""
    backend = backend_of(workspace)
    links, deadline = backend.links(), time.monotonic() + START_SECONDS
    waiting = [f"{links.mlflow}/health", *([f"{links.prefect}/api/health"] if prefect else [])]
    with connect(links.mlflow, backend, timeout=2) as http:
        while waiting:
            try:
                http.get(waiting[0]).raise_for_status()
                waiting.pop(0)
            except httpx.HTTPError as error:
                starting = running(workspace) or isinstance(error, httpx.ReadTimeout)
                if starting and time.monotonic() < deadline:
                    time.sleep(0.05)
                elif backend.cluster and not is_locked(workspace.lock("up")):
                    raise FootfallError(
                        f"{waiting[0]} does not answer. Is `footfall up` running there?"
                    ) from None
                else:
                    logs = workspace.state / "logs"
                    raise FootfallError(
                        f"The servers are not running. If the disk is not full, see why in {logs}."
                    ) from None

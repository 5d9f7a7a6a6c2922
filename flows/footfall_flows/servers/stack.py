"""Using the servers: start them unless they run, and see them stopped if nobody else needs them."""

import logging
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict

import httpx

from footfall import cluster
from footfall.errors import FootfallError, UsageError
from footfall.files import is_locked, locked
from footfall.registry.client import Registry, connect
from footfall.workspace import Workspace
from footfall_flows.servers import databases
from footfall_flows.servers.links import HOST, Links, Ports, point_clients_at

log = logging.getLogger("footfall")
START_SECONDS = 300


def running(workspace: Workspace) -> bool:
    return is_locked(workspace.lock("supervisor"))


def has_registry(workspace: Workspace) -> bool:
    return bool(cluster.of(workspace)) or (workspace.state / "mlflow").exists()


@contextmanager
def using(
    workspace: Workspace, ports: Mapping[str, int] = {}, *, head: bool = False, needs_room: bool = True
) -> Iterator[Links]:
    """The servers' addresses, at once. Do the slow imports while they start, and then `wait`.

    A cluster's servers are started only by its `head`.
    """
    if needs_room:
        workspace.require_room()
    if cluster.of(workspace) and not head:
        point_clients_at(workspace)
        yield Links.of(workspace)
        return
    try:
        with locked(workspace.lock("users"), shared=True):
            ensure(workspace, ports)
            point_clients_at(workspace)
            try:
                yield Links.of(workspace)
            finally:
                _flush_prefect()
    except Exception:
        workspace.require_room()  # If the disk has filled meanwhile, that is the cause.
        raise
    finally:
        while running(workspace) and not in_use(workspace):
            time.sleep(0.05)


def _flush_prefect() -> None:
    """Its logs and events are sent in the background, and must arrive before the servers may stop."""
    if "prefect.logging.handlers" in sys.modules:
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        for worker in (APILogWorker, EventsWorker):
            worker.drain_all(timeout=30)


def in_use(workspace: Workspace) -> bool:
    with locked(workspace.lock("start")):  # so that two who ask do not mistake each other for users
        try:
            with locked(workspace.lock("users"), wait=False):
                return False
        except BlockingIOError:
            return True


def ensure(workspace: Workspace, ports: Mapping[str, int] = {}) -> None:
    """Start the supervisor unless it runs. It is handed bound sockets, so no port is lost in between."""
    with locked(workspace.lock("start")), ExitStack() as handed:
        last = asdict(Ports.of(workspace))
        if running(workspace):
            if any(last[name] != port for name, port in ports.items()):
                raise UsageError(
                    "Another command is using this workspace's servers on other ports. Let it finish."
                )
            return
        databases.check(workspace)
        host = shared.listen if (shared := cluster.of(workspace)) else HOST
        sockets = [
            handed.enter_context(
                listen(host, ports.get(name, port), f"--{name}-port" if name in ports else None)
            )
            for name, port in last.items()
        ]
        Ports(*(listener.getsockname()[1] for listener in sockets)).save(workspace)
        lock = handed.enter_context(locked(workspace.lock("supervisor")))
        descriptors = [lock.fileno(), *(listener.fileno() for listener in sockets)]
        (workspace.state / "logs").mkdir(exist_ok=True)
        output = handed.enter_context((workspace.state / "logs" / "supervisor.log").open("w"))
        subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "footfall_flows.servers.supervisor",
                workspace.root,
                *map(str, descriptors),
            ],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=descriptors,
            start_new_session=True,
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
    links, deadline = Links.of(workspace), time.monotonic() + START_SECONDS
    waiting = [f"{links.mlflow}/health", *([f"{links.prefect}/api/health"] if prefect else [])]
    with connect(links.mlflow, workspace, timeout=2) as http:
        while waiting:
            try:
                http.get(waiting[0]).raise_for_status()
                waiting.pop(0)
            except httpx.HTTPError as error:
                starting = running(workspace) or isinstance(error, httpx.ReadTimeout)
                if starting and time.monotonic() < deadline:
                    time.sleep(0.05)
                elif cluster.of(workspace) and not is_locked(workspace.lock("up")):
                    raise FootfallError(
                        f"{waiting[0]} does not answer. Is `footfall up` running there?"
                    ) from None
                else:
                    logs = workspace.state / "logs"
                    raise FootfallError(
                        f"The servers are not running. If the disk is not full, see why in {logs}."
                    ) from None


def registry(workspace: Workspace) -> Registry:
    """While `using`."""
    wait(workspace, prefect=False)
    return Registry(Links.of(workspace).mlflow, workspace)

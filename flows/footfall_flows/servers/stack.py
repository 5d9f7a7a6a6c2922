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

from footfall.errors import FootfallError, UsageError
from footfall.files import is_locked, locked
from footfall.workspace import Workspace
from footfall_flows.servers.links import HOST, Links, Ports, password, point_clients_at

log = logging.getLogger("footfall")
START_SECONDS = 300


def running(workspace: Workspace) -> bool:
    return is_locked(workspace.lock("supervisor"))


@contextmanager
def using(workspace: Workspace, ports: Mapping[str, int] = {}) -> Iterator[Links]:
    """The servers' addresses, at once. Do the slow imports while they start, and then `wait`."""
    workspace.require_room()
    try:
        with locked(workspace.lock("users"), shared=True):
            ensure(workspace, ports)
            point_clients_at(workspace)
            yield Links.of(workspace)
    except Exception:
        workspace.require_room()  # If the disk has filled meanwhile, that is the cause.
        raise
    finally:
        while running(workspace) and not in_use(workspace):
            time.sleep(0.05)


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
        sockets = [
            handed.enter_context(_listen(name, ports.get(name, last[name]), name in ports)) for name in last
        ]
        Ports(*(listener.getsockname()[1] for listener in sockets)).save(workspace)
        password(workspace)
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


def _listen(name: str, port: int, chosen: bool) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        if chosen:
            raise UsageError(
                f"Port {port} is taken or not allowed. Give another with --{name}-port."
            ) from error
        listener = socket.create_server((HOST, 0))
        log.warning("Port %d is taken, so %s moves to port %d.", port, name, listener.getsockname()[1])
    return listener


def wait(workspace: Workspace, *, prefect: bool = True) -> None:
    """Until the servers answer."""
    links, deadline = Links.of(workspace), time.monotonic() + START_SECONDS
    waiting = [f"{links.mlflow}/health", *([f"{links.prefect}/api/health"] if prefect else [])]
    with httpx.Client(timeout=1, trust_env=False, verify=False) as http:
        while waiting:
            try:
                http.get(waiting[0]).raise_for_status()
                waiting.pop(0)
            except httpx.HTTPError:
                if not running(workspace) or time.monotonic() > deadline:
                    raise FootfallError(
                        f"The servers did not start. If the disk is not full, see why in {workspace.state / 'logs'}."
                    ) from None
                time.sleep(0.05)

"""up: both servers and the deployments, until Ctrl-C."""

import shlex
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from urllib.parse import urlsplit

from footfall import cluster, locks, params, storage
from footfall.environment import NO_TELEMETRY
from footfall.errors import FootfallError
from footfall.files import locked
from footfall.workspace import Workspace
from footfall_flows.servers import sign_in, stack
from footfall_flows.servers.links import Links, Ports, client_environment
from footfall_flows.servers.parts import Part
from footfall_flows.terminal import Result


def up(at: Path | None, prefect_port: int | None, mlflow_port: int | None) -> Result:
    workspace = Workspace.find(at)
    night = params.load(workspace).nightly
    ports = {name: port for name, port in {"prefect": prefect_port, "mlflow": mlflow_port}.items() if port}
    with suppress(KeyboardInterrupt), ExitStack() as held:
        try:
            held.enter_context(locked(workspace.lock("up"), wait=False))
        except BlockingIOError:
            raise FootfallError(f"This workspace is already up, at {Links.of(workspace).prefect}.") from None
        if shared := cluster.of(workspace):
            usual = {
                "prefect": urlsplit(shared.prefect).port or 4200,
                "mlflow": urlsplit(shared.mlflow).port or 5000,
            }
            ports = usual | ports
            _check(shared)
        held.enter_context(stack.using(workspace, ports, head=True))
        stack.wait(workspace)
        deployments = Part(workspace, "deployments", ["footfall_flows.deployments"])
        held.callback(deployments.stop)
        print(
            f"{_invitation(sign_in.links(workspace))}\n"
            'Python   eval "$(footfall env)" points a notebook at both.\n'
            f"Night    {night.next():%a %d %b at %H:%M %Z}; jobs in params.yaml: {len(night.jobs)}\n"
            "Ctrl-C stops everything.",
            file=sys.stderr,
        )
        ports = asdict(Ports.of(workspace))  # Clients know these now, so a restart must keep them.
        while True:
            time.sleep(1)
            stack.ensure(workspace, ports)
            deployments.tend()
    return Result({"servers": None}, "Stopped.")


def login(at: Path | None) -> Result:
    workspace = Workspace.find(at)
    if not stack.running(workspace):
        raise FootfallError("The servers are not running on this machine. Start them with `footfall up`.")
    links = sign_in.links(workspace)
    return Result(asdict(links), _invitation(links))


def env(at: Path | None) -> Result:
    variables = NO_TELEMETRY | client_environment(Workspace.find(at))
    return Result(
        variables, "\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items())
    )


def _invitation(links: Links) -> str:
    return (
        f"Prefect  {links.prefect}\nMLflow   {links.mlflow}\n"
        f"         Either link signs you in to both. "
        f"After {sign_in.MINUTES} minutes, get new ones with `footfall login`."
    )


def _check(shared: cluster.Cluster) -> None:
    """A wrong address or key is said here, and not in a server's log."""
    with locks.connected(shared.database), storage.bucket(shared) as bucket:
        bucket.makedirs(shared.storage, exist_ok=True)

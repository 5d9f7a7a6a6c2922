"""The commands that run until Ctrl-C, and those that let people and programs reach the servers."""

import shlex
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from footfall_flows.cli.output import Result
from footfall_flows.cli.parameters import Client, Count, Name

if TYPE_CHECKING:
    from footfall.config.links import Links


def up(*, prefect_port: int | None = None, mlflow_port: int | None = None, client: Client) -> Result:
    """Start both UIs, the deployments and the schedule."""
    from footfall.config import params
    from footfall.config.workspace import Workspace

    with (
        suppress(KeyboardInterrupt),
        client.up(prefect_port=prefect_port, mlflow_port=mlflow_port) as service,
    ):
        night = params.load(Workspace(client.root)).nightly
        _say(
            f"{_invitation(client.login())}\n"
            'Python   eval "$(footfall env)" points a notebook at both.\n'
            f"Night    {night.next():%a %d %b at %H:%M %Z}; jobs in params.yaml: {len(night.jobs)}\n"
            "Ctrl-C stops everything."
        )
        service.wait()
    return Result({"servers": None}, "Stopped.")


def serve(
    name: Name,
    /,
    *,
    port: Annotated[int | None, Parameter(help="Default: 8000, or any free one.")] = None,
    client: Client,
) -> Result:
    """Answer over HTTP, following promotions and rollbacks."""
    with suppress(KeyboardInterrupt), client.serve(name, port=port) as service:
        _say(f"POST to {service.url}")
        service.wait()
    return Result({"name": name}, "Stopped.")


def worker(
    *,
    queue: Annotated[Literal["cpu", "gpu"], Parameter(help="Default: cpu.")] = "cpu",
    limit: Annotated[Count | None, Parameter(help="Jobs at once. Default: one, or one a GPU.")] = None,
    client: Client,
) -> Result:
    """Take a cluster's jobs on this machine."""
    with suppress(KeyboardInterrupt), client.worker(queue=queue, limit=limit) as service:
        _say(f"Taking jobs from the {queue} queue.")
        service.wait()
    return Result({"queue": queue}, "Stopped.")


def login(*, client: Client) -> Result:
    """Print fresh links that sign a browser in to both UIs."""
    return Result(links := client.login(), _invitation(links))


def env(*, client: Client) -> Result:
    """Print what clients of the servers need, for: eval "$(footfall env)" """
    variables = client.env()
    return Result(
        variables, "\n".join(f"export {name}={shlex.quote(value)}" for name, value in variables.items())
    )


def _invitation(links: "Links") -> str:
    from footfall_flows.services.sign_in import MINUTES

    return (
        f"Prefect  {links.prefect}\nMLflow   {links.mlflow}\n"
        f"         Either link signs you in to both. After {MINUTES} minutes, get new ones with `footfall login`."
    )


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)

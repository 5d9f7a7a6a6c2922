"""What the client runs in a process whose environment points Prefect and MLflow at one workspace."""

import pkgutil
from typing import Any

from footfall.config.workspace import Workspace
from footfall.pipeline import nights
from footfall.system.errors import FootfallError
from footfall_flows.flows.nightly import nightly_flow
from footfall_flows.services import prefect_internals, servers


def run(function: str, *arguments: Any) -> Any:
    """`function` is a flow, or calls flows. It is imported while the servers start."""
    target = pkgutil.resolve_name(function)
    servers.wait(Workspace.find())
    try:
        return target(*arguments)
    finally:
        prefect_internals.flush()


def tonight() -> nights.Night:
    """A night that failed has a record too."""
    before = nights.last(workspace := Workspace.find())
    state = nightly_flow(return_state=True)
    if not (night := nights.last(workspace)) or night == before:
        state.result()
        raise FootfallError(f"The night did not finish: {state.message}")
    return night

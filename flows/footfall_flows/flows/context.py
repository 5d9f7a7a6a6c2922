"""What every flow starts from."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.runtime import flow_run

from footfall.errors import explained
from footfall.registry.client import Registry
from footfall.workspace import Workspace
from footfall_flows.servers import recovery
from footfall_flows.servers.links import Links

log = logging.getLogger("footfall")


@contextmanager
def flow_context() -> Iterator[Registry]:
    """The workspace's registry. Until the block ends, this flow run is known to be alive."""
    log.setLevel(logging.INFO)
    workspace = Workspace.find()
    with explained(), recovery.alive(workspace, flow_run.id):
        yield Registry(Links.of(workspace).mlflow, workspace)

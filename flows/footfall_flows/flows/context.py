"""What every flow starts from."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.runtime import flow_run

from footfall.config.workspace import Workspace
from footfall.system.errors import user_errors
from footfall_flows.services import environment, recovery

log = logging.getLogger("footfall")


@contextmanager
def flow_context() -> Iterator[Workspace]:
    """The workspace, with its plug-ins in use. Until the block ends, this flow run is known to be alive."""
    log.setLevel(logging.INFO)
    workspace = Workspace.find()
    os.environ.update(environment.for_plugins(workspace))
    with user_errors(), recovery.alive(workspace, flow_run.id):
        yield workspace

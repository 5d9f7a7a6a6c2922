"""worker: one of Prefect's, which takes a cluster's jobs."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from footfall import cluster
from footfall.errors import UsageError
from footfall.workspace import Workspace
from footfall_flows.servers import stack
from footfall_flows.servers.parts import Part
from footfall_flows.terminal import Result


def worker(at: Path | None, queue: str, limit: int | None) -> Result:
    workspace = Workspace.at(at)
    if os.environ.get(cluster.VARIABLE):
        workspace.create()
    if not (shared := cluster.of(Workspace.find(at))):
        raise UsageError(f"A worker needs the cluster's addresses, in params.yaml or {cluster.VARIABLE}.")
    if queue == "gpu":
        import torch

        from footfall.training import devices

        devices.choose("cuda")
        limit = limit or torch.cuda.device_count()
    else:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    with suppress(KeyboardInterrupt), stack.using(workspace):
        stack.wait(workspace)
        part = Part(
            workspace, f"worker-{queue}", ["footfall_flows.workers", shared.pool, queue, str(limit or 1)]
        )
        logging.getLogger("footfall").info("Taking jobs from the %s queue, %d at a time.", queue, limit or 1)
        try:
            while True:
                time.sleep(1)
                part.tend()
        finally:
            part.stop()
    return Result({"queue": queue}, "Stopped.")

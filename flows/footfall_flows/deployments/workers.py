"""A cluster's work pool, and a worker of it: `python -m footfall_flows.deployments.workers POOL QUEUE LIMIT`."""

import asyncio
import sys
from contextlib import suppress

from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

from footfall.config import cluster
from footfall.config.cluster import Cluster
from footfall.system.environment import NO_TELEMETRY
from footfall_flows.flows.training import worker_flow


async def provide(shared: Cluster) -> None:
    """The pool, unless the team has made one of another type; its queues; and a deployment on each."""
    async with get_client() as client:
        with suppress(ObjectAlreadyExists):
            template = ProcessWorker.get_default_base_job_template()
            # Prefect's own command leaves the worker's process group, and so would outlive a worker that is killed.
            template["variables"]["properties"]["command"]["default"] = "python -m prefect.engine"
            await client.create_work_pool(
                WorkPoolCreate(name=shared.pool, type="process", base_job_template=template)
            )
        for queue in cluster.QUEUES:
            try:
                await client.read_work_queue_by_name(queue, shared.pool)
            except ObjectNotFound:
                await client.create_work_queue(queue, work_pool_name=shared.pool)
            environment = {
                **NO_TELEMETRY,
                cluster.VARIABLE: shared.model_dump_json(),
                "PREFECT_LOGGING_EXTRA_LOGGERS": "footfall",
            }
            deployment = await worker_flow.ato_deployment(
                queue,
                description=f"What `train` and `nightly` hand to the {queue} workers. It is not for starting by hand.",
                work_pool_name=shared.pool,
                work_queue_name=queue,
                job_variables={"env": environment, "gpus": int(queue == "gpu")},
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            await deployment.aapply()


if __name__ == "__main__":
    pool, queue, limit = sys.argv[1:]
    worker = ProcessWorker(
        pool, [queue], limit=int(limit), prefetch_seconds=0, create_pool_if_not_found=False
    )
    asyncio.run(worker.start())

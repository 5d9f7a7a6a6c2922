"""ingest (DVC) -> validate (Great Expectations)"""

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from footfall.data import versions
from footfall.data.findings import BrokenContract
from footfall.workspace import Workspace
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import flow_context, log


@flow(name="ingest", flow_run_name="ingest {dataset}")
def ingest_flow(dataset: str) -> versions.Version:
    """Read a dataset's new and changed files, and check them. Bad data leaves the last good version in use.

    Args:
        dataset: A dataset that `footfall data add` has added.
    """
    with flow_context() as registry:
        ingest(registry.workspace, dataset)
        return validate(registry.workspace, dataset)


@task(cache_policy=NO_CACHE)
def ingest(workspace: Workspace, dataset: str) -> None:
    versions.ingest(workspace, dataset)


@task(cache_policy=NO_CACHE)
def validate(workspace: Workspace, dataset: str) -> versions.Version:
    try:
        version = versions.validate(workspace, dataset)
    except BrokenContract as broken:
        artifacts.show_findings(dataset, broken.findings)
        raise
    artifacts.show_findings(dataset, version.findings, version.notes)
    log.info(
        "%s is valid: %s rows in %d groups, version %s.",
        dataset,
        f"{version.rows:,}",
        version.groups,
        version.hash[:8],
    )
    return version

"""ingest (DVC) -> validate (Great Expectations)"""

from pathlib import Path

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from footfall import params
from footfall.data import ingestion, versions
from footfall.data.findings import BrokenContract
from footfall.data.versions import Version
from footfall.workspace import Workspace
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import flow_context, log


@flow(name="ingest", flow_run_name="ingest {dataset}")
def ingest_flow(dataset: str) -> Version:
    """Read a dataset's new and changed files, and check them. Bad data leaves the last good version in use.

    Args:
        dataset: A dataset that `footfall data add` has added.
    """
    with flow_context() as registry:
        return newest_data(registry.workspace, dataset)


def newest_data(workspace: Workspace, dataset: str) -> Version:
    params.load(workspace).source(dataset)
    with ingestion.staging(workspace, dataset) as folder:
        return validate(workspace, dataset, ingest(workspace, dataset, folder))


@task(cache_policy=NO_CACHE)
def ingest(workspace: Workspace, dataset: str, folder: Path) -> Path | None:
    """Where the data is, if any is new."""
    if ingestion.fresh(workspace, dataset):
        return None
    ingestion.ingest(workspace, dataset, params.load(workspace).source(dataset), folder)
    return folder


@task(cache_policy=NO_CACHE)
def validate(workspace: Workspace, dataset: str, folder: Path | None) -> Version:
    try:
        version = (
            ingestion.validate(workspace, dataset, folder) if folder else versions.current(workspace, dataset)
        )
    except BrokenContract as broken:
        artifacts.show_findings(dataset, broken.findings)
        raise
    assert version
    artifacts.show_findings(dataset, version.findings, version.notes)
    log.info(
        "%s is valid: %s rows in %d groups, version %s.",
        dataset,
        f"{version.rows:,}",
        version.groups,
        version.hash[:8],
    )
    return version

"""The data of a job. Its steps all get the same."""

from footfall.config.workspace import Workspace
from footfall.data.store import selection
from footfall.data.store.selection import Selection
from footfall.pipeline.jobs import JobRequest


def selected(workspace: Workspace, request: JobRequest) -> Selection:
    job, version = request.job, request.data
    return selection.select(
        workspace, job.dataset, version.address, version.arrivals, job.config().data_window()
    )

"""All that a machine needs to know to do a job, without the workspace that it came from."""

from footfall.data.versions import Version
from footfall.jobs import Job
from footfall.params import Rules
from footfall.records import Record


class Order(Record):
    job: Job
    data: Version
    rules: Rules
    force: bool = False
    seconds: float | None = None  # that training may take, of the night's

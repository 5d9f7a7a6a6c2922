"""The settings that say which of a dataset's history a job learns from."""

from footfall.config.source import Moment
from footfall.system.durations import Duration
from footfall.system.records import BoundedRecord


class Window(BoundedRecord):
    last: Duration | None = None  # It counts back from the newest data, so that a job repeats exactly.
    since: Moment | None = None
    half_life: Duration | None = None  # Data that is older by this much is drawn half as often.

    def data_window(self) -> "Window":
        """These settings alone."""
        return Window(last=self.last, since=self.since, half_life=self.half_life)

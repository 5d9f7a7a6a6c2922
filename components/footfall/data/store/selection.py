"""What a job takes from a version: a window of time, and of that no more at once than fits in memory.

The `sample` is the newest data, in the proportions of the splits. It sets up the task, validates, and is the holdout.
Where the window holds more, or recent data is to weigh more, each epoch trains on a `draw` from all of it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from footfall.config.workspace import Workspace
from footfall.data import splits
from footfall.data.kinds import Data
from footfall.data.store import snapshots
from footfall.data.store.snapshots import Snapshot
from footfall.data.window import Window
from footfall.system.durations import format_duration
from footfall.system.errors import DataError

FEWEST = 5  # segments of each split in a sample, however long they are
AHEAD = 30 * 86400  # seconds by which data may be dated after both its arrival and all other data
STRETCHES = 32  # that a draw is made of, at the least. Within one, tracks are unbroken.


@dataclass(frozen=True)
class Selection:
    snapshot: Snapshot
    segments: pd.DataFrame  # in the window, each with a date
    half_life: float | None

    @property
    def rows(self) -> int:
        return int(self.segments["rows"].sum())

    @property
    def fits(self) -> bool:
        return self.rows <= self.snapshot.kind.sample_rows or self.snapshot.manifest.format == 1

    @property
    def redraws(self) -> bool:
        return bool(self.half_life) or not self.fits

    @cached_property
    def sample(self) -> Data:
        """Groups and labels take turns, so that a few long recordings do not crowd out the other people or games."""
        if self.fits:
            return self.snapshot.load(self.segments)
        newest = self.segments.sort_values(["date", "part", "recording", "start"], ascending=False)
        turn = newest.groupby(["group", "labels"], sort=False).cumcount()
        ordered = newest.iloc[np.argsort(turn, kind="stable")]
        rows = ordered.groupby("split")["rows"]
        within = rows.cumsum() / rows.transform("sum") <= self.snapshot.kind.sample_rows / self.rows
        return self.snapshot.load(ordered[within | (rows.cumcount() < FEWEST)])

    def describe(self) -> str:
        """Nothing, where the job simply has all of the data."""
        total, sentences = self.snapshot.manifest.rows, []
        if self.rows < total:
            first = datetime.fromtimestamp(self.segments["date"].min(), UTC)
            sentences.append(
                f"The job's window, from {first:%Y-%m-%d %H:%M} UTC, holds {self.rows:,} of {total:,} rows."
            )
        if self.half_life:
            sentences.append(
                f"Data counted half as much for each {format_duration(self.half_life)} of its age."
            )
        if not self.fits:
            rows = self.snapshot.kind.sample_rows
            sentences.append(
                f"Each epoch drew {rows:,} rows afresh. Validation and the holdout lie in the newest {rows:,}."
            )
        return " ".join(sentences)

    def draw(self, seed: int, epoch: int) -> Data:
        return self.snapshot.load(self.drawn(seed, epoch))

    def drawn(self, seed: int, epoch: int) -> pd.DataFrame:
        """A segment's chance of being among them is in proportion to its weight, which halves with each half-life."""
        age = (newest_date(self.segments) - self.segments["date"].to_numpy()).clip(0)
        weight = 0.5 ** np.minimum(age / (self.half_life or np.inf), 100)
        priority = (
            np.random.default_rng([seed, epoch, 1]).random(self._stretch.max() + 1)[self._stretch] / weight
        )
        order = np.argsort(priority, kind="stable")
        fitting = self.segments["rows"].to_numpy()[order].cumsum() <= self.snapshot.kind.sample_rows
        return self.segments.iloc[order[: max(1, (fitting & (priority[order] < 1)).sum())]]

    @cached_property
    def _stretch(self) -> np.ndarray:
        """Each segment's. A stretch is whole cycles of the splits that follow each other."""
        own = self.segments
        cycle = own.groupby(
            ["part", "recording", own["start"] // (splits.BLOCK_SECONDS * len(splits.CYCLE))]
        ).ngroup()
        rows = np.bincount(cycle, own["rows"])
        size = min(self.rows, self.snapshot.kind.sample_rows) / STRETCHES
        return np.asarray(((rows.cumsum() - rows) // size).astype(np.int64)[cycle])


def select(
    workspace: Workspace, dataset: str, address: str, arrivals: Mapping[str, datetime], window: Window
) -> Selection:
    """`arrivals` are the parts'. The last selection is kept, since each step of a job asks for it."""
    return _select(workspace, dataset, address, tuple(arrivals.items()), window)


@lru_cache(maxsize=1)
def _select(
    workspace: Workspace,
    dataset: str,
    address: str,
    arrivals: tuple[tuple[str, datetime], ...],
    window: Window,
) -> Selection:
    snapshot = snapshots.open_version(workspace, dataset, address)
    own = with_dates(snapshot, dict(arrivals))
    newest, inside = newest_date(own), np.ones(len(own), bool)
    if window.since:
        inside &= own["date"] >= window.since.timestamp()
    if window.last:
        inside &= own["date"] > newest - window.last
    if len(own) and not inside.any():
        when = datetime.fromtimestamp(newest, UTC)
        raise DataError(
            f"{dataset} has no data since {window.since:%Y-%m-%d %H:%M}. Its newest is of {when:%Y-%m-%d %H:%M}."
        )
    return Selection(snapshot, own if inside.all() else own[inside], window.half_life)


def newest_date(segments: pd.DataFrame) -> float:
    """A clock that was set far ahead must not leave all other data behind."""
    plausible = segments["date"][segments["date"] <= segments["arrived"] + AHEAD]
    later = np.sort(segments["date"][~(segments["date"] <= plausible.max())])
    dates = np.append(plausible.max(), later) if len(plausible) else later
    return float(dates[np.argmax(np.diff(dates, append=np.inf) > AHEAD)]) if len(dates) else np.nan


def with_dates(snapshot: Snapshot, arrivals: Mapping[str, datetime]) -> pd.DataFrame:
    """Its segments, with the time at which each `arrived`. That is also the `date` of those that have no other."""
    first = min(arrivals.values(), default=datetime.now(UTC))
    times = np.array([arrivals.get(part.id, first).timestamp() for part in snapshot.manifest.parts])
    own = snapshot.segments.assign(arrived=times[snapshot.segments["part"].to_numpy(np.int64)])
    return own.assign(date=own["date"].fillna(own["arrived"]))

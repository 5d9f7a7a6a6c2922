"""The canonical table of tracks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.kinds import Data
from footfall.data.source_units import SourceUnits
from footfall.data.splits import BLOCK_SECONDS, CYCLE

SPRINT = 12.0  # m/s; nobody runs faster


def ticks(time: NDArray[np.float64], step: float) -> NDArray[np.int64]:
    """Step numbers. Rounding down keeps a recording whose clock is out of phase with the step regular."""
    return np.floor(time / step + 1e-3).astype(np.int64)


def continues(table: pd.DataFrame) -> NDArray[np.bool_]:
    """For each row of a sorted table, whether the row above is the same agent's."""
    same = np.arange(len(table)) > 0
    for column in ("recording", "agent"):
        codes = table[column].cat.codes.to_numpy()
        same[1:] &= codes[1:] == codes[:-1]
    return same


def digests(table: pd.DataFrame, by: str) -> pd.Series:
    """A digest of the rows under each value of `by`, blind to their order and to the names of files."""
    content = table.drop(columns=["recording", "game", "group", "split"], errors="ignore")
    rows = pd.util.hash_pandas_object(content, index=False)
    return rows.groupby(table[by], observed=True).sum().map("{:016x}".format)


@dataclass(frozen=True, eq=False)
class Tracks(Data):
    """Rows sorted by recording, agent and time, `step` seconds apart.

    Columns: recording, agent, group and split (categories); time (seconds); x and y (metres);
    and filled, which is true where a position was estimated across a gap. On a pitch there are also game, team,
    role, live (false in dead time) and turned (true where the source's pitch was turned half round).
    """

    kind = "tracks"

    table: pd.DataFrame
    step: float
    scene: dict[str, Any] = field(default_factory=dict)  # What a format knows of the place, as JSON values.
    notes: tuple[str, ...] = ()
    settled: Mapping[str, Any] = field(default_factory=dict)
    units: Mapping[str, SourceUnits] = field(default_factory=dict)
    homography: tuple[float, ...] | None = None  # of the one camera that saw them all

    @cached_property
    def groups(self) -> pd.DataFrame:
        rows = self.table.groupby("group", observed=True)["split"]
        groups = pd.DataFrame({"split": rows.first().astype(str), "rows": rows.size()})
        groups["digest"] = digests(self.table, "group")
        return groups.set_axis(groups.index.astype(str))

    @cached_property
    def xy(self) -> NDArray[np.float64]:
        """[rows, 2], metres."""
        return np.ascontiguousarray(self.table[["x", "y"]].to_numpy(np.float64))

    @cached_property
    def tick(self) -> NDArray[np.int64]:
        return ticks(self.table["time"].to_numpy(), self.step)

    @cached_property
    def follows(self) -> NDArray[np.bool_]:
        """For each row, whether the row above is the same agent one step earlier."""
        return np.asarray(continues(self.table) & (np.diff(self.tick, prepend=0) == 1))

    @cached_property
    def moment(self) -> NDArray[np.int64]:
        """A number that the rows of one recording at one step share, rising with recording and time."""
        since = self.tick - self.tick.min()
        recording: NDArray[np.int64] = self.table["recording"].cat.codes.to_numpy(np.int64)
        return np.asarray(recording * (since.max() + 1) + since)

    def with_note(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def implied_options(self) -> dict[str, Any]:
        return {"homography": self.homography} if self.homography else {}

    def question(self) -> pd.DataFrame:
        columns = ["recording", "agent", "time", "x", "y", "team", "role"]
        return self.table.filter(columns).rename(columns={"agent": "id"})

    def to_frame(self) -> pd.DataFrame:
        return self.table.rename(columns={"agent": "id"})

    def metadata(self) -> dict[str, Any]:
        return {"step": self.step, "scene": self.scene}

    def advice(self) -> str:
        if not self.groups.index.str.contains(r"@-?\d+s$").all():
            return super().advice()
        times = self.table.groupby("recording", observed=True)["time"]
        longest, cycle = (times.max() - times.min()).max(), BLOCK_SECONDS * len(CYCLE)
        if longest >= cycle:
            return f"Each {BLOCK_SECONDS:g} s block needs agents who stay in view for a whole window."
        return (
            f"The longest recording lasts {longest:.0f} s, and one of {cycle:.0f} s reaches all three splits: "
            f"{cycle - longest:.0f} s more. For many short recordings, add them with --split-by recording."
        )

    def features(self, groups: Collection[str]) -> dict[str, NDArray[np.float64]]:
        chosen = self.table["group"].isin(groups).to_numpy()
        velocity = np.diff(self.xy, axis=0, prepend=0) / self.step
        change = np.diff(velocity, axis=0, prepend=0) / self.step
        moves = chosen & self.follows
        return {
            "speed (m/s)": np.hypot(*velocity[moves].T),
            "acceleration (m/s²)": np.hypot(*change[moves & np.roll(self.follows, 1)].T),
            "agents in view": np.unique(self.moment[chosen], return_counts=True)[1].astype(np.float64),
        }

    def write(self, folder: Path) -> None:
        # Positions seldom repeat, so a dictionary only costs.
        names = list(self.table.select_dtypes("category"))
        self.table.to_parquet(
            folder / "tracks.parquet", index=False, use_dictionary=names, write_statistics=False
        )

    @classmethod
    def read(cls, folder: Path, facts: dict[str, Any]) -> Self:
        return cls(pd.read_parquet(folder / "tracks.parquet"), **facts)


KIND = Tracks

"""The canonical table of tracks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data import segments, splits
from footfall.data.kinds import Data
from footfall.data.kinds.tracks.ordering import continues, in_order, tidied, united
from footfall.data.source_units import SourceUnits
from footfall.data.splits import BLOCK_SECONDS, CYCLE

SPRINT = 12.0  # m/s; nobody runs faster


def ticks(time: NDArray[np.float64], step: float) -> NDArray[np.int64]:
    """Step numbers. Rounding down keeps a recording whose clock is out of phase with the step regular."""
    return np.floor(time / step + 1e-3).astype(np.int64)


def row_hashes(table: pd.DataFrame) -> NDArray[np.uint64]:
    """They are blind to the names of files."""
    content = table.drop(columns=["recording", "game", "group", "split"], errors="ignore")
    return np.asarray(pd.util.hash_pandas_object(content, index=False))


def digests(table: pd.DataFrame, by: str) -> pd.Series:
    """A digest of the rows under each value of `by`, blind to their order."""
    return pd.Series(row_hashes(table)).groupby(table[by].array, observed=True).sum().map("{:016x}".format)


def _mapped(column: pd.Series, names: list[str]) -> pd.Categorical:
    """Each category under its new name. Several may get the same."""
    return pd.Categorical(names).take(column.cat.codes)


@dataclass(frozen=True, eq=False)
class Tracks(Data):
    """Rows sorted by recording, agent and time, `step` seconds apart.

    Columns: recording, agent, group and split (categories); time (seconds); x and y (metres);
    and filled, which is true where a position was estimated across a gap. On a pitch there are also game, team,
    role, live (false in dead time) and turned (true where the source's pitch was turned half round).
    """

    kind = "tracks"
    part_rows = 500_000
    sample_rows = 1_000_000

    table: pd.DataFrame
    step: float
    scene: dict[str, Any] = field(default_factory=dict)  # What a format knows of the place, as JSON values.
    notes: tuple[str, ...] = ()
    unit: str = ""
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

    @cached_property
    def by_time(self) -> bool:
        """Whether its groups are time blocks, and not whole recordings or games."""
        return bool(self.table["group"].cat.categories.str.contains(r"@-?\d+s$").all())

    @cached_property
    def _runs(self) -> pd.DataFrame:
        """For each run of rows that one agent has in one segment: recording, slot, `first` row and size."""
        block = splits.block_of(self.table["time"].to_numpy())
        slot = block if self.by_time else block // len(CYCLE)
        first = np.flatnonzero(~continues(self.table) | (np.diff(slot, prepend=0) != 0))
        size = np.diff(first, append=len(slot))
        recording = self.table["recording"].array[first]
        return pd.DataFrame({"recording": recording, "slot": slot[first], "first": first, "size": size})

    def _segments(self) -> pd.DataFrame:
        """They also have their extent, and the number of `tracks` that begin in them."""
        table, runs = self.table, self._runs
        first, keys = runs["first"].to_numpy(), np.stack([runs["slot"], runs["recording"].array.codes])
        order = np.lexsort(keys)
        starts = np.flatnonzero(np.append(True, np.diff(keys[:, order]).any(axis=0)))

        def by_segment(how: np.ufunc, of_runs: np.ndarray) -> np.ndarray:
            return how.reduceat(of_runs[order], starts)

        columns = {
            "slot": keys[0, order[starts]],
            "rows": by_segment(np.add, runs["size"].to_numpy()),
            "digest": by_segment(np.add, np.add.reduceat(row_hashes(table), first)),
            "tracks": by_segment(np.add, (~continues(table)[first]).astype(np.int64)),
        }
        for name, ends in {"time": ("start", "end"), "x": ("left", "right"), "y": ("bottom", "top")}.items():
            for end, how in zip(ends, (np.minimum, np.maximum), strict=True):
                columns[end] = by_segment(how, how.reduceat(table[name].to_numpy(), first))
        for name, column in {
            "recording": "recording",
            "group": "group",
            "split": "split",
            "subject": "game",
        }.items():
            if column in table:
                columns[name] = table[column].array[first[order[starts]]]
        return segments.table(**columns)

    def _select(self, wanted: pd.DataFrame) -> Self:
        rows = self.table[np.repeat(segments.among(self._runs, wanted), self._runs["size"])]
        names = rows.filter(["recording", "agent", "group", "game"])
        used = {name: tidied(column) for name, column in names.items()}
        return replace(self, table=rows.assign(**used).reset_index(drop=True))

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        tables = [piece.table for piece in pieces]
        names = list(tables[0].filter(["recording", "agent", "group", "game"]))
        rest = pd.concat((table.drop(columns=names) for table in tables), ignore_index=True)
        joined = rest.assign(**{name: united([table[name].array for table in tables]) for name in names})
        return replace(pieces[-1], table=in_order(joined[tables[0].columns]))

    def renamed(self, names: Mapping[str, str]) -> Self:
        """A recording that is a group by itself takes the split of its new name."""
        table = self.table.copy(deep=False)
        groups = table["group"].cat.categories
        if self.by_time:
            parts = [group.rpartition("@") for group in groups]
            table["group"] = _mapped(table["group"], [f"{names.get(own, own)}@{at}" for own, _, at in parts])
        elif "game" not in table:
            table["group"] = _mapped(table["group"], groups := [names.get(group, group) for group in groups])
            split = pd.Categorical(list(map(splits.split_of_name, groups)), splits.SPLITS)
            table["split"] = split.take(self.table["group"].cat.codes)
        recordings = table["recording"].cat.categories
        table["recording"] = _mapped(table["recording"], [names.get(name, name) for name in recordings])
        return replace(self, table=in_order(table))

    @classmethod
    def settled(cls, facts: Mapping[str, Any]) -> dict[str, Any]:
        return {"step": facts["step"]}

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
        if not self.by_time:
            hashed = set(map(splits.split_of_name, self.groups.index))
            if len(hashed) > self.groups["split"].nunique():
                return "The last digits of its games' ids leave a split empty. Add it with --split-by hash."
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
    def read(cls, files: Mapping[str, Path], facts: dict[str, Any]) -> Self:
        return cls(pd.read_parquet(files["tracks.parquet"]), **facts)


KIND = Tracks

"""The canonical form of wearable signals."""

import hashlib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data import segments, splits
from footfall.data.counting import spread
from footfall.data.kinds import Data

MAX_G = 4.0  # of a recording's mean acceleration; standing still is 1 and running about 1.5
HEAD = 128  # samples by which a recording that has grown is known again
ROLLED = 1.0  # seconds by which both ends of a recording must have moved on, for it not to be a correction
TABLES = ("recordings", "labelled", "truth")


def vectors(channels: Sequence[str], containing: str = "") -> list[int]:
    """Where each run of three channels that end in x, y and z begins."""
    return [
        index
        for index, name in enumerate(channels)
        if containing in name
        and list(channels[index : index + 3]) == [re.sub("x$", "", name) + axis for axis in "xyz"]
    ]


@dataclass(frozen=True, eq=False)
class Signals(Data):
    """Recordings lie end to end in `samples`, and every `start` and `end` is an index into that.

    recordings  name, person, split, start, end; time (of its first sample, seconds), native_rate, missing (a share);
                and group, where that is not the person
    labelled    recording (its row), start, end, label: what is learned from
    truth       recording, start, end: where a weak label's activity really is. Used only for scoring.
    """

    kind = "signals"
    part_rows = 1_000_000
    sample_rows = 16_000_000

    samples: NDArray[np.float32]  # [samples, channels]; accelerations in g
    recordings: pd.DataFrame
    labelled: pd.DataFrame
    truth: pd.DataFrame
    rate: float  # samples a second
    channels: list[str]
    dense: bool  # whether a label holds throughout its stretch, and not just somewhere in it
    notes: tuple[str, ...] = ()
    unit: str = "g"

    @property
    def group(self) -> pd.Series:
        """Each recording's."""
        return self.recordings.get("group", self.recordings["person"])

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.asarray(self.recordings["end"] - self.recordings["start"])

    @cached_property
    def _digests(self) -> pd.DataFrame:
        """Each recording's content, head and digest, as segments have them but in full."""
        stretches = pd.concat([self.labelled, self.truth]).fillna({"label": ""})
        first = self.recordings["start"].to_numpy()[stretches["recording"]]
        stretches[["start", "end"]] = stretches[["start", "end"]].sub(first, axis=0)
        marks = pd.util.hash_pandas_object(stretches[["start", "end", "label"]], index=False)
        marks = marks.groupby(stretches["recording"].to_numpy()).sum().to_dict()
        rows = []
        for row, (start, end, person) in enumerate(self.recordings[["start", "end", "person"]].to_numpy()):
            own = self.samples[start:end]
            content = (whole := hashlib.sha256(own.tobytes())).hexdigest()
            whole.update(b"%d" % marks.get(row, 0))
            head = hashlib.sha256(own[:HEAD].tobytes() + person.encode()).hexdigest()
            rows.append((content, head if (own[:HEAD] != own[0]).any() else content, whole.hexdigest()))
        return pd.DataFrame(rows, columns=["content", "head", "digest"])

    @cached_property
    def groups(self) -> pd.DataFrame:
        rows = self.recordings.assign(digest=self._digests["digest"], rows=self.sizes)
        return rows.groupby(self.group).agg(
            {
                "split": "first",
                "rows": "sum",
                "digest": segments.join_digests,
            }
        )

    def _segments(self) -> pd.DataFrame:
        own, labels = self.recordings, self.labelled.groupby("recording")["label"].agg(segments.join_labels)
        return segments.table(
            recording=own["name"],
            group=self.group,
            split=own["split"],
            subject=own["person"],
            labels=labels.reindex(own.index, fill_value=""),
            start=own["time"],
            end=own["time"] + (self.sizes - 1) / self.rate,
            rows=self.sizes,
            **{name: segments.as_numbers(column) for name, column in self._digests.items()},
        )

    def _select(self, wanted: pd.DataFrame) -> Self:
        return self._gathered(
            [self], lambda recordings: recordings[recordings["name"].isin(wanted["recording"])]
        )

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        return cls._gathered(pieces, lambda recordings: recordings.sort_values(["person", "name"]))

    @classmethod
    def _gathered(cls, pieces: Sequence[Self], choose: Callable[[pd.DataFrame], pd.DataFrame]) -> Self:
        """`choose` picks and orders rows from the recordings of all the pieces."""
        old = choose(pd.concat([piece.recordings for piece in pieces], keys=range(len(pieces))))
        spans = zip(old.index.get_level_values(0), old["start"], old["end"], strict=True)
        samples = np.concatenate([pieces[piece].samples[start:end] for piece, start, end in spans])
        shift = (old["end"] - old["start"]).cumsum() - old["end"]

        def moved(table: pd.DataFrame, by: pd.Series) -> pd.DataFrame:
            return table.assign(start=table["start"] + by.array, end=table["end"] + by.array).reset_index(
                drop=True
            )

        tables = {"recordings": moved(old, shift)}
        for name in ("labelled", "truth"):
            own = pd.concat([getattr(piece, name) for piece in pieces], keys=range(len(pieces)))
            row = old.index.get_indexer(
                pd.MultiIndex.from_arrays([own.index.get_level_values(0), own["recording"]])
            )
            own = own.assign(recording=row)[row >= 0].sort_values("recording", kind="stable")
            tables[name] = moved(own, shift.iloc[own["recording"]])
        return replace(pieces[-1], samples=samples, **tables)

    def renamed(self, names: Mapping[str, str]) -> Self:
        own = self.recordings["name"]
        signals = replace(
            self, recordings=self.recordings.assign(name=[names.get(name, name) for name in own])
        )
        return signals.split_by_recording() if "group" in self.recordings else signals

    def beyond(self, stored: pd.DataFrame) -> Self:
        """An export of the last few days begins within a stored recording, and goes on after it."""
        own = self.recordings.assign(last=self.recordings["time"] + (self.sizes - 1) / self.rate)
        pairs = own[["name", "person", "time", "last"]].reset_index()
        pairs = pairs.merge(stored, left_on=["name", "person"], right_on=["recording", "subject"])
        pairs = pairs[
            pairs["time"].between(pairs["start"] + ROLLED, pairs["end"])
            & (pairs["last"] > pairs["end"] + ROLLED)
        ]
        if pairs.empty:
            return self
        known = (pairs["end"] - pairs["time"]).groupby(pairs["index"]).max()
        skip = ((known * self.rate).round() + 1).reindex(own.index, fill_value=0).astype(np.int64)
        recordings = self.recordings.assign(start=own["start"] + skip, time=own["time"] + skip / self.rate)
        tables = {}
        for name in ("labelled", "truth"):
            table = getattr(self, name)
            first = recordings["start"].to_numpy()[table["recording"]]
            tables[name] = table.assign(start=np.maximum(table["start"], first))[table["end"] > first]
        return self._gathered([replace(self, recordings=recordings, **tables)], lambda every: every)

    def split_by_recording(self) -> Self:
        names = self.recordings["name"]
        return replace(
            self, recordings=self.recordings.assign(group=names, split=names.map(splits.split_of_name))
        )

    @classmethod
    def settled(cls, facts: Mapping[str, Any]) -> dict[str, Any]:
        return {"step": 1 / facts["rate"], "options": {"labels": "dense"} if facts["dense"] else {}}

    def advice(self) -> str:
        other = " To learn from the recordings of a few people, add them with --split-by recording."
        return super().advice() + ("" if "group" in self.recordings else other)

    def implied_options(self) -> dict[str, Any]:
        return {"step": 1 / self.rate}

    def question(self) -> pd.DataFrame:
        row, sample = spread(self.sizes)
        return pd.DataFrame(self.samples, columns=self.channels).assign(
            recording=pd.Categorical(self.recordings["name"]).take(row),
            time=self.recordings["time"].to_numpy()[row] + sample / self.rate,
        )

    def to_frame(self) -> pd.DataFrame:
        labels, codes = pd.Categorical(self.labelled["label"]), np.full(len(self.samples), -1)
        for start, end, code in zip(self.labelled["start"], self.labelled["end"], labels.codes, strict=True):
            codes[start:end] = code
        about = {
            name: pd.Categorical(self.recordings[name]).repeat(self.sizes) for name in ("person", "split")
        }
        table = self.question().assign(**about, label=pd.Categorical.from_codes(codes, labels.categories))
        return table[["recording", "person", "time", *self.channels, "label", "split"]]

    def metadata(self) -> dict[str, Any]:
        return {"rate": self.rate, "channels": self.channels, "dense": self.dense}

    def features(self, groups: Collection[str]) -> dict[str, NDArray[np.float64]]:
        chosen = self.samples[np.repeat(self.group.isin(groups).to_numpy(), self.sizes)]
        return {name: chosen[:, index].astype(np.float64) for index, name in enumerate(self.channels)}

    def write(self, folder: Path) -> None:
        pd.DataFrame(self.samples, columns=self.channels).to_parquet(
            folder / "samples.parquet", index=False, use_dictionary=False
        )
        for name in TABLES:
            getattr(self, name).to_parquet(folder / f"{name}.parquet", index=False)

    @classmethod
    def read(cls, files: Mapping[str, Path], facts: dict[str, Any]) -> Self:
        samples = np.ascontiguousarray(pd.read_parquet(files["samples.parquet"]).to_numpy(np.float32))
        return cls(samples, **{name: pd.read_parquet(files[f"{name}.parquet"]) for name in TABLES}, **facts)


KIND = Signals

"""The canonical form of wearable signals."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.counting import spread
from footfall.data.kinds import Data

MAX_G = 4.0  # of a recording's mean acceleration; standing still is 1 and running about 1.5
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

    recordings  name, person, split, start, end; time (of its first sample, seconds), native_rate, missing (a share)
    labelled    recording (its row), start, end, label: what is learned from
    truth       recording, start, end: where a weak label's activity really is. Used only for scoring.
    """

    kind = "signals"

    samples: NDArray[np.float32]  # [samples, channels]; accelerations in g
    recordings: pd.DataFrame
    labelled: pd.DataFrame
    truth: pd.DataFrame
    rate: float  # samples a second
    channels: list[str]
    dense: bool  # whether a label holds throughout its stretch, and not just somewhere in it
    notes: tuple[str, ...] = ()

    @cached_property
    def groups(self) -> pd.DataFrame:
        stretches = pd.concat([self.labelled, self.truth]).fillna({"label": ""})
        first = self.recordings["start"].to_numpy()[stretches["recording"]]
        stretches[["start", "end"]] = stretches[["start", "end"]].sub(first, axis=0)
        marks = pd.util.hash_pandas_object(stretches[["start", "end", "label"]], index=False)
        marks = marks.groupby(stretches["recording"].to_numpy()).sum().to_dict()
        digests = [
            hashlib.sha256(self.samples[start:end].tobytes() + b"%d" % marks.get(row, 0)).hexdigest()
            for row, (start, end) in enumerate(self.recordings[["start", "end"]].to_numpy())
        ]
        rows = self.recordings.assign(digest=digests, rows=self.recordings["end"] - self.recordings["start"])
        return rows.groupby("person").agg(
            {
                "split": "first",
                "rows": "sum",
                "digest": lambda own: hashlib.sha256("".join(sorted(own)).encode()).hexdigest()[:16],
            }
        )

    def implied_options(self) -> dict[str, Any]:
        return {"step": 1 / self.rate}

    def question(self) -> pd.DataFrame:
        row, sample = spread((self.recordings["end"] - self.recordings["start"]).to_numpy())
        return pd.DataFrame(self.samples, columns=self.channels).assign(
            recording=pd.Categorical(self.recordings["name"]).take(row),
            time=self.recordings["time"].to_numpy()[row] + sample / self.rate,
        )

    def to_frame(self) -> pd.DataFrame:
        sizes = (self.recordings["end"] - self.recordings["start"]).to_numpy()
        labels, codes = pd.Categorical(self.labelled["label"]), np.full(len(self.samples), -1)
        for start, end, code in zip(self.labelled["start"], self.labelled["end"], labels.codes, strict=True):
            codes[start:end] = code
        about = {name: pd.Categorical(self.recordings[name]).repeat(sizes) for name in ("person", "split")}
        table = self.question().assign(**about, label=pd.Categorical.from_codes(codes, labels.categories))
        return table[["recording", "person", "time", *self.channels, "label", "split"]]

    def metadata(self) -> dict[str, Any]:
        return {"rate": self.rate, "channels": self.channels, "dense": self.dense}

    def features(self, groups: Collection[str]) -> dict[str, NDArray[np.float64]]:
        sizes = self.recordings["end"] - self.recordings["start"]
        chosen = self.samples[np.repeat(self.recordings["person"].isin(groups).to_numpy(), sizes)]
        return {name: chosen[:, index].astype(np.float64) for index, name in enumerate(self.channels)}

    def write(self, folder: Path) -> None:
        pd.DataFrame(self.samples, columns=self.channels).to_parquet(folder / "samples.parquet", index=False)
        for name in TABLES:
            getattr(self, name).to_parquet(folder / f"{name}.parquet", index=False)

    @classmethod
    def read(cls, folder: Path, facts: dict[str, Any]) -> Self:
        samples = np.ascontiguousarray(pd.read_parquet(folder / "samples.parquet").to_numpy(np.float32))
        return cls(samples, **{name: pd.read_parquet(folder / f"{name}.parquet") for name in TABLES}, **facts)


KIND = Signals

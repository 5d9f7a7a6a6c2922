"""What clips and outlines share: a table, a row a clip or an object, whose pictures lie in a store."""

from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data import segments
from footfall.data.counting import spread
from footfall.data.kinds import Data
from footfall.data.pictures import JoinedStore, Pictures, SavedStore, save_pictures


@dataclass(frozen=True, eq=False)
class ImageData(Data):
    """Each row has a name, label, group and split, the `first` of its pictures, and a `digest` of them."""

    part_rows = 20_000
    sample_rows = 2_000_000
    measures: ClassVar[tuple[str, ...]]  # the columns that show drift

    table: pd.DataFrame
    store: Pictures
    about: dict[str, Any]
    notes: tuple[str, ...] = ()

    @cached_property
    def groups(self) -> pd.DataFrame:
        rows = self.table.assign(digest=self.table["digest"] + self.table["label"]).groupby("group")
        return rows.agg(
            split=("split", "first"), rows=("digest", "size"), digest=("digest", segments.join_digests)
        )

    @property
    @abstractmethod
    def picture_counts(self) -> NDArray[np.int64]:
        """Each row's."""

    def _segments(self) -> pd.DataFrame:
        name, group, split, label, digest = (
            self.table[column].to_numpy(object) for column in ("name", "group", "split", "label", "digest")
        )
        rows = list(self.table.groupby("name", sort=False).indices.values())
        first = [own[0] for own in rows]
        return segments.table(
            recording=name[first],
            group=group[first],
            split=split[first],
            labels=[segments.join_labels(label[own]) for own in rows],
            rows=list(map(len, rows)),
            digest=segments.as_numbers(segments.join_digests(digest[own] + label[own]) for own in rows),
            content=segments.as_numbers(segments.join_digests(digest[own]) for own in rows),
        )

    def _select(self, wanted: pd.DataFrame) -> Self:
        return replace(
            self, table=self.table[self.table["name"].isin(wanted["recording"])].reset_index(drop=True)
        )

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        store = JoinedStore([piece.store for piece in pieces])
        tables = [
            piece.table.assign(first=piece.table["first"] + start)
            for piece, start in zip(pieces, store.starts, strict=False)
        ]
        table = pd.concat(tables).sort_values("name", kind="stable", ignore_index=True)
        return replace(pieces[-1], table=table, store=store)

    def renamed(self, names: Mapping[str, str]) -> Self:
        return replace(
            self, table=self.table.assign(name=[names.get(name, name) for name in self.table["name"]])
        )

    def rows_of(self, groups: Collection[str]) -> pd.DataFrame:
        return self.table[self.table["group"].isin(groups)].reset_index(drop=True)

    def to_frame(self) -> pd.DataFrame:
        return self.table.drop(columns=["first", "digest"])

    def metadata(self) -> dict[str, Any]:
        return self.about

    def features(self, groups: Collection[str]) -> dict[str, NDArray[np.float64]]:
        return {name: self.rows_of(groups)[name].to_numpy(np.float64) for name in self.measures}

    def write(self, folder: Path) -> None:
        """Only the pictures of its rows, so that a row that was left out leaves nothing behind."""
        counts = self.picture_counts
        row, place = spread(counts)
        self.table.assign(first=counts.cumsum() - counts).to_parquet(folder / "table.parquet", index=False)
        save_pictures(map(self.store.content, self.table["first"].to_numpy()[row] + place), folder)

    @classmethod
    def read(cls, files: Mapping[str, Path], facts: dict[str, Any]) -> Self:
        return cls(pd.read_parquet(files["table.parquet"]), SavedStore(files), facts)

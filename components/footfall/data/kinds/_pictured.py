"""What clips and outlines share: a table, a row a clip or an object, whose pictures lie in a store."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.kinds import Data
from footfall.data.pictures import ImageStore


@dataclass(frozen=True, eq=False)
class ImageData(Data):
    """Each row has a name, label, group and split, the `first` of its pictures, and a `digest` of them."""

    measures: ClassVar[tuple[str, ...]]  # the columns that show drift

    table: pd.DataFrame
    store: ImageStore
    about: dict[str, Any]
    notes: tuple[str, ...] = ()

    @cached_property
    def groups(self) -> pd.DataFrame:
        def joined(own: pd.Series) -> str:
            return hashlib.sha256("".join(sorted(own)).encode()).hexdigest()[:16]

        rows = self.table.assign(digest=self.table["digest"] + self.table["label"]).groupby("group")
        return rows.agg(split=("split", "first"), rows=("digest", "size"), digest=("digest", joined))

    def rows_of(self, groups: Collection[str]) -> pd.DataFrame:
        return self.table[self.table["group"].isin(groups)].reset_index(drop=True)

    def to_frame(self) -> pd.DataFrame:
        return self.table.drop(columns=["first", "digest"])

    def metadata(self) -> dict[str, Any]:
        return self.about

    def features(self, groups: Collection[str]) -> dict[str, NDArray[np.float64]]:
        return {name: self.rows_of(groups)[name].to_numpy(np.float64) for name in self.measures}

    def write(self, folder: Path) -> None:
        self.table.to_parquet(folder / "table.parquet", index=False)
        self.store.write(folder)

    @classmethod
    def read(cls, folder: Path, facts: dict[str, Any]) -> Self:
        return cls(pd.read_parquet(folder / "table.parquet"), ImageStore.read(folder), facts)

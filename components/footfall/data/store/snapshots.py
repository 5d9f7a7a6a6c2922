"""A version, opened for reading. Only its table of segments is held in memory; rows are loaded by segment."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from footfall.config.workspace import Workspace
from footfall.data import segments
from footfall.data.counting import spread
from footfall.data.kinds import Data, find_kind
from footfall.data.store import inventory, manifests, objects
from footfall.data.store.manifests import SEGMENTS, Manifest, Part
from footfall.system.errors import DataError

MAX_LOADED = 50_000_000  # rows


@dataclass(frozen=True)
class Snapshot:
    workspace: Workspace
    dataset: str
    address: str
    manifest: Manifest

    @property
    def kind(self) -> type[Data]:
        return find_kind(self.manifest.kind)

    @cached_property
    def segments(self) -> pd.DataFrame:
        """Those of the version, each with the number of its `part` and its `place` among that part's."""
        parts = self.manifest.parts
        if not parts:
            return no_segments()
        if self.manifest.format == 1:
            table = segments.dated(self._whole.segments)
            return table.assign(part=0, place=table.index)
        tables = [parquet.ParquetFile(self.locate(part, SEGMENTS)).read(use_threads=False) for part in parts]
        number, place = spread(np.array(list(map(len, tables))))
        live = np.concatenate(
            [~np.isin(np.arange(len(t)), p.without) for t, p in zip(tables, parts, strict=True)]
        )
        table = pa.concat_tables(tables, promote_options="permissive").combine_chunks().to_pandas()
        table = table.assign(part=number, place=place)
        return table if live.all() else table[live].reset_index(drop=True)

    def load(self, wanted: pd.DataFrame | None = None) -> Data:
        """These segments, or all."""
        wanted = self.segments if wanted is None else wanted
        if wanted.empty:
            raise DataError(f"{self.dataset} holds no data. Add some with `footfall data add`.")
        if (rows := wanted["rows"].sum()) > MAX_LOADED:
            raise DataError(
                f"{self.dataset} has {rows:,} rows, and at most {MAX_LOADED:,} are loaded at once. "
                "`footfall data export` writes any number to a file."
            )
        pieces = [self._piece(self.manifest.parts[number], own) for number, own in wanted.groupby("part")]
        return pieces[0] if len(pieces) == 1 else self.kind.join(pieces)

    def chunks(self, wanted: pd.DataFrame | None = None) -> Iterator[Data]:
        """The same in bounded memory, a few parts at a time, in the order in which they arrived."""
        wanted = self.segments if wanted is None else wanted
        chunk = wanted.groupby("part")["rows"].sum().cumsum() // self.kind.part_rows
        return (self.load(own) for _, own in wanted.groupby(wanted["part"].map(chunk)))

    def locate(self, part: Part, name: str) -> Path:
        try:
            return manifests.locate(self.workspace, self.dataset, self.address, name, part.files[name])
        except objects.Missing as missing:
            inventory.forget(self.workspace, self.dataset)
            raise objects.Missing(
                f"{missing} The next run also reads again whichever sources are still there."
            ) from None

    def is_whole(self, part: Part) -> bool:
        try:
            return all(self.locate(part, name) for name in part.files)
        except objects.Missing:
            return False

    @cached_property
    def _whole(self) -> Data:
        """A version of format 1."""
        return self._read(self.manifest.parts[0])

    def _piece(self, part: Part, wanted: pd.DataFrame) -> Data:
        if self.manifest.format == 1:
            data, size = self._whole, len(self.segments)
        else:
            data, size = self._read(part), parquet.read_metadata(self.locate(part, SEGMENTS)).num_rows
        return data if len(wanted) == size else data.select(wanted)

    def _read(self, part: Part) -> Data:
        return self.kind.read({name: self.locate(part, name) for name in part.files}, self.manifest.facts)


def segments_of(workspace: Workspace, dataset: str, address: str, part: Part) -> pd.DataFrame:
    """All of a part's, including those that a version is `without`."""
    if SEGMENTS not in part.files:
        return open_version(workspace, dataset, address).segments
    return pd.read_parquet(objects.locate(workspace, dataset, SEGMENTS, part.files[SEGMENTS]))


def no_segments() -> pd.DataFrame:
    return segments.dated(
        segments.table(recording=[], group=[], split=[], rows=[], digest=[], part=[], place=[])
    )


@lru_cache(maxsize=1)
def open_version(workspace: Workspace, dataset: str, address: str) -> Snapshot:
    return Snapshot(workspace, dataset, address, manifests.load(workspace, dataset, address))


def load(workspace: Workspace, dataset: str, address: str) -> Data:
    """All of a version, in memory."""
    return open_version(workspace, dataset, address).load()

"""Looking at a dataset: `data show` and `data export`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data import segments
from footfall.data.store import ingestion, ledger, selection, snapshots, versions
from footfall.data.store.ledger import ALWAYS, Ledger
from footfall.data.store.overview import draw
from footfall.data.store.versions import Version
from footfall.data.summary import summarise
from footfall.pipeline.results import DataExport, DataOverview, SourceRecord
from footfall.serving import outputs
from footfall.system.errors import UsageError


def stored_version(workspace: Workspace, dataset: str) -> Version:
    """The current one. The sources are read only if there is none yet."""
    params.load(workspace).source(dataset)
    return versions.current(workspace, dataset) or ingestion.update(workspace, dataset)


def show(workspace: Workspace, dataset: str) -> DataOverview:
    version = stored_version(workspace, dataset)
    with workspace.busy():
        snapshot = snapshots.open_version(workspace, dataset, version.address)
        table, picture = selection.with_dates(snapshot, version.arrivals), draw(workspace, version)
    files = sorted(_files(table, ledger.load(workspace, dataset)), key=lambda each: (each.arrived, each.file))
    summary = version.summary or summarise(snapshot.segments, version.kind, snapshot.manifest.facts, set())
    fields = version.model_dump(include={"dataset", "kind", "hash", "rows", "groups", "added", "quarantined"})
    return DataOverview(**fields, summary=summary, files=files, picture=picture)


def _files(table: pd.DataFrame, known: Ledger) -> Iterator[SourceRecord]:
    """0.1.0 did not record which file gave which recording, so those stand for themselves."""
    stretches, size, arrived = (
        segments.Stretches(table),
        table["rows"].to_numpy(),
        table["arrived"].to_numpy(),
    )
    attributed = {name for entry in known.entries.values() for name in entry.gave}
    files = [(file, entry.gave, entry.present) for file, entry in known.entries.items()]
    others = [(name, {name: ALWAYS}, None) for name in stretches.of_recording.keys() - attributed]
    for file, gave, present in (*files, *others):
        if len(rows := stretches.rows(gave.items())):
            when = datetime.fromtimestamp(arrived[rows].max(), UTC)
            yield SourceRecord(
                file=file, recordings=list(gave), rows=size[rows].sum(), arrived=when, present=present
            )


def export(workspace: Workspace, dataset: str, out: Path, overwrite: bool) -> DataExport:
    """The table that `Client.table` gives, written a few parts at a time."""
    if out.suffix.lower() not in (".csv", ".parquet"):
        raise UsageError(f"The name of {out} must end in .csv or .parquet.")
    outputs.refuse_among_data(workspace, out)
    (destination := outputs.Destination(workspace, overwrite)).check(out)
    version = stored_version(workspace, dataset)
    with workspace.busy(), destination.writing(out) as file:
        snapshot = snapshots.open_version(workspace, dataset, version.address)
        chunks = snapshot.chunks() if version.rows > snapshot.kind.part_rows else [snapshot.load()]
        rows = _write((data.to_frame() for data in chunks), file, as_text=out.suffix.lower() == ".csv")
    return DataExport(dataset=dataset, hash=version.hash, rows=rows, out=out)


def _write(frames: Iterator[pd.DataFrame], file: IO[bytes], *, as_text: bool) -> int:
    writer, rows = None, 0
    for frame in frames:
        table = pa.Table.from_pandas(outputs.as_cells(frame) if as_text else frame, preserve_index=False)
        plain = pa.schema(
            (f.name, pa.string() if pa.types.is_dictionary(f.type) else f.type) for f in table.schema
        )
        writer = writer or (csv.CSVWriter if as_text else parquet.ParquetWriter)(file, plain)
        writer.write_table(table.cast(plain))
        rows += len(table)
    assert writer
    writer.close()
    return rows

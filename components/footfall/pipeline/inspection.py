"""Looking at a dataset: `data show` and `data export`."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data.store import ingestion, ledger, selection, snapshots, versions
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
    rows_of, files = table.groupby("recording").indices, []
    start, end, size, arrived = (table[name].to_numpy() for name in ("start", "end", "rows", "arrived"))
    for name, entry in ledger.load(workspace, dataset).entries.items():
        spans = {recording: span for recording, span in entry.gave.items() if recording in rows_of}
        own = [
            rows[(start[rows] <= high) & (low <= end[rows])]
            for each, (low, high) in spans.items()
            for rows in [rows_of[each]]
        ]
        if len(rows := np.concatenate([np.zeros(0, int), *own])):
            about = {"recordings": list(spans), "rows": size[rows].sum(), "present": entry.present}
            files.append(
                SourceRecord(file=name, arrived=datetime.fromtimestamp(arrived[rows].max(), UTC), **about)
            )
    listed = {recording for file in files for recording in file.recordings}
    for name, rows in rows_of.items():  # 0.1.0 did not record which file gave which recording.
        if name not in listed:
            when = datetime.fromtimestamp(arrived[rows].max(), UTC)
            files.append(
                SourceRecord(file=name, recordings=[name], rows=size[rows].sum(), arrived=when, present=None)
            )
    summary = version.summary or summarise(snapshot.segments, version.kind, snapshot.manifest.facts, set())
    fields = version.model_dump(include={"dataset", "kind", "hash", "rows", "groups", "added", "quarantined"})
    return DataOverview(
        **fields,
        summary=summary,
        files=sorted(files, key=lambda each: (each.arrived, each.file)),
        picture=picture,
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

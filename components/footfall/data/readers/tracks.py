"""A table with a header: time or frame, id, x and y."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.pieces import in_pieces
from footfall.data.kinds.tracks.units import METRES, metres_from, project
from footfall.data.reader import reader
from footfall.data.readers import _headers, _tables, _times
from footfall.data.readers._cells import Table
from footfall.data.readers._text import by_recording
from footfall.system.errors import DataError

WHO = ("track", "agent", "person", "pedestrian", "ped", "player", "object")
USUAL = {
    **_times.USUAL,
    "id": (*(f"{who}id" for who in (*WHO, "tracker")), "id", *WHO),
    **{
        axis: (
            axis,
            f"pos{axis}",
            f"position{axis}",
            f"{axis}pos",
            *(axis + unit for unit in (*METRES, "px")),
        )
        for axis in "xy"
    },
    "recording": (
        "recording",
        "recordingid",
        "scene",
        "sceneid",
        "sequence",
        "session",
        "camera",
        "cameraid",
    ),
}


@reader("tracks", patterns=_tables.PATTERNS, by_line=True)
def read(files: list[SourceFile], source: Source) -> Tracks | Iterator[Tracks]:
    """A single file that is to be stored comes in pieces, so that it need not fit in memory."""
    _headers.check_columns(source.columns, list(USUAL))
    exports = {name: Export(name, file, source) for name, file in by_recording(files).items()}
    if len(files) == 1 and not source.for_inference:
        _tables.check_size(files, _tables.MAX_FILE_ROWS)
        return _pieces(*exports.values())
    _tables.check_size(files, _tables.MAX_ROWS)
    return _assembled({export: pd.concat(export.blocks()) for export in exports.values()}, source)


class Export:
    """A file, and what reading it has shown so far."""

    def __init__(self, name: str, file: SourceFile, source: Source) -> None:
        self.name, self.file, self.source = name, file, source
        self.recordings: set[str] = set()
        self.unseen = 0

    def blocks(self) -> Iterator[pd.DataFrame]:
        """Rows in seconds and metres."""
        source = self.source

        def needs(columns: dict[str, str]) -> list[str]:
            wanted = ("frame" if "frame" in columns else "time", "id", "x", "y", *source.columns)
            return [ours for ours in dict.fromkeys(wanted) if ours not in columns]

        choose = partial(_headers.recognise, usual=USUAL, given=source.columns)
        for table in _tables.read_blocks(self.file, choose, needs):
            time, clock, xy = _times.clock_and_numbers(table, source, "x", "y")
            self.unit = source.unit or ("px" if source.homography else _unit(table, source))
            x, y = project(xy, matrix := metres_from(source, _unit(table, source))).T
            self.units, self.places = replace(clock, to_metres=matrix), replace(table, columns={}).places
            row = np.arange(table.first_row, table.first_row + len(time), dtype=np.int32)
            rows = pd.DataFrame(
                {"agent": table.text("id"), "time": time, "x": x, "y": y, "row": row}, copy=False
            )
            own = table.text("recording") if "recording" in table.columns else None
            rows["recording"] = pd.Categorical([""]).repeat(len(rows)) if own is None else own
            self.recordings.update(rows["recording"].cat.categories)
            in_view = ~(np.isnan(xy[:, 0]) & np.isnan(xy[:, 1]))
            self.unseen += len(rows) - int(in_view.sum())
            yield rows if in_view.all() else rows[in_view]

    def name_of(self, recording: str) -> str:
        return f"{self.name}/{recording}" if len(self.recordings) > 1 else self.name


def _pieces(export: Export) -> Iterator[Tracks]:
    """The first settles the step for the others."""
    step = export.source.step

    def assemble(rows: pd.DataFrame) -> Tracks:
        return _assembled({export: rows}, export.source.model_copy(update={"step": step}))

    for tracks in in_pieces(export.blocks(), assemble, export.name_of):
        step = tracks.step
        yield tracks


def _assembled(rows: Mapping[Export, pd.DataFrame], source: Source) -> Tracks:
    owners = {export.name_of(name): export for export in rows for name in export.recordings}
    named = {
        export.name: own.assign(
            recording=own["recording"].astype("category").cat.rename_categories(export.name_of)
        )
        for export, own in rows.items()
    }
    tracks = assemble_tracks(
        named,
        source.model_copy(update={"unit": "m", "homography": None}),
        uneven=True,
        units={name: export.units for name, export in owners.items()},
        places=lambda recording, numbers: owners[recording].places(numbers),
    )
    notes = [
        f"{each.file.name}: {each.unseen:,} rows have no position, and count as gaps."
        for each in rows
        if each.unseen
    ]
    return replace(tracks, notes=(*tracks.notes, *notes), unit=next(iter(rows)).unit)


def _unit(table: Table, source: Source) -> str:
    """That of the header, as in `x (cm)`, else metres."""
    stated = {unit for unit in (table.unit("x"), table.unit("y")) if unit}
    if not source.unit and not stated <= {*METRES, "px"}:
        raise DataError(f"{table.file.name}: its header's unit is not m, cm, mm, ft or px. Give --unit.")
    stated &= {*METRES, "px"}
    if len(stated | {source.unit} - {None}) > 1:
        raise DataError(f"{table.file.name}: the units in its header and --unit do not all agree.")
    return stated.pop() if stated else "m"

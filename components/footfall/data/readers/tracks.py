"""A table with a header: time or frame, id, x and y."""

from dataclasses import replace

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.units import METRES, metres_from, project
from footfall.data.reader import reader
from footfall.data.readers import _headers, _tables, _times
from footfall.data.readers._cells import Table
from footfall.data.readers._text import by_recording
from footfall.data.source_units import SourceUnits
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


@reader("tracks", patterns=_tables.PATTERNS)
def read(files: list[SourceFile], source: Source) -> Tracks:
    _headers.check_columns(source.columns, list(USUAL))

    def needs(columns: dict[str, str]) -> list[str]:
        clock = "frame" if "frame" in columns else "time"
        return [
            ours for ours in dict.fromkeys((clock, "id", "x", "y", *source.columns)) if ours not in columns
        ]

    _tables.check_size(files)
    recordings, units, unseen = dict[str, pd.DataFrame](), dict[str, SourceUnits](), 0
    for name, file in by_recording(files).items():
        table = _tables.read_table(
            file, lambda header: _headers.recognise(header, USUAL, source.columns), needs
        )
        time, clock, xy = _times.clock_and_numbers(table, source, "x", "y")
        x, y = project(xy, matrix := metres_from(source, _unit(table, source))).T
        rows = pd.DataFrame({"agent": table.text("id"), "time": time, "x": x, "y": y}, copy=False)
        in_view = ~(np.isnan(xy[:, 0]) & np.isnan(xy[:, 1]))
        unseen += int((~in_view).sum())
        names = [name]
        if "recording" in table.columns and len((parts := table.text("recording")).cat.categories) > 1:
            names = [f"{name}/{part}" for part in parts.cat.categories]
            rows["recording"] = parts.cat.rename_categories(names)
        recordings[name] = rows if in_view.all() else rows[in_view]
        units |= dict.fromkeys(names, replace(clock, to_metres=matrix))
    in_metres = source.model_copy(update={"unit": "m", "homography": None})
    tracks = assemble_tracks(recordings, in_metres, uneven=True, units=units)
    return tracks.with_note(f"{unseen:,} rows have no position, and count as gaps.") if unseen else tracks


def _unit(table: Table, source: Source) -> str:
    """That of the header, as in `x (cm)`, else metres."""
    stated = {unit for unit in (table.unit("x"), table.unit("y")) if unit}
    if not source.unit and not stated <= {*METRES, "px"}:
        raise DataError(f"{table.file.name}: its header's unit is not m, cm, mm, ft or px. Give --unit.")
    stated &= {*METRES, "px"}
    if len(stated | {source.unit} - {None}) > 1:
        raise DataError(f"{table.file.name}: the units in its header and --unit do not all agree.")
    return stated.pop() if stated else "m"

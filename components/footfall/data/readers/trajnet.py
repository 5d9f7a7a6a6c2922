"""TrajNet++ ndjson. Its scenes are views on the track rows, and say only how fast those were sampled."""

import json

import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._text import by_recording, text_of
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError


@reader("trajnet", patterns=("*.ndjson",), by_line=True)
def read(files: list[SourceFile], source: Source) -> Tracks:
    recordings, units = {}, {}
    for name, file in by_recording(files).items():
        recordings[name], units[name] = _recording(file, source)
    return assemble_tracks(recordings, source, units=units)


def _recording(file: SourceFile, source: Source) -> tuple[pd.DataFrame, SourceUnits]:
    points, rows_a_second = [], 2.5
    for number, line in enumerate(text_of(file, by_line=True).split("\n"), 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            if "scene" in entry:
                rows_a_second = float(entry["scene"].get("fps") or rows_a_second)
                continue
            track = entry["track"]
            if track.get("prediction_number") is not None:
                raise DataError(f"{file.name}, line {number} is a prediction, not an observation.")
            points.append(
                (str(track["p"]).removesuffix(".0"), float(track["f"]), float(track["x"]), float(track["y"]))
            )
        except (ValueError, KeyError, TypeError, AttributeError):
            raise DataError(
                f"{file.name}, line {number}: expected a scene, or a track with f, p, x and y, "
                f"found {line[:80]!r}. Correct the line, or choose another --format."
            ) from None
    rows = pd.DataFrame(points, columns=["agent", "frame", "x", "y"]).drop_duplicates().sort_values("frame")
    fps = source.fps or rows.groupby("agent")["frame"].diff().median() * rows_a_second
    return rows.assign(time=rows.pop("frame") / fps), SourceUnits(fps)

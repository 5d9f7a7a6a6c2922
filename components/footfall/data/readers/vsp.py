"""UCY's original splines: control points in centred pixels, joined by straight lines."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import WALKING_STEP, assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.kinds.tracks.units import metres_from, project
from footfall.data.reader import reader
from footfall.data.readers._text import by_recording, homography, text_of
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError

LONGEST_SPLINE = 10**7  # frames


@reader("vsp", patterns=("*.vsp",))
def read(files: list[SourceFile], source: Source) -> Tracks:
    fps, step = source.fps or 25, source.step or WALKING_STEP
    recordings, units = {}, {}
    for name, file in by_recording(files).items():
        walks = [np.zeros((0, 4))]
        for agent, points in enumerate(_splines(file), 1):
            time = points[:, 2] / fps
            at = np.arange(np.ceil(time[0] / step - 1e-6), np.floor(time[-1] / step + 1e-6) + 1) * step
            x, y = (np.interp(at, time, points[:, axis]) for axis in (0, 1))
            walks.append(np.stack([np.full(len(at), agent), at, x, y], axis=1))
        rows = pd.DataFrame(np.concatenate(walks), columns=["agent", "time", "x", "y"]).astype({"agent": int})
        beside = SourceFile(f"H.txt beside {file.name}", file.path.with_name("H.txt"))
        if source.unit in (None, "px") and not source.homography and beside.path.exists():
            matrix = homography(beside)
        else:
            matrix = metres_from(source, "px")
        rows[["x", "y"]] = project(rows[["x", "y"]].to_numpy(), matrix)
        recordings[name], units[name] = rows, SourceUnits(fps, to_metres=matrix)
    return assemble_tracks(
        recordings, source.model_copy(update={"unit": "m", "homography": None}), units=units
    )


def _splines(file: SourceFile) -> Iterator[np.ndarray]:
    """Each person's control points, [points, 3]: x, y and frame. Obstacles may follow them, and are skipped."""
    lines = ((number, line) for number, line in enumerate(text_of(file).split("\n"), 1) if line.strip())

    def take(count: int, expected: str) -> list[float]:
        number, line = next(lines, (None, ""))
        try:
            values = [float(field) for field in line.split()[:count]]
        except ValueError:
            values = []
        if len(values) < count or not all(abs(value) < LONGEST_SPLINE for value in values):
            place = f"line {number} has {line[:80]!r}" if number else "it ends early"
            raise DataError(f"{file.name}: expected {expected}, but {place}. Is the file whole?")
        return values

    for _ in range(int(take(1, "the number of splines")[0])):
        points = [take(3, "x, y and frame") for _ in range(int(take(1, "a number of control points")[0]))]
        if points:
            yield np.array(sorted(points, key=lambda point: point[2]))

"""ETH's original `obsmat.txt`. Its velocities are central differences, which see the future, and go unused."""

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._text import agents, by_recording, lines_in, numbers
from footfall.data.source_units import SourceUnits

ANNOTATED_EVERY = 0.4  # seconds: 6 frames in one sequence and 10 in the other


@reader("obsmat", patterns=("*obsmat*.txt",), by_line=True)
def read(files: list[SourceFile], source: Source) -> Tracks:
    recordings, units = {}, {}
    for name, file in by_recording(files).items():
        rows = numbers(file, ["frame", "id", "x", "z", "y", "vx", "vz", "vy"], by_line=True)
        fps = source.fps or rows.sort_values("frame").groupby("id")["frame"].diff().median() / ANNOTATED_EVERY
        recordings[name] = rows[["x", "y"]].assign(
            agent=agents(rows["id"], file), time=rows["frame"] / fps, row=rows.index
        )
        units[name] = SourceUnits(fps)
    return assemble_tracks(recordings, source, units=units, places=lines_in(files))

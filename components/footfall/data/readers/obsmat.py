"""ETH's original `obsmat.txt`. Its velocities are central differences, which see the future, and go unused."""

from footfall.data.kinds.tracks.assembly import assemble
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers._text import agents, by_recording, numbers
from footfall.data.source import Source, SourceFile

PATTERNS = ("*obsmat*.txt",)
ANNOTATED_EVERY = 0.4  # seconds: 6 frames in one sequence and 10 in the other


def read(files: list[SourceFile], source: Source) -> Tracks:
    recordings = {}
    for name, file in by_recording(files).items():
        rows = numbers(file, ["frame", "id", "x", "z", "y", "vx", "vz", "vy"])
        fps = source.fps or rows.sort_values("frame").groupby("id")["frame"].diff().median() / ANNOTATED_EVERY
        recordings[name] = rows[["x", "y"]].assign(agent=agents(rows["id"], file), time=rows["frame"] / fps)
    return assemble(recordings, source)

"""ETH's original `obsmat.txt`. Its velocities are central differences, which see the future, and go unused."""

from footfall.data.kinds.tracks.assembly import assemble
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers._text import agents, by_recording, numbers
from footfall.data.source import Source, SourceFile
from footfall.data.terms import Terms

PATTERNS = ("*obsmat*.txt",)
ANNOTATED_EVERY = 0.4  # seconds: 6 frames in one sequence and 10 in the other


def read(files: list[SourceFile], source: Source) -> Tracks:
    recordings, terms = {}, {}
    for name, file in by_recording(files).items():
        rows = numbers(file, ["frame", "id", "x", "z", "y", "vx", "vz", "vy"])
        fps = source.fps or rows.sort_values("frame").groupby("id")["frame"].diff().median() / ANNOTATED_EVERY
        recordings[name] = rows[["x", "y"]].assign(agent=agents(rows["id"], file), time=rows["frame"] / fps)
        terms[name] = Terms(fps)
    return assemble(recordings, source, terms=terms)

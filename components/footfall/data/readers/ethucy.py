"""`frame id x y`, as ETH and UCY are usually distributed."""

from footfall.data.kinds.tracks.assembly import assemble
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers._text import agents, by_recording, numbers
from footfall.data.source import Source, SourceFile
from footfall.data.terms import Terms

PATTERNS = ("*.txt", "*.tsv")


def read(files: list[SourceFile], source: Source) -> Tracks:
    recordings, fps = {}, source.fps or 25
    for name, file in by_recording(files).items():
        rows = numbers(file, ["frame", "id", "x", "y"])
        time = rows["frame"] / fps
        recordings[name] = rows[["x", "y"]].assign(agent=agents(rows["id"], file), time=time)
    return assemble(recordings, source, terms=dict.fromkeys(recordings, Terms(fps)))

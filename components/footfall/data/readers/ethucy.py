"""`frame id x y`, as ETH and UCY are usually distributed."""

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.assembly import assemble_tracks
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._text import agents, by_recording, lines_in, numbers
from footfall.data.source_units import SourceUnits


@reader("ethucy", patterns=("*.txt", "*.tsv"), by_line=True)
def read(files: list[SourceFile], source: Source) -> Tracks:
    recordings, fps = {}, source.fps or 25
    for name, file in by_recording(files).items():
        rows = numbers(file, ["frame", "id", "x", "y"], by_line=True)
        time = rows["frame"] / fps
        recordings[name] = rows[["x", "y"]].assign(agent=agents(rows["id"], file), time=time, row=rows.index)
    return assemble_tracks(
        recordings, source, units=dict.fromkeys(recordings, SourceUnits(fps)), places=lines_in(files)
    )

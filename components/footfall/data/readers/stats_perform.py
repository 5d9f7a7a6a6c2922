"""Stats Perform's MA25 feed, with MA1 as its metadata. Neither says how large the pitch is."""

from functools import partial

from kloppy import statsperform

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._soccer import by_match, read_matches

OPTIONS = ("length", "width")  # metres
PARTS = {"ma1_data": ("*.xml", "*.json"), "ma25_data": ("*.txt",)}


@reader("stats-perform", patterns=("*.xml", "*.json", "*.txt"), options=OPTIONS, **by_match(PARTS))
def read(files: list[SourceFile], source: Source) -> Tracks:
    size = {"pitch_length": source.options.get("length", 105), "pitch_width": source.options.get("width", 68)}
    return read_matches(
        files, source, partial(statsperform.load_tracking, coordinates="sportvu", **size), PARTS
    )

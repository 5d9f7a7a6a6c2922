"""Stats Perform's MA25 feed, with MA1 as its metadata. Neither says how large the pitch is."""

from functools import partial

from kloppy import statsperform

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers._soccer import read_matches
from footfall.data.source import Source, SourceFile

PATTERNS = ("*.xml", "*.json", "*.txt")
OPTIONS = ("length", "width")  # metres
PARTS = {"ma1_data": ("*.xml", "*.json"), "ma25_data": ("*.txt",)}


def read(files: list[SourceFile], source: Source) -> Tracks:
    size = {"pitch_length": source.options.get("length", 105), "pitch_width": source.options.get("width", 68)}
    return read_matches(
        files, source, partial(statsperform.load_tracking, coordinates="sportvu", **size), PARTS
    )

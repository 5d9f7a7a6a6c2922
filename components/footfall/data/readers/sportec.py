"""Sportec's positional XML."""

from functools import partial

from kloppy import sportec

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._soccer import by_match, read_matches

PARTS = {"meta_data": ("*meta*", "*matchinfo*"), "raw_data": ("*position*",)}


@reader("sportec", patterns=("*.xml",), **by_match(PARTS))
def read(files: list[SourceFile], source: Source) -> Tracks:
    return read_matches(files, source, partial(sportec.load_tracking, coordinates="sportec"), PARTS)

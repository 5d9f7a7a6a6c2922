"""Sportec's positional XML."""

from functools import partial

from kloppy import sportec

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers._soccer import read_matches
from footfall.data.source import Source, SourceFile

PATTERNS = ("*.xml",)
PARTS = {"meta_data": ("*meta*", "*matchinfo*"), "raw_data": ("*position*",)}


def read(files: list[SourceFile], source: Source) -> Tracks:
    return read_matches(files, source, partial(sportec.load_tracking, coordinates="sportec"), PARTS)

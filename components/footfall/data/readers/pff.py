"""PFF's JSONL, with its metadata and roster."""

from functools import partial

from kloppy import pff

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._soccer import by_match, read_matches

PARTS = {"roster_meta_data": ("*roster*.json",), "meta_data": ("*meta*.json",), "raw_data": ("*.jsonl",)}


@reader("pff", patterns=("*.json", "*.jsonl"), **by_match(PARTS))
def read(files: list[SourceFile], source: Source) -> Tracks:
    return read_matches(files, source, partial(pff.load_tracking, coordinates="pff"), PARTS)

"""PFF's JSONL, with its metadata and roster."""

from functools import partial

from kloppy import pff

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers._soccer import read_matches
from footfall.data.source import Source, SourceFile

PATTERNS = ("*.json", "*.jsonl")
PARTS = {"roster_meta_data": ("*roster*.json",), "meta_data": ("*meta*.json",), "raw_data": ("*.jsonl",)}


def read(files: list[SourceFile], source: Source) -> Tracks:
    return read_matches(files, source, partial(pff.load_tracking, coordinates="pff"), PARTS)

"""Tracab's DAT and JSON."""

from functools import partial

from kloppy import tracab

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._soccer import by_match, read_matches

PARTS = {"meta_data": ("*.xml", "*meta*"), "raw_data": ("*.dat", "*.json")}


@reader("tracab", patterns=("*.xml", "*.dat", "*.json"), **by_match(PARTS))
def read(files: list[SourceFile], source: Source) -> Tracks:
    return read_matches(files, source, partial(tracab.load, coordinates="tracab"), PARTS)

"""Second Spectrum's JSONL, with its metadata as XML or JSON."""

from functools import partial

from kloppy import secondspectrum

from footfall.data.kinds.tracks.data import Tracks
from footfall.data.readers._soccer import read_matches
from footfall.data.source import Source, SourceFile

PATTERNS = ("*.xml", "*.json", "*.jsonl")
PARTS = {"meta_data": ("*.xml", "*.json"), "raw_data": ("*.jsonl",)}


def read(files: list[SourceFile], source: Source) -> Tracks:
    if any(file.name.lower().endswith(".xml") for file in files):  # The JSON beside it adds only names.
        files = [file for file in files if not file.name.lower().endswith(".json")]
    return read_matches(files, source, partial(secondspectrum.load, coordinates="secondspectrum"), PARTS)

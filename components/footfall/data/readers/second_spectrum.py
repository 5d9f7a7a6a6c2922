"""Second Spectrum's JSONL, with its metadata as XML or JSON."""

from functools import partial

from kloppy import secondspectrum

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._soccer import by_match, read_matches

PARTS = {"meta_data": ("*.xml", "*.json"), "raw_data": ("*.jsonl",)}


@reader("second-spectrum", patterns=("*.xml", "*.json", "*.jsonl"), **by_match(PARTS))
def read(files: list[SourceFile], source: Source) -> Tracks:
    if any(file.name.lower().endswith(".xml") for file in files):  # The JSON beside it adds only names.
        files = [file for file in files if not file.name.lower().endswith(".json")]
    return read_matches(files, source, partial(secondspectrum.load, coordinates="secondspectrum"), PARTS)

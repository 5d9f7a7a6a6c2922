"""Metrica's pair of CSV files, or its EPTS text with XML metadata."""

from functools import partial

from kloppy import metrica

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._soccer import by_match, read_matches
from footfall.system.errors import DataError

EPTS = {"meta_data": ("*.xml",), "raw_data": ("*.txt",)}
CSV = {"home_data": ("*home*.csv",), "away_data": ("*away*.csv",)}


@reader("metrica", patterns=("*home*.csv", "*away*.csv", "*.xml", "*.txt"), **by_match(EPTS, CSV))
def read(files: list[SourceFile], source: Source) -> Tracks:
    tables = sum(file.name.lower().endswith(".csv") for file in files)
    if 0 < tables < len(files):
        raise DataError(
            "These are Metrica's CSV and EPTS files together. Add each form as a dataset of its own."
        )
    load, parts = (metrica.load_tracking_csv, CSV) if tables else (metrica.load_tracking_epts, EPTS)
    return read_matches(files, source, partial(load, coordinates="metrica"), parts)

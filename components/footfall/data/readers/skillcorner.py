"""SkillCorner's broadcast tracking, in its JSON and JSONL forms."""

from functools import partial

from kloppy import skillcorner

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.tracks.data import Tracks
from footfall.data.reader import reader
from footfall.data.readers._soccer import by_match, read_matches

PARTS = {
    "meta_data": ("*meta*.json", "*match.json", "*match_data.json"),
    "raw_data": ("*structured*", "*tracking*", "*raw*", "*.jsonl"),
}


@reader("skillcorner", patterns=("*.json", "*.jsonl"), **by_match(PARTS))
def read(files: list[SourceFile], source: Source) -> Tracks:
    # kloppy calls the ball dead whenever SkillCorner does not know who has it, which says nothing of the play.
    load = partial(skillcorner.load, coordinates="skillcorner")
    return read_matches(files, source, load, PARTS, knows_dead_time=False)

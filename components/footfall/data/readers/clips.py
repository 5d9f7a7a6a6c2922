"""A folder a class, with videos in it. Files whose names agree before a `__` are cut from one source."""

from pathlib import PurePosixPath

from footfall.config.source import Source, SourceFile
from footfall.data import splits
from footfall.data.kinds.clips.assembly import Wanted, in_colour
from footfall.data.kinds.clips.data import Clips
from footfall.data.reader import reader
from footfall.data.video import decoding


@reader("clips", patterns=decoding.PATTERNS, options=("size",))
def read(files: list[SourceFile], source: Source) -> Clips:
    wanted = []
    for file in files:
        label, (origin, cut, _) = file.path.parent.name, PurePosixPath(file.name).stem.partition("__")
        group = origin if cut else f"{label}/{origin}"
        wanted.append(Wanted(file, file.name, label, group, splits.split_of_name(group)))
    return in_colour(wanted, source)

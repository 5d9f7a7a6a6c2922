"""UCF-101's `v_CLASS_gNN_cNN.avi`. Clips with one gNN come from one video.

The publisher's three lists test on groups 1 to 7, 8 to 14 and 15 to 21, so the names are enough.
"""

import re

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.clips.assembly import Wanted, in_colour
from footfall.data.kinds.clips.data import Clips
from footfall.data.reader import reader
from footfall.system.errors import DataError, UsageError


@reader("ucf101", patterns=("v_*.avi", "v_*.mp4"), options=("size", "split"))
def read(files: list[SourceFile], source: Source) -> Clips:
    if (published := source.options.get("split", 1)) not in (1, 2, 3):
        raise UsageError("The option split is 1, 2 or 3.")
    wanted = []
    for file in files:
        if not (parts := re.fullmatch(r"v_(\w+)_g(\d+)_c\d+", file.path.stem)):
            raise DataError(
                f"{file.name} is not named v_CLASS_gNN_cNN. For other videos, use --format clips."
            )
        folder, number = file.path.parent.name, int(parts[2])
        label = folder if folder.lower() == parts[1].lower() else parts[1]  # One class is spelled two ways.
        split = "test" if (number + 6) // 7 == published else "validation" if number % 7 == 3 else "train"
        wanted.append(Wanted(file, file.path.stem, label, f"{label} g{number:02d}", split))
    return in_colour(wanted, source)

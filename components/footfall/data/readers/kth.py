"""KTH's videos, cut as `00sequences.txt` says, in grey at 128x128 as work on prediction has them."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.clips.assembly import Wanted, assemble
from footfall.data.kinds.clips.data import Clips
from footfall.data.reader import all_files, reader
from footfall.data.readers._text import named, text_of
from footfall.data.video import decoding
from footfall.system.errors import DataError

SIZE = 128
FIRST_TEST_PERSON = 17


@reader("kth", patterns=("person*.avi", "00sequences.txt"), together=all_files)
def read(files: list[SourceFile], source: Source) -> Clips:
    listing = text_of(named(files, "00sequences.txt"))
    ranges = {
        line.split()[0]: re.findall(r"(\d+)\s*-\s*(\d+)", line)
        for line in listing.splitlines()
        if line.startswith("person")
    }
    videos = [
        (file, parts) for file in files if (parts := re.match(r"(person(\d+)_([a-z]+)_d\d)", file.path.name))
    ]
    if not videos:
        raise DataError("There is no video named personNN_ACTION_dN.")
    tested = min(FIRST_TEST_PERSON, max(int(parts[2]) for _, parts in videos))
    wanted = []
    for file, (video, person, action) in ((file, parts.groups()) for file, parts in videos):
        if not ranges.get(video):
            raise DataError(f"{file.name} has no frames listed in 00sequences.txt.")
        for number, (first, last) in enumerate(sorted((int(a), int(b)) for a, b in ranges[video]), 1):
            # The protocol has no validation people, so each training video's fourth sequence serves.
            split = "test" if int(person) >= tested else "validation" if number == 4 else "train"
            group = f"person{person}" + ", fourth sequences" * (split == "validation")
            stride = 3 if action in ("jogging", "running") else 20
            wanted.append(
                Wanted(file, f"{video} {first}-{last}", action, group, split, first - 1, last, stride)
            )
    clips = assemble(wanted, _pictures, {"width": SIZE, "height": SIZE, "channels": 1}, step=1 / 25)
    note = f"Nobody from {FIRST_TEST_PERSON} to 25 is here, so person {tested} is held out."
    return replace(clips, notes=(*clips.notes, note)) if tested < FIRST_TEST_PERSON else clips


def _pictures(file: SourceFile) -> Iterator[tuple[int, np.ndarray]]:
    """Bilinear, without smoothing first, as OpenCV resizes."""
    _, width, height = decoding.describe(file)
    for number, picture in decoding.frames(file, width, height):
        grey = picture @ np.array([0.299, 0.587, 0.114], np.float32)
        resized = ndimage.zoom(grey, (SIZE / height, SIZE / width), order=1, mode="nearest", grid_mode=True)
        yield number, resized.round().astype(np.uint8)

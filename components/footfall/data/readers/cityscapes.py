"""Cityscapes' `leftImg8bit` and `gtFine`, as the two zip files or their folders.

Masks come from the 16-bit `instanceIds.png`, which the publisher draws from the polygons back to front. So hidden
parts are already removed there, deleted objects are absent, and groups have no instance number.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.outlines.assembly import Scene, assemble
from footfall.data.kinds.outlines.data import Outlines
from footfall.data.reader import all_files, reader
from footfall.system.errors import DataError

CLASSES = {
    24: "person",
    25: "rider",
    26: "car",
    27: "truck",
    28: "bus",
    31: "train",
    32: "motorcycle",
    33: "bicycle",
}


@reader("cityscapes", patterns=("*_leftimg8bit.png", "*_gtfine_instanceids.png"), together=all_files)
def read(files: list[SourceFile], source: Source) -> Outlines:
    masks = {file.path.name.partition("_gtFine")[0]: file for file in files if "_gtFine" in file.path.name}
    scenes = []
    for file in files:
        frame, is_image, _ = file.path.name.partition("_leftImg8bit")
        published = file.path.parent.parent.name
        if is_image and published != "test":  # The publisher keeps the test images' outlines to itself.
            if frame not in masks:
                raise DataError(f"{file.name} has no {frame}_gtFine_instanceIds.png. Add gtFine too.")
            scenes.append(
                Scene(
                    file, published if published in ("train", "val") else None, partial(_masks, masks[frame])
                )
            )
    return assemble(scenes)


def _masks(file: SourceFile, width: int, height: int) -> Iterator[tuple[str, np.ndarray]]:
    try:
        with Image.open(file.path) as image:
            ids = np.asarray(image)
    except (OSError, SyntaxError):
        raise DataError(f"{file.name} cannot be decoded as an image.") from None
    if ids.shape != (height, width) or ids.itemsize < 2:
        raise DataError(f"{file.name} is not a 16-bit mask of its image's size. Was it converted?")
    for instance in np.flatnonzero(np.bincount(ids.ravel())).tolist():
        if instance // 1000 in CLASSES:
            yield CLASSES[instance // 1000], ids == instance

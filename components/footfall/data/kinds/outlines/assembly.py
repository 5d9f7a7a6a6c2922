"""From images and their objects' masks to outlines, an image at a time."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from footfall.config.source import SourceFile
from footfall.data import splits
from footfall.data.kinds.outlines import geometry
from footfall.data.kinds.outlines.data import Outlines
from footfall.data.pictures import ImageStore, encode, unreadable_notes
from footfall.system.errors import DataError

MAX_POINTS = 128


class Scene(NamedTuple):
    file: SourceFile
    published: str | None  # the publisher's split: "train", "val" or none
    objects: Callable[[int, int], Iterator[tuple[str, np.ndarray]]]  # (width, height) to labels and masks


def split_of(name: str, published: str | None) -> str:
    """The publisher's validation images are our holdout, so a tenth of its training images validate."""
    if not published:
        return splits.split_of_name(name)
    return "test" if published == "val" else "validation" if splits.hash_bucket(name) % 10 == 0 else "train"


def assemble(scenes: Sequence[Scene], notes: Sequence[str] = ()) -> Outlines:
    store, rows, faults, seen, hidden, copies = ImageStore(), [], [], set(), 0, 0
    images: list[Path] = []
    for scene in scenes:
        try:
            with Image.open(scene.file.path) as stored:
                image = stored.convert("RGB")
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            faults.append(f"{scene.file.name} cannot be decoded as an image ({type(error).__name__}).")
            continue
        if (content := hashlib.sha256(image.tobytes()).digest()) in seen:
            copies += 1
            continue
        seen.add(content)
        name = scene.file.path.name
        for label, mask in scene.objects(*image.size):
            if not mask.any():
                hidden += 1
                continue
            (top, bottom), (left, right) = (
                np.flatnonzero(mask.any(axis))[[0, -1]] + np.array([0, 1]) for axis in (1, 0)
            )
            box, mask = (int(left), int(top), int(right), int(bottom)), mask[top:bottom, left:right]
            outline = geometry.to_crop(geometry.largest_outline(mask) + box[:2], box)
            crop = geometry.crop(image, box)
            pictures = encode(crop), encode(mask.astype(np.uint8))
            images.append(scene.file.path)
            rows.append(
                {
                    **{"name": name, "label": label, "group": name, "split": split_of(name, scene.published)},
                    **dict(zip(("left", "top", "right", "bottom"), box, strict=True)),
                    **{"size": mask.sum() ** 0.5, "fill": mask.mean(), "brightness": crop.mean()},
                    "outline": outline[:: len(outline) // MAX_POINTS + 1].astype(np.float32).ravel(),
                    "first": min(map(store.add, pictures)),
                    "digest": hashlib.sha256(b"".join(pictures)).hexdigest()[:16],
                }
            )
    remarks = [*notes, *unreadable_notes(faults, len(scenes))]
    if hidden:
        remarks.append(
            f"{hidden} objects cover no pixel, being hidden or outside their image, and were left out."
        )
    if copies:
        remarks.append(f"{copies} images are identical to earlier ones and count once.")
    if not rows:
        raise DataError("No image has an outlined object. Add the images and their annotations together.")
    return Outlines(
        pd.DataFrame(rows),
        store,
        {"crop": geometry.CROP, "padding": geometry.PADDING},
        tuple(remarks),
        images,
    )

"""COCO's JSON with its images. A file with `train` or `val` in its name gives that split."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.outlines.assembly import Scene, assemble
from footfall.data.kinds.outlines.data import Outlines
from footfall.data.kinds.outlines.geometry import filled
from footfall.data.reader import all_files, reader
from footfall.data.readers._text import text_of
from footfall.system.errors import DataError


@reader("coco", patterns=("*.json", "*.jpg", "*.jpeg", "*.png"), together=all_files)
def read(files: list[SourceFile], source: Source) -> Outlines:
    images = defaultdict(list)
    for file in files:
        images[file.path.name].append(file)
    scenes, crowds, absent = [], 0, 0
    for file in files:
        if file.path.suffix.lower() != ".json" or file.path.name.startswith(
            ("captions_", "person_keypoints_")
        ):
            continue
        objects = defaultdict(list)
        try:
            document = json.loads(text_of(file))
            labels = {category["id"]: category["name"] for category in document["categories"]}
            for annotation in document["annotations"]:
                if source.for_inference and "bbox" in annotation:
                    corners = (
                        np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * annotation["bbox"][2:]
                        + annotation["bbox"][:2]
                    )
                    objects[annotation["image_id"]].append((labels[annotation["category_id"]], [corners]))
                elif isinstance(annotation["segmentation"], dict) or annotation.get("iscrowd"):
                    crowds += 1
                else:
                    parts = [np.array(part, float).reshape(-1, 2) for part in annotation["segmentation"]]
                    objects[annotation["image_id"]].append((labels[annotation["category_id"]], parts))
            listed = [(image, PurePosixPath(image["file_name"]).name) for image in document["images"]]
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{file.name} is not COCO's JSON of polygons ({error!r}).") from None
        published = re.search(r"(?<![a-z])(train|val)", file.path.name.lower())
        for image, name in listed:
            if not (candidates := images.get(name)):
                absent += 1
                continue
            nearest = max(
                candidates,
                key=lambda c: (c.name.endswith(image["file_name"]), c.path.is_relative_to(file.path.parent)),
            )
            scenes.append(
                Scene(
                    nearest, published and published[1], partial(_masks, nearest, image, objects[image["id"]])
                )
            )
    notes = [f"{crowds} crowds and run-length masks have no outline, and were left out."] * (crowds > 0)
    return assemble(scenes, notes + [f"{absent} listed images are not among the files."] * (absent > 0))


def _masks(
    file: SourceFile,
    image: dict[str, Any],
    objects: list[tuple[str, list[np.ndarray]]],
    width: int,
    height: int,
) -> Iterator[tuple[str, np.ndarray]]:
    if (image.get("width", width), image.get("height", height)) != (width, height):
        raise DataError(
            f"{file.name} is {width}x{height}, but was outlined at {image['width']}x{image['height']}."
        )
    for label, parts in objects:
        yield (
            label,
            np.any(
                [np.zeros((height, width), bool), *(filled(part, width, height) for part in parts)], axis=0
            ),
        )

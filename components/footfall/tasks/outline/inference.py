"""Outlines in the user's terms: boxes on images in; polygons, COCO's JSON or Cityscapes' out."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from footfall.data.kinds.outlines import contract
from footfall.data.kinds.outlines.geometry import crop, from_crop, to_crop
from footfall.data.pictures import opened
from footfall.data.validation.checks import Limits, require
from footfall.system.errors import DataError, UsageError
from footfall.tasks.base import Predict
from footfall.tasks.outline.examples import BATCH_SIZE, MAX_VERTICES, cells_of, points_of

BOX = ["left", "top", "right", "bottom"]


class Box(NamedTuple):
    name: str
    label: str
    image_size: tuple[int, int]
    sides: list[float]
    crop: torch.Tensor
    fixed: np.ndarray  # x, y, x, y, ...

    def given(self) -> torch.Tensor:
        cells = cells_of(torch.tensor(to_crop(self.fixed.reshape(-1, 2), self.sides)))
        return torch.nn.functional.pad(cells, (0, MAX_VERTICES - len(cells)), value=-1)


def outlines(table: pd.DataFrame, predict: Predict, export: str, limits: Limits) -> pd.DataFrame:
    """A row a box: its image's `picture` and the box in pixels; optionally the image's `name`, and a `label`.

    `vertices`, as x, y, x, y, ..., are the first of the outline as a person has corrected them. It goes on from there.
    """
    if export not in ("table", "coco", "cityscapes"):
        raise UsageError(f"export is table, coco or cityscapes, not {export!r}.")
    if table.empty or not {"picture", *BOX} <= set(table):
        raise DataError("Boxes need the columns picture, left, top, right and bottom.")
    asked, polygons, measured = _boxes(table), [], []
    while boxes := list(islice(asked, BATCH_SIZE)):
        inputs = {
            "crop": torch.stack([box.crop for box in boxes]),
            "given": torch.stack([box.given() for box in boxes]),
        }
        for box, vertices in zip(boxes, predict(inputs)["vertices"], strict=True):
            polygon = from_crop(points_of(vertices), box.sides).clip(0, box.image_size).round(2).ravel()
            polygon[: len(box.fixed)] = box.fixed
            polygons.append((box.name, box.label, *box.image_size, polygon))
            size = np.subtract(box.sides[2:], box.sides[:2]).prod() ** 0.5
            measured.append({"name": box.name, "size": size, "brightness": box.crop.numpy().mean()})
    require(pd.DataFrame(measured), [contract.IN_PIXELS, contract.NOT_BLANK], limits, "boxes in pixels")
    rows = pd.DataFrame(polygons, columns=["name", "label", "width", "height", "polygon"])
    if export == "coco":
        return pd.DataFrame({"name": ["instances.json"], "json": json.dumps(_coco(rows))})
    if export == "cityscapes":
        files = {
            f"{name.rsplit('.', 1)[0].removesuffix('_leftImg8bit')}_gtFine_polygons.json": own
            for name, own in rows.groupby("name")
        }
        return pd.DataFrame(
            {"name": list(files), "json": [json.dumps(_cityscapes(own)) for own in files.values()]}
        )
    return rows


def _boxes(table: pd.DataFrame) -> Iterator[Box]:
    content, image = None, None
    for number, row in enumerate(table.to_dict("records"), 1):
        if image is None or not isinstance(row["picture"], str | bytes) or row["picture"] != content:
            image = opened(content := row["picture"])
        left, top, right, bottom = sides = pd.to_numeric(
            [row[side] for side in BOX], errors="coerce"
        ).tolist()
        if not (-1 <= left < right <= image.width + 1 and -1 <= top < bottom <= image.height + 1):
            raise DataError(
                f"Row {number}: the box must lie in its image, in pixels, from top left to bottom right."
            )
        fixed = np.array(row["vertices"] if np.ndim(row.get("vertices")) else [], float).ravel()
        if len(fixed) % 2 or not np.isfinite(fixed).all() or len(fixed) > 2 * MAX_VERTICES:
            raise DataError(
                f"Row {number}: vertices are x, y, x, y, ..., and at most {MAX_VERTICES} of them."
            )
        name, label = str(row.get("name", number)), str(row.get("label", "object"))
        yield Box(name, label, image.size, sides, torch.tensor(crop(image, sides)), fixed)


def _coco(rows: pd.DataFrame) -> dict[str, Any]:
    images, labels = rows.drop_duplicates("name"), sorted(set(rows["label"]))
    numbers, annotations = {name: number for number, name in enumerate(images["name"], 1)}, []
    for number, row in enumerate(rows.itertuples(), 1):
        x, y = row.polygon.reshape(-1, 2).T
        shape = {
            "bbox": [x.min(), y.min(), np.ptp(x), np.ptp(y)],
            "area": abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2,
        }
        ids = {"id": number, "image_id": numbers[row.name], "category_id": labels.index(row.label) + 1}
        annotations.append(ids | shape | {"segmentation": [row.polygon.tolist()], "iscrowd": 0})
    return {
        "images": [
            {"id": numbers[i.name], "file_name": i.name, "width": i.width, "height": i.height}
            for i in images.itertuples()
        ],
        "categories": [{"id": number, "name": label} for number, label in enumerate(labels, 1)],
        "annotations": annotations,
    }


def _cityscapes(rows: pd.DataFrame) -> dict[str, Any]:
    objects = [
        {"label": row.label, "polygon": row.polygon.reshape(-1, 2).astype(int).tolist()}
        for row in rows.itertuples()
    ]
    return {
        "imgWidth": int(rows["width"].iloc[0]),
        "imgHeight": int(rows["height"].iloc[0]),
        "objects": objects,
    }

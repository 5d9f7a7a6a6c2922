"""Between polygons, masks and crops. A pixel's centre is at its index plus a half."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray
from PIL import Image

CROP = 224  # pixels
PADDING = 0.12  # of the box, on each side
Points = NDArray[np.float64]


def filled(polygon: Points, width: int, height: int) -> NDArray[np.bool_]:
    """The pixels whose centres lie inside, by the even-odd rule."""
    (x0, y0), (x1, y1), y = polygon.T, np.roll(polygon, -1, axis=0).T, np.arange(height)[:, None] + 0.5
    row, edge = np.nonzero((y0 <= y) != (y1 <= y))
    x = x0[edge] + (row + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    crossings = np.zeros((height, width + 1), np.uint8)
    np.add.at(crossings, (row, np.ceil(x - 0.5).clip(0, width).astype(int)), 1)
    return np.asarray(crossings.cumsum(axis=1, dtype=np.uint8)[:, :-1] % 2 == 1)


def largest_outline(mask: NDArray[np.bool_]) -> Points:
    """Clockwise on the screen."""
    lines = [
        np.asarray(line) - 0.5 for line in contour_generator(z=np.pad(mask, 1).astype(np.float32)).lines(0.5)
    ]
    areas = np.array([(line[:-1, 0] * line[1:, 1] - line[1:, 0] * line[:-1, 1]).sum() for line in lines])
    largest = int(np.abs(areas).argmax())
    return np.asarray(lines[largest][:: 1 if areas[largest] > 0 else -1])


def to_crop(points: Points, box: Sequence[float]) -> Points:
    """From an image's pixels to 0..1 across the box's crop."""
    return np.asarray(((points - box[:2]) / np.subtract(box[2:], box[:2]) + PADDING) / (1 + 2 * PADDING))


def from_crop(points: Points, box: Sequence[float]) -> Points:
    return np.asarray((points * (1 + 2 * PADDING) - PADDING) * np.subtract(box[2:], box[:2]) + box[:2])


def crop(image: Image.Image, box: Sequence[float]) -> NDArray[np.uint8]:
    """[CROP, CROP, RGB]. Beyond the image it is black."""
    region = from_crop(np.array([[0.0, 0], [1, 1]]), box)
    whole = np.array([np.floor(region[0]), np.ceil(region[1])])
    part = image.crop(tuple(whole.ravel())).convert("RGB")
    return np.asarray(
        part.resize((CROP, CROP), Image.Resampling.BILINEAR, tuple((region - whole[0]).ravel()))
    )

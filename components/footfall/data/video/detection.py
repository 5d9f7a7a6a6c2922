"""People in a fixed camera's footage, without a trained network.

The background is one median over the whole video. A running one would absorb the people who stop; this one keeps
them unless they stand on one spot for half of the video. Boxes of a person's size at that depth are then fitted to
the foreground one after another, which also tells apart people who walk together.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage, stats

from footfall.config.source import SourceFile
from footfall.data.video import decoding
from footfall.system.errors import DataError

WIDTH = 384  # pixels that frames are reduced to
RATE = 10  # frames a second are enough
SAMPLES = 48  # to twice as many frames make the background
CONTRAST = 28  # of 255
SLIMNESS = 0.38  # a person's width over their height
LEAST_FILL = 0.22
ROUNDS = 3


class Detections(NamedTuple):
    frame: int
    boxes: np.ndarray  # [people, 4]: left, top, right and bottom, in the video's pixels
    confidence: np.ndarray


def foreground(picture: np.ndarray, background: np.ndarray) -> np.ndarray:
    light = np.median((picture[::8, ::8] + 1.0) / (background[::8, ::8] + 1))
    red, green, blue = np.moveaxis(np.abs(picture * np.float32(1 / light) - background), 2, 0)
    return np.asarray(
        ndimage.binary_opening(np.maximum(np.maximum(red, green), blue) > CONTRAST, np.ones((2, 2)))
    )


def heights(masks: list[np.ndarray], name: str) -> np.ndarray:
    """A person's height for each row that their feet may be on, from the blobs that have one person's shape."""
    blobs = [
        (rows.stop, rows.stop - rows.start)
        for mask in masks
        for rows, columns in ndimage.find_objects(
            ndimage.label(ndimage.binary_closing(mask, np.ones((5, 1))))[0]
        )
        if rows.stop - rows.start >= 12
        and 0.2 < (columns.stop - columns.start) / (rows.stop - rows.start) < 0.6
    ]
    if len(blobs) < 10:
        raise DataError(
            f"{name} shows too few upright, moving people. Detect them yourself, and use --format mot."
        )
    feet, tall = np.array(blobs[:: len(blobs) // 1000 + 1]).T
    slope = max(0, stats.theilslopes(tall, feet)[0]) if np.ptp(feet) else 0
    return np.asarray(np.maximum(8, slope * np.arange(len(masks[0]) + 1) + np.median(tall - slope * feet)))


def fit_boxes(mask: np.ndarray, height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Boxes that are full of foreground, with little of it just above and below. Each takes its pixels away."""
    mask, fitted, scores = mask.copy(), [], []
    bottom, centre = np.nonzero(ndimage.maximum_filter(mask, 5))
    tall = height[bottom]
    left, right, top = centre - SLIMNESS * tall / 2, centre + SLIMNESS * tall / 2, bottom - tall
    boxes = np.stack([left, top, right, bottom], axis=1)

    def fill(total: np.ndarray, box: np.ndarray, shift: tuple[float, ...]) -> np.ndarray:
        size = np.tile(box[:, 2:] - box[:, :2], 2)
        edges = (box + size * shift).round().astype(int)
        x0, y0, x1, y1 = edges.clip(0, np.tile(mask.shape[::-1], 2)).T
        area = (edges[:, 2:] - edges[:, :2]).prod(axis=1).clip(1)
        return np.asarray((total[y1, x1] - total[y0, x1] - total[y1, x0] + total[y0, x0]) / area)

    for _ in range(ROUNDS):
        total = np.pad(mask.cumsum(0, dtype=np.int32).cumsum(1, dtype=np.int32), ((1, 0), (1, 0)))
        whole = fill(total, boxes, (0, 0, 0, 0))
        boxes, whole = boxes[whole > LEAST_FILL], whole[whole > LEAST_FILL]
        beyond = fill(total, boxes, (0, -0.15, 0, -1)) + fill(total, boxes, (0, 1, 0, 0.15))
        score = (whole + fill(total, boxes, (0.25, 0, -0.25, 0))) / 2 - 0.3 * beyond
        free = score > LEAST_FILL
        while free.any():
            best = int(np.argmax(np.where(free, score, -1)))
            fitted.append(boxes[best])
            scores.append(score[best])
            x0, y0, x1, y1 = boxes[best] + 0.1 * (boxes[best, 2] - boxes[best, 0]) * np.array([-1, -1, 1, 1])
            mask[max(0, round(y0)) : round(y1), max(0, round(x0)) : round(x1)] = False
            free &= (boxes[:, 0] > x1) | (boxes[:, 2] < x0) | (boxes[:, 1] > y1) | (boxes[:, 3] < y0)
    return np.reshape(fitted, (-1, 4)), np.minimum(1, 0.35 + np.array(scores))


def detect(file: SourceFile, fps: float) -> Iterator[Detections]:
    _, full_width, full_height = decoding.describe(file)
    scale, every = max(1, full_width / WIDTH), max(1, int(fps / RATE))
    size = round(full_width / scale), round(full_height / scale)
    samples: list[np.ndarray] = []
    stride = 1
    # Headers lie about the length, so the samples are thinned as they come.
    for count, (_, picture) in enumerate(decoding.frames(file, *size, every)):
        if count % stride == 0:
            samples.append(picture)
        if len(samples) == 2 * SAMPLES:
            samples, stride = samples[::2], 2 * stride
    if not samples:
        raise DataError(f"{file.name} has no frames.")
    background = np.median(samples, axis=0).astype(np.float32)
    height = heights([foreground(picture, background) for picture in samples], file.name)
    for number, picture in decoding.frames(file, *size, every):
        boxes, confidence = fit_boxes(foreground(picture, background), height)
        yield Detections(number, boxes * scale, confidence)

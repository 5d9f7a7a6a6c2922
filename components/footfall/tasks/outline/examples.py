"""Objects as examples."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from footfall.data.kinds.outlines.geometry import Points, filled, from_crop
from footfall.data.pictures import Pictures
from footfall.data.polylines import resample_polygon
from footfall.tasks.base import Tensors

GRID, MAX_VERTICES, POINTS = 28, 40, 128
BATCH_SIZE = 32  # objects


def cells_of(points: Tensor) -> Tensor:
    """[..., 2], from 0 to 1, to vertices."""
    x, y = (points * GRID).long().clamp(0, GRID - 1).unbind(-1)
    return y * GRID + x


def points_of(vertices: Tensor) -> Points:
    cells = vertices[vertices >= 0].numpy()
    return np.asarray((np.stack([cells % GRID, cells // GRID], axis=1) + 0.5) / GRID)


class Objects:
    def __init__(self, store: Pictures, table: pd.DataFrame) -> None:
        self.store, self.table = store, table

    def __len__(self) -> int:
        return len(self.table)

    def outline(self, index: int) -> Points:
        return resample_polygon(self.table["outline"][index].astype(np.float64).reshape(-1, 2), POINTS)

    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        crops = np.array([self.store.picture(first) for first in self.table["first"].to_numpy()[indices]])
        outlines = np.array([self.outline(index) for index in indices])
        masks = np.array([filled(outline * GRID, GRID, GRID) for outline in outlines])
        return {"crop": torch.from_numpy(crops)}, {
            "outline": torch.tensor(outlines).float(),
            "mask": torch.tensor(masks),
        }

    def iou(self, index: int, points: Points) -> float:
        """Against the object's whole mask, at the image's own size."""
        mask = self.store.picture(self.table["first"][index] + 1) > 0
        margin = np.ceil(np.multiply(mask.shape, 0.13)).astype(int)
        box = (*margin[::-1], *(margin + mask.shape)[::-1])
        mask = np.pad(mask, np.stack([margin, margin], axis=1))
        predicted = filled(from_crop(points, box), mask.shape[1], mask.shape[0])
        return float((predicted & mask).sum() / (predicted | mask).sum())


def polygons(outputs: Tensors) -> list[Points]:
    """A model's are on the grid. The baseline's ellipse is not."""
    return (
        list(outputs["points"].numpy())
        if "points" in outputs
        else [points_of(row) for row in outputs["vertices"]]
    )

"""The canonical form of outlines."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.kinds._pictured import ImageData


@dataclass(frozen=True, eq=False)
class Outlines(ImageData):
    """A row an object; its group is its image. Its pictures are a padded crop, and its mask at full size.

    left, top, right and bottom are its tight box, in whole pixels. The mask covers just that box.
    `outline` is x, y, x, y, ... round the mask's largest part, from 0 to 1 across the crop.
    """

    kind = "outlines"
    measures = ("size", "fill", "brightness")

    images: Sequence[Path] = ()  # each row's; not stored

    @property
    def picture_counts(self) -> NDArray[np.int64]:
        return np.full(len(self.table), 2)

    def question(self) -> pd.DataFrame:
        contents = {path: path.read_bytes() for path in set(self.images)}
        boxes = self.table[["name", "label", "left", "top", "right", "bottom"]]
        return boxes.assign(picture=[contents[path] for path in self.images])


KIND = Outlines

"""The canonical form of clips."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.counting import spread
from footfall.data.kinds._pictured import ImageData


@dataclass(frozen=True, eq=False)
class Clips(ImageData):
    """A row a clip, with its number of `frames` and the `stride` between its scored windows.

    `about` has the frames' width, height and channels.
    """

    kind = "clips"
    measures = ("frames", "brightness", "motion")

    step: float | None = None  # seconds between the frames that were kept; not stored

    @property
    def picture_counts(self) -> NDArray[np.int64]:
        return np.asarray(self.table["frames"])

    def _segments(self) -> pd.DataFrame:
        frames = self.table.groupby("name", sort=False)["frames"].sum().to_numpy()
        return super()._segments().assign(end=frames * (self.step or 0.0))

    def implied_options(self) -> dict[str, Any]:
        return {"step": self.step}

    def question(self) -> pd.DataFrame:
        clip, frame = spread(self.table["frames"].to_numpy())
        pictures = map(self.store.content, self.table["first"].to_numpy()[clip] + frame)
        return pd.DataFrame({"clip": self.table["name"].to_numpy()[clip], "picture": list(pictures)})


KIND = Clips

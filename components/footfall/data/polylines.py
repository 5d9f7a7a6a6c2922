"""Lines through points."""

import numpy as np
from numpy.typing import NDArray


def resample_path(line: NDArray[np.float64], count: int, share: float = 1.0) -> NDArray[np.float64]:
    """[count, 2], equally far apart along the first `share` of a line [points, 2]."""
    points = line[:, 0] + 1j * line[:, 1]
    length = np.concatenate([[0], np.abs(points[1:] - points[:-1]).cumsum()])
    resampled = np.interp(np.arange(count) * (share * length[-1] / (count - 1)), length, points)
    return np.asarray(resampled).view(np.float64).reshape(-1, 2)


def resample_polygon(polygon: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """[count, 2], equally far apart round a polygon, from its first corner."""
    return resample_path(np.concatenate([polygon, polygon[:1]]), count + 1)[:-1]

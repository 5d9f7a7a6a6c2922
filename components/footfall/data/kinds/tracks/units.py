"""Between a source's own coordinates and metres."""

import numpy as np
from numpy.typing import NDArray

from footfall.config.source import Source
from footfall.system.errors import UsageError

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}


def metres_from(source: Source, default_unit: str = "m") -> NDArray[np.float64]:
    """The 3x3 matrix that takes (x, y, 1) in the source's unit to metres."""
    unit = source.unit or ("px" if source.homography else default_unit)
    if unit not in (*METRES, "px"):
        raise UsageError(f"Positions take --unit {', '.join(METRES)} or px, not {unit}.")
    if unit != "px":
        if source.homography:
            raise UsageError(f"A homography maps pixels, but the unit is {unit}. Leave one of them out.")
        return np.diag([METRES[unit], METRES[unit], 1.0])
    if not source.homography:
        raise UsageError(
            "These positions are pixels. Give --scale, or --homography FILE with the matrix from (x, y, 1) to metres."
        )
    return np.reshape(source.homography, (3, 3))


def project(xy: NDArray[np.float64], matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    if np.array_equal(matrix, np.eye(3)):
        return xy
    with np.errstate(all="ignore"):  # The contract reports values that are not finite.
        if np.array_equal(matrix, np.diag([matrix[0, 0], matrix[0, 0], 1])):
            return np.asarray(xy * matrix[0, 0])
        mapped = matrix[:, :2] @ xy.T + matrix[:, 2:]
        return np.asarray(mapped[:2] / mapped[2]).T

"""The place: a grid of where people can walk, and its exits. What the scene does not give is derived from walks."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from matplotlib.path import Path as Outline
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import cKDTree

from footfall.data.kinds.tracks.bitmaps import packed, unpacked
from footfall.data.kinds.tracks.units import project
from footfall.data.polylines import resample_polygon
from footfall.system.records import Record

CELLS, FINEST = 128, 0.4  # cells along the longer side, of at least this many metres
MAX_EXITS, EXIT_RADIUS = 12, 1.5  # for derived exits; metres
BODY = 0.3  # metres round each member of a standing group
Points = NDArray[np.float64]


class Floor(Record):
    corner: tuple[float, float]  # metres: the centre of cell (0, 0). Rows go along y, and columns along x.
    cell: float
    shape: tuple[int, int]
    bits: str
    # Exits are polygons in the frame that they were drawn in, such as a camera's pixels.
    exits: dict[str, list[tuple[float, float]]]
    to_metres: list[list[float]]
    reach: float  # A walk that ends this near an exit, in that frame, has taken it.

    @classmethod
    def of(cls, scene: dict[str, Any], points: Points, ends: Points) -> Self:
        """`points` and `ends` are the positions, and the first and last ones, of the training walks."""
        low, high = np.quantile(points, [0.0005, 0.9995], axis=0) + np.array([[-2], [2]])
        cell = max(FINEST, (high - low).max() / CELLS)
        shape = tuple(np.ceil((high - low) / cell).astype(int)[::-1] + 1)
        to_metres = np.array(scene.get("to_metres", np.eye(3)))
        if mask := scene.get("mask"):
            centres = low + cell * np.indices(shape).reshape(2, -1)[::-1].T
            column, row = project(centres, np.linalg.inv(to_metres)).T / mask["step"]
            walkable = ndimage.map_coordinates(
                unpacked(mask["bits"], mask["shape"]), [row, column], order=0
            ).reshape(shape)
        else:
            edges = [low[axis] + cell * (np.arange(shape[1 - axis] + 1) - 0.5) for axis in (1, 0)]
            visits = np.histogram2d(points[:, 1], points[:, 0], edges)[0]
            smooth = ndimage.gaussian_filter(visits, 1)
            walkable = smooth > 0.03 * np.median(visits[visits > 0])
        if "exits" in scene:
            exits = {"exits": scene["exits"], "to_metres": to_metres.tolist(), "reach": scene["reach"]}
        else:
            exits = {"exits": _busiest(ends), "to_metres": np.eye(3).tolist(), "reach": EXIT_RADIUS}
        return cls(corner=low.tolist(), cell=cell, shape=shape, bits=packed(walkable), **exits)

    @cached_property
    def walkable(self) -> NDArray[np.bool_]:
        return unpacked(self.bits, self.shape)

    def outlines(self, count: int = 64) -> Points:
        """[exits, count, 2], metres from the corner."""
        around = np.array([resample_polygon(np.array(polygon), count) for polygon in self.exits.values()])
        return project(around.reshape(-1, 2), np.array(self.to_metres)).reshape(around.shape) - self.corner

    def exit_at(self, ends: Points) -> NDArray[np.int64]:
        """The index of the nearest exit within reach of each point (metres), or -1."""
        at = project(ends, np.linalg.inv(np.array(self.to_metres, float)))
        distance = np.array(
            [
                np.where(
                    Outline(polygon).contains_points(at),
                    0,
                    cKDTree(resample_polygon(np.array(polygon), 1024)).query(at)[0],
                )
                for polygon in self.exits.values()
            ]
        )
        return np.where(distance.min(axis=0) <= self.reach, distance.argmin(axis=0), -1)


def _busiest(ends: Points) -> dict[str, list[list[float]]]:
    """Discs round the places where the most walks begin or end."""
    ends = ends[:: len(ends) // 5000 + 1]
    least, exits = 0.02 * len(ends), dict[str, list[list[float]]]()
    circle = EXIT_RADIUS * np.stack([np.cos(turn := np.arange(16) * np.pi / 8), np.sin(turn)], axis=1)
    while len(ends) and len(exits) < MAX_EXITS:
        near = cKDTree(ends).query_ball_point(ends, EXIT_RADIUS, return_length=True)
        if exits and near.max() < least:
            break
        centre = ends[np.hypot(*(ends - ends[near.argmax()]).T) <= EXIT_RADIUS].mean(axis=0)
        exits[str(len(exits) + 1)] = (centre + circle).round(3).tolist()
        ends = ends[np.hypot(*(ends - centre).T) > 2.5 * EXIT_RADIUS]
    return exits

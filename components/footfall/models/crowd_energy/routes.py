"""What follows from one map: routes, costs, personalities and the paper's rule for destinations.

The map is a speed, so exp(P E) is the slowness of M^P. Positions are in cells.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch

from footfall.data.polylines import resample_path
from footfall.models.crowd_energy.fast_marching import cost, march, nearest_cell, route, trace
from footfall.tasks.route.examples import POINTS

# Against the usual cell. Obstacles are this slow, so that a route exists even from within one.
SLOWEST = 30.0
PERSONALITIES = (1, 0.5, 2, 0.25, 4, 0)  # The map itself comes first, and the earlier wins a tie.


class Terrain(NamedTuple):
    energy: np.ndarray  # [rows, columns], zero in the usual cell
    walkable: np.ndarray

    def slowness(self, personality: float = 1) -> np.ndarray:
        limit = np.log(SLOWEST)
        logarithm = np.where(self.walkable, (personality * self.energy).clip(-limit, limit), limit)
        return np.asarray(np.exp(logarithm), np.float32)

    def route(self, start: np.ndarray, goal: np.ndarray, personality: float = 1) -> np.ndarray:
        return route(self.slowness(personality), start, goal, POINTS)

    def errors(self, walked: np.ndarray, personalities: Iterable[float]) -> np.ndarray:
        """D, the mean distance between the walk and its route, under each personality."""
        return np.array([apart(self.route(walked[0], walked[-1], p), walked) for p in personalities])

    def judge(self, walked: np.ndarray) -> tuple[float, float, float, float]:
        """The over-cost eta; the personality P; the least over-cost under any P; and the length of the route."""
        maps = [self.slowness(personality) for personality in PERSONALITIES]
        ways = np.array([route(slowness, walked[0], walked[-1], POINTS) for slowness in maps])
        own, best = np.array([(cost(m, walked), cost(m, way)) for m, way in zip(maps, ways, strict=True)]).T
        over = (own - best) / best.clip(1)
        personality = PERSONALITIES[apart(ways, walked).round(2).argmin()]
        return over[0], personality, over.min(), np.hypot(*np.diff(ways[0], axis=0).T).sum()

    def mismatch(self, part: np.ndarray, outlines: np.ndarray) -> np.ndarray:
        """L(i): how far a walk's first half is from that of the nearest route to each exit. One march serves all."""
        slowness = self.slowness()
        times = march(slowness, [nearest_cell(slowness, part[0])])
        halves = np.array(
            [[resample_path(trace(times, part[0], end), POINTS, 0.5) for end in ends] for ends in outlines]
        )
        return np.asarray(apart(halves, resample_path(part, POINTS)).min(axis=1))


def apart(a: np.ndarray, b: np.ndarray) -> Any:
    return np.linalg.norm(a - b, axis=-1).mean(axis=-1)


def each(work: Callable[..., Any], *arguments: Iterable[Any]) -> torch.Tensor:
    """On as many cores as torch has. Marching releases the interpreter's lock."""
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return torch.tensor(np.array(list(pool.map(work, *arguments))), dtype=torch.float32)

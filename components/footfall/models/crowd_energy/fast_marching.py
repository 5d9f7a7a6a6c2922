"""Sethian's fast marching, first order, with a queue of buckets in place of a heap.

Cells whose times differ by less than a bucket may be settled out of order. That error is of second order in the
bucket's width, and each cell then costs a constant. Points are (x, y) in cells; maps are [rows, columns].
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from footfall.data.polylines import resample_path

BUCKETS_A_CELL = 16  # in the time that the fastest cell takes to cross
MAX_BUCKETS = 2**16
STRIDE = 0.5  # cells, when tracing
Grid = NDArray[np.float32]


def march(slowness: Grid, sources: Sequence[tuple[int, int]], goal: tuple[int, int] = (-1, -1)) -> Grid:
    """The time from the nearest of `sources` to each cell. Given a `goal`, it stops on getting there."""
    (rows, columns), least, most = slowness.shape, slowness.min(), slowness.max()
    # A cell's settled time and its best so far lie side by side. The border's best can never be improved on.
    times = np.full((rows + 2, columns + 2, 2), np.inf, np.float32)
    times[0, :, 1] = times[-1, :, 1] = times[:, 0, 1] = times[:, -1, 1] = -1
    rate = np.float32(min(BUCKETS_A_CELL / least, (MAX_BUCKETS - 2) / most))
    heads = np.full(1 << math.ceil(math.log2(most * rate + 2)), -1, np.int32)
    # An entry is a cell, its place in the map, and the next entry.
    queue = np.empty((4 * rows * columns + len(sources), 3), np.int32)
    for entry, (x, y) in enumerate(sources):
        times[y + 1, x + 1, 1] = 0
        queue[entry] = (y + 1) * (columns + 2) + x + 1, y * columns + x, entry - 1
    heads[0] = len(sources) - 1
    _settle(
        slowness.ravel(),
        columns,
        times.reshape(-1, 2),
        heads,
        queue,
        rate,
        (goal[1] + 1) * (columns + 2) + goal[0] + 1,
    )
    return times[1:-1, 1:-1, 0]


@njit(cache=True, nogil=True, fastmath={"contract", "arcp", "nsz"}, error_model="numpy")
def _settle(
    flat: Grid,
    columns: int,
    times: Grid,
    heads: NDArray[np.int32],
    queue: NDArray[np.int32],
    rate: np.float32,
    target: int,
) -> None:
    width, ring, never = columns + 2, len(heads) - 1, np.float32(np.inf)
    used, free, waiting, bucket = heads[0] + 1, -1, heads[0] + 1, 0
    while waiting:
        entry = heads[bucket & ring]
        if entry < 0:
            bucket += 1
            continue
        cell, place = np.uint32(queue[entry, 0]), queue[entry, 1]
        heads[bucket & ring], queue[entry, 2], free, waiting = queue[entry, 2], free, entry, waiting - 1
        if times[cell, 0] < never:
            continue
        times[cell, 0], times[cell, 1] = times[cell, 1], -1
        if cell == target:
            break
        for move, shift in ((1, 1), (-1, -1), (width, columns), (-width, -columns)):
            near = np.uint32(cell + move)
            if times[near, 1] < 0:
                continue
            a = min(times[np.uint32(near - 1), 0], times[np.uint32(near + 1), 0])
            b = min(times[np.uint32(near - width), 0], times[np.uint32(near + width), 0])
            own = flat[np.uint32(place + shift)]
            gap = min(abs(a - b), own)
            time = min(a, b) + np.float32(0.5) * (gap + np.sqrt(np.float32(2) * own * own - gap * gap))
            if time < times[near, 1]:
                times[near, 1] = time
                if free < 0:
                    entry, used = used, used + 1
                else:
                    entry, free = free, queue[free, 2]
                slot = max(int(time * rate), bucket) & ring
                queue[entry, 0], queue[entry, 1], queue[entry, 2] = near, place + shift, heads[slot]
                heads[slot], waiting = entry, waiting + 1


@njit(cache=True, nogil=True)
def sample(grid: Grid, x: float, y: float, cap: float) -> float:
    """Bilinear, of values no larger than `cap`."""
    x, y = min(max(x, 0.0), grid.shape[1] - 1.001), min(max(y, 0.0), grid.shape[0] - 1.001)
    i, j = int(y), int(x)
    lower = min(grid[i, j], cap) * (j + 1 - x) + min(grid[i, j + 1], cap) * (x - j)
    upper = min(grid[i + 1, j], cap) * (j + 1 - x) + min(grid[i + 1, j + 1], cap) * (x - j)
    return float(lower * (i + 1 - y) + upper * (y - i))


@njit(cache=True, nogil=True)
def descend(times: Grid, j: int, i: int, path: NDArray[np.float64]) -> int:
    """Fill `path` with the way down from cell (j, i) until near a source. Returns the number of its points."""
    rows, columns = times.shape
    x, y, stays = float(j), float(i), 0
    for count in range(len(path)):
        lowest, below_i, below_j = times[i, j], i, j
        for k, m in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
            if 0 <= k < rows and 0 <= m < columns and times[k, m] < lowest:
                lowest, below_i, below_j = times[k, m], k, m
        if lowest == 0 or lowest == times[i, j]:
            return count
        # Walls and unreached cells are capped a few steps up, or their slope would drown the way ahead.
        cap = times[i, j] + 4.0 * (times[i, j] - lowest)
        dx = sample(times, x + 0.5, y, cap) - sample(times, x - 0.5, y, cap)
        dy = sample(times, x, y + 0.5, cap) - sample(times, x, y - 0.5, cap)
        scale = STRIDE / (math.hypot(dx, dy) + 1e-20)
        x, y = min(max(x - scale * dx, 0.0), columns - 1.0), min(max(y - scale * dy, 0.0), rows - 1.0)
        k, m = int(y + 0.5), int(x + 0.5)
        if times[k, m] < times[i, j]:
            i, j, stays = k, m, 0
        elif k == i and m == j and stays < 3:
            stays += 1
        else:  # The slope leads nowhere lower, as on a ridge: take the lowest neighbour.
            i, j, x, y, stays = below_i, below_j, float(below_j), float(below_i), 0
        path[count, 0], path[count, 1] = x, y
    return len(path)


def nearest_cell(grid: Grid, point: NDArray[np.float64]) -> tuple[int, int]:
    return min(max(round(point[0]), 0), grid.shape[1] - 1), min(max(round(point[1]), 0), grid.shape[0] - 1)


def trace(times: Grid, start: NDArray[np.float64], goal: NDArray[np.float64]) -> NDArray[np.float64]:
    """The line from `start`, which `times` was marched from, to `goal`."""
    path = np.empty((20 * sum(times.shape), 2))
    count = 1 + descend(times, *nearest_cell(times, goal), path[1:-1])
    path[0], path[count] = goal, start
    return path[count::-1]


def route(
    slowness: Grid, start: NDArray[np.float64], goal: NDArray[np.float64], points: int
) -> NDArray[np.float64]:
    """The quickest way between two points. The march sets out from the one nearer the edge, where it covers less."""
    middle = np.array(slowness.shape[::-1]) / 2
    backwards = math.dist(goal, middle) > math.dist(start, middle)
    first, last = (goal, start) if backwards else (start, goal)
    path = trace(march(slowness, [nearest_cell(slowness, first)], nearest_cell(slowness, last)), first, last)
    return resample_path(path[::-1] if backwards else path, points)


@njit(cache=True, nogil=True)
def cost(slowness: Grid, path: NDArray[np.float64]) -> float:
    """The time that a path [points, 2] takes."""
    total = 0.0
    for point in range(1, len(path)):
        x0, y0, x1, y1 = path[point - 1, 0], path[point - 1, 1], path[point, 0], path[point, 1]
        length = math.hypot(x1 - x0, y1 - y0)
        steps = 1 + int(min(length, 1e4) / STRIDE)
        for step in range(steps):
            along = (step + 0.5) / steps
            total += sample(slowness, x0 + along * (x1 - x0), y0 + along * (y1 - y0), 1e30) * length / steps
    return total

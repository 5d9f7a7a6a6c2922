"""Sethian's fast marching, first order, with a queue of buckets in place of a heap.

Cells whose times differ by less than a bucket may be settled out of order. That error is of second order in the
bucket's width, and each cell then costs a constant. Points are (x, y) in cells; maps are [rows, columns].
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

BUCKETS_A_CELL = 16  # in the time that the fastest cell takes to cross
MOST_BUCKETS = 2**16
STRIDE = 0.5  # cells, when tracing
Grid = NDArray[np.float32]


@njit(cache=True, nogil=True, fastmath={"contract", "arcp", "nsz"}, error_model="numpy")
def march(slowness: Grid, sources: NDArray[np.int64], goal: tuple[int, int] = (-1, -1)) -> Grid:
    """The time from the nearest of `sources` [n, 2] to each cell. Given a `goal`, it stops on getting there."""
    rows, columns = slowness.shape
    width, never = columns + 2, np.float32(np.inf)
    # A cell's settled time and its best so far lie side by side. The border can never be improved on.
    times = np.full(((rows + 2) * width, 2), never, np.float32)
    for row in range(rows + 2):
        for column in range(0, width, 1 if row in (0, rows + 1) else width - 1):
            times[row * width + column, 1] = -1
    flat = slowness.ravel()
    bits = flat.view(np.int32)  # Positive floats order as their bits do, and those compare faster.
    least, most = np.array([bits.min(), bits.max()], np.int32).view(np.float32)
    rate = np.float32(min(BUCKETS_A_CELL / least, (MOST_BUCKETS - 2) / most))
    ring = (1 << int(np.ceil(np.log2(most * rate + 2)))) - 1
    heads = np.full(ring + 1, -1, np.int32)
    queue = np.empty(
        (4 * rows * columns + len(sources), 3), np.int32
    )  # a cell, its place in `flat`, and the next
    used, free, waiting, bucket = 0, -1, 0, 0
    for x, y in sources:
        times[(y + 1) * width + x + 1, 1] = 0
        queue[used, 0], queue[used, 1], queue[used, 2] = (y + 1) * width + x + 1, y * columns + x, heads[0]
        heads[0], used, waiting = used, used + 1, waiting + 1

    target = (goal[1] + 1) * width + goal[0] + 1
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
    return times.reshape(rows + 2, width, 2)[1:-1, 1:-1, 0]


@njit(cache=True, nogil=True)
def sample(grid: Grid, x: float, y: float, cap: float = 1e30) -> float:
    """Bilinear, of values no larger than `cap`."""
    x, y = min(max(x, 0.0), grid.shape[1] - 1.001), min(max(y, 0.0), grid.shape[0] - 1.001)
    i, j = int(y), int(x)
    lower = min(grid[i, j], cap) * (j + 1 - x) + min(grid[i, j + 1], cap) * (x - j)
    upper = min(grid[i + 1, j], cap) * (j + 1 - x) + min(grid[i + 1, j + 1], cap) * (x - j)
    return float(lower * (i + 1 - y) + upper * (y - i))


@njit(cache=True, nogil=True)
def nearest_cell(grid: Grid, point: NDArray[np.float64]) -> tuple[int, int]:
    return min(max(round(point[0]), 0), grid.shape[1] - 1), min(max(round(point[1]), 0), grid.shape[0] - 1)


@njit(cache=True, nogil=True)
def trace(
    times: Grid, start: NDArray[np.float64], goal: NDArray[np.float64], points: int, share: float = 1.0
) -> NDArray[np.float64]:
    """The first `share` of the route from `start`, which `times` was marched from, to `goal`: [points, 2], evenly."""
    rows, columns = times.shape
    path = [(goal[0], goal[1])]
    j, i = nearest_cell(times, goal)
    x, y, slow = float(j), float(i), 0
    for _ in range(rows * columns):
        if times[i, j] == 0 or np.hypot(x - start[0], y - start[1]) < 2:
            break
        # Walls and unreached cells are capped at the next step up, or their slope would drown the way ahead.
        lowest, below = times[i, j], (i, j)
        for k, m in ((i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)):
            if 0 <= k < rows and 0 <= m < columns and times[k, m] < lowest:
                lowest, below = times[k, m], (k, m)
        cap = times[i, j] + 4 * (times[i, j] - lowest)
        dx = sample(times, x + 0.5, y, cap) - sample(times, x - 0.5, y, cap)
        dy = sample(times, x, y + 0.5, cap) - sample(times, x, y - 0.5, cap)
        scale = STRIDE / max(np.hypot(dx, dy), 1e-20)
        x, y = x - scale * dx, y - scale * dy
        m, k = nearest_cell(times, np.array([x, y]))
        stays = (k, m) == (i, j)
        if times[k, m] < times[i, j] or (stays and slow < 3):
            i, j, slow = k, m, (slow + 1) * stays
        else:  # The slope leads nowhere lower, as on a ridge: take the lowest neighbour.
            (i, j), slow = below, 0
            x, y = float(j), float(i)
        path.append((x, y))
    path.append((start[0], start[1]))
    line = np.array(path[::-1])
    length = np.zeros(len(line))
    length[1:] = np.cumsum(np.hypot(line[1:, 0] - line[:-1, 0], line[1:, 1] - line[:-1, 1]))
    evenly = np.linspace(0, share * length[-1], points)
    return np.stack((np.interp(evenly, length, line[:, 0]), np.interp(evenly, length, line[:, 1])), axis=1)


@njit(cache=True, nogil=True)
def cost(slowness: Grid, path: NDArray[np.float64]) -> float:
    """The time that a path [points, 2] takes."""
    total = 0.0
    for (x0, y0), (x1, y1) in zip(path[:-1], path[1:]):  # noqa: B905, RUF007  (numba has neither)
        length = np.hypot(x1 - x0, y1 - y0)
        steps = 1 + int(min(length, 1e4) / STRIDE)
        for step in range(steps):
            along = (step + 0.5) / steps
            total += sample(slowness, x0 + along * (x1 - x0), y0 + along * (y1 - y0)) * length / steps
    return total

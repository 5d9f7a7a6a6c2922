"""People crossing a square round a fountain, by the social forces of Helbing and Molnar (1995)."""

from pathlib import Path

import numpy as np

from footfall.config.source import Source

RADIUS = 9.0  # metres, of the square; its gates lie on this circle
GATES = 5
TICK, TICKS_A_ROW = 0.1, 4  # seconds
RELAXATION = 0.7  # seconds
JITTER = 0.015  # metres, of the imagined tracker


def simulate(seconds: float, seed: int, arrivals: float = 0.5, groups: int = 0) -> np.ndarray:
    """Rows of frame (25 a second), id, x and y. `arrivals` counts people a second.

    `groups` of three stand about for a minute each.
    """
    random = np.random.default_rng(seed)
    people = random.poisson(arrivals * seconds)
    start = np.sort(random.uniform(0, seconds, people))
    entrance = random.integers(GATES, size=people)
    gate = np.stack([entrance, entrance + random.integers(2, GATES - 1, size=people)])
    position, goal = RADIUS * np.exp(1j * (2 * np.pi * gate / GATES + random.normal(0, 0.15, gate.shape)))
    pace = random.normal(1.2, 0.2, people).clip(0.6)
    velocity = pace * -position / RADIUS  # They come in straight, and then turn to their goal.
    until = np.full(people, np.inf)
    if groups:
        spots = (random.uniform(3, 6, groups) * np.exp(2j * np.pi * random.random(groups)))[:, None]
        spots = (spots + 0.5 * np.exp(2j * np.pi * np.arange(3) / 3)).ravel()
        came = np.linspace(0, seconds, groups).repeat(3)
        still = np.zeros(len(spots))
        position = np.append(position, spots)
        goal = np.append(goal, still)
        velocity = np.append(velocity, still)
        start, until, pace = np.append(start, came), np.append(until, came + 60), np.append(pace, still)
    rows = []
    for tick in range(round(seconds / TICK)):
        who = np.flatnonzero((start <= tick * TICK) & (tick * TICK < until) & (abs(goal - position) > 0.5))
        here, ahead = position[who], np.exp(1j * np.angle(goal[who] - position[who]))
        away = here[:, None] - here
        gap = abs(away) + np.eye(len(who))
        in_front = 0.65 - 0.35 * (away / gap * ahead[:, None].conj()).real
        others = (4 * np.exp((0.5 - gap) / 0.5) * in_front * away / gap).sum(1)
        fountain = 3 * np.exp(2 - abs(here)) * np.exp(1j * (np.angle(here) + 0.4))
        velocity[who] += TICK * ((pace[who] * ahead - velocity[who]) / RELAXATION + others + fountain)
        position[who] += TICK * velocity[who] * (pace[who] > 0)
        if tick % TICKS_A_ROW == 0:
            x, y = np.stack([here.real, here.imag]) + random.normal(0, JITTER, (2, len(who)))
            rows.append(np.stack([np.full(len(who), round(tick * TICK * 25)), who + 1, x, y], axis=1))
    return np.concatenate(rows)


def save(path: Path, rows: np.ndarray) -> None:
    np.savetxt(path, rows, fmt=("%d", "%d", "%.3f", "%.3f"), delimiter="\t")


def write(folder: Path, seed: int = 0) -> Source:
    folder.mkdir(parents=True, exist_ok=True)
    save(folder / "simulated-morning.txt", simulate(360, seed, arrivals=0.3))
    save(folder / "simulated-rush-hour.txt", simulate(360, seed + 1, arrivals=0.7))
    return Source(format="ethucy", paths=[str(folder)])

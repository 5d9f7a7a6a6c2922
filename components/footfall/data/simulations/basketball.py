"""Half-court plays: attackers run between spots, each defender stays between one and the basket, and the ball
is passed about."""

from pathlib import Path

import numpy as np

from footfall.config.source import Source

STEP, STEPS = 0.12, 60  # seconds
GAMES = 80
BASKET = 41.75  # feet from the centre


def play(random: np.random.Generator) -> np.ndarray:
    """[steps, 11] complex feet from the centre: the ball, five attackers and five defenders. Attack is to +x."""
    spots = BASKET - random.uniform(10, 23, (3, 5)) * np.exp(1j * random.uniform(-1.4, 1.4, (3, 5)))
    position = np.concatenate([[0], start := spots[0] - random.uniform(15, 45), start + 5])
    velocity, holder, steps = np.zeros(11, complex), 1, []
    position[0] = position[holder]
    for step in range(STEPS):
        holder = int(random.integers(1, 6)) if random.random() < 0.04 else holder
        goals = np.concatenate([spots[3 * step // STEPS], 0.75 * position[1:6] + 0.25 * BASKET])
        wanted = np.concatenate([[6 * (position[holder] - position[0])], goals - position[1:]])
        limit = np.array([40] + [11] * 10)  # feet a second
        wanted *= np.minimum(1, limit / (abs(wanted) + 1e-9))
        jostle = random.normal(0, 0.3, (11, 2)) @ [1, 1j]
        velocity += (wanted - velocity) * np.array([0.7] + [0.2] * 10) + jostle
        position = position + STEP * velocity
        steps.append(position)
    return np.array(steps)


def write(folder: Path, seed: int = 0) -> Source:
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    for game in range(GAMES):
        for quarter in (1, 3):
            xy = play(random) * (1 if quarter == 1 else -1) + (47 + 25j)
            lines = (
                f"{12 * step} {agent or -1} {at.real:.2f} {at.imag:.2f} {'PLAYER' if agent else 'BALL'}\n"
                for (step, agent), at in np.ndenumerate(xy)
            )
            (folder / f"SIM_SIM_{game:04d}_{quarter}.txt").write_text("".join(lines))
    return Source(format="nba-clips", paths=[str(folder)])

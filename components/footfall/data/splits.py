"""Which split a group belongs to. Each rule sees that group alone, so new data never moves old data."""

import hashlib

import numpy as np
from numpy.typing import NDArray

SPLITS = ("train", "validation", "test")
CYCLE = np.array(["train", "train", "train", "validation", "test"])
BLOCK_SECONDS = 24.0  # Two minutes of one recording hold a whole cycle.


def block_of(time: NDArray[np.float64]) -> NDArray[np.int64]:
    """The time block of each moment, counted from the clock's zero and not from the first row."""
    with np.errstate(invalid="ignore"):  # The contract reports times that are not finite.
        return np.floor(time / BLOCK_SECONDS + 1e-7).astype(np.int64)


def split_of_block(block: NDArray[np.int64]) -> NDArray[np.str_]:
    return CYCLE[block % len(CYCLE)]


def hash_bucket(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])


def split_of_name(name: str) -> str:
    """For a person, a game, a video or an image."""
    return str(CYCLE[hash_bucket(name) % len(CYCLE)])

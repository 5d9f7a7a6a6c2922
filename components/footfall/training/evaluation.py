"""Scoring with fixed random numbers, so that two models meet the same luck."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from footfall.tasks.base import Examples, Predict, Scores, Task

_generator = threading.RLock()  # A process has one, so its threads take turns.


@contextmanager
def seeded(device: torch.device, *key: int) -> Iterator[None]:
    """Draw torch's random numbers from `key`, and leave the caller's stream as it was."""
    seed = int(np.random.SeedSequence(key).generate_state(1)[0])
    with _generator, torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield


def evaluate(task: Task, examples: Examples, predict: Predict, *, brief: bool = False) -> Scores:
    with seeded(torch.device("cuda" if torch.cuda.is_initialized() else "cpu"), 0):
        return task.score(examples, predict, brief=brief)

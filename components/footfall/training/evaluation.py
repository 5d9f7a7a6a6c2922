"""Scoring with fixed random numbers, so that two models meet the same luck."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from footfall.system.errors import UsageError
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


def check_outputs(task: Task, examples: Examples, predict: Predict) -> None:
    """A wrong shape would fail only after training, or be broadcast into a wrong score."""
    inputs, _ = examples.batch(np.arange(1))
    if not (wanted := task.output_shapes(inputs)):
        return
    with seeded(torch.device("cpu"), 0):
        outputs = predict(inputs)
    for name, shape in wanted.items():
        actual = list(outputs[name].shape) if name in outputs else []
        fits = all(isinstance(size, str) or size == own for size, own in zip(shape, actual, strict=False))
        if not fits or len(actual) != len(shape):
            sizes, given = ", ".join(map(str, shape)), actual or "none"
            raise UsageError(f"`predict` must return {name} of the shape [{sizes}] here, and gave {given}.")


def evaluate(task: Task, examples: Examples, predict: Predict, *, brief: bool = False) -> Scores:
    with seeded(torch.device("cuda" if torch.cuda.is_initialized() else "cpu"), 0):
        return task.score(examples, predict, brief=brief)

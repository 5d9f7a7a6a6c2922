"""Training on more data than fits in memory, or on recent data more than on old."""

from collections.abc import Callable
from typing import Protocol

from footfall.data.kinds import Data
from footfall.models.base import Config
from footfall.models.network import Network
from footfall.tasks.base import Examples, Task, examples_of


class Draws(Protocol):
    @property
    def sample(self) -> Data:
        """It sets up the task, validates, and holds the test examples."""

    @property
    def redraws(self) -> bool:
        """Whether each epoch trains on a draw of its own, and not on the sample."""

    def describe(self) -> str: ...

    def draw(self, seed: int, epoch: int) -> Data: ...


def redraw(network: Network[Config, Task], draws: Draws | None) -> Callable[[int], Examples] | None:
    """As `loop.fit` takes it."""
    if not draws or not draws.redraws:
        return None
    return lambda epoch: examples_of(network.task, draws.draw(network.config.seed, epoch), "train")

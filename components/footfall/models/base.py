"""A model's settings. This imports no torch, and so a quiet night need not."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from footfall.data.window import Window
from footfall.plugins import discovery
from footfall.system.durations import Duration
from footfall.system.errors import UsageError
from footfall.tasks.base import find_task


class Around(NamedTuple):
    """A sweep's range: from a setting's value over this factor, to its value times it."""

    factor: float


Settings = Mapping[str, Any]
Space = Mapping[str, Around | tuple[Any, ...]]  # A tuple lists choices.


class Config(Window):
    """A model's settings, starting with those of its window on the data and of the training loop."""

    plugin_kind: ClassVar[str] = "model"
    name: ClassVar[str]
    task: ClassVar[str]
    network: ClassVar[str]  # "module:Class", or "Class" in the same module
    presets: ClassVar[Mapping[str, Settings]] = {}
    space: ClassVar[Space] = {}  # what a sweep searches, beside the learning rate
    capturable: ClassVar[bool] = False  # whether its loss never waits for the device, given a padded batch
    simulation: ClassVar[str | None] = None  # what the demo and `footfall check` use, if not the task's,
    demo: ClassVar[Settings] = {}  # and with which settings

    epochs: PositiveInt = 30
    epoch_size: PositiveInt | None = None  # the most examples that an epoch draws
    batch_size: PositiveInt = 32
    optimizer: Literal["adamw", "rmsprop"] = "adamw"
    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["cosine", "constant"] = "cosine"
    weight_decay: NonNegativeFloat = 0.0
    clip: PositiveFloat = 1.0  # the largest norm of a gradient
    average: float = Field(0.0, ge=0, lt=1)  # decay of a moving average of the weights; 0 keeps none
    monitor: Literal["metric", "loss"] = "metric"  # what early stopping watches on validation
    # A later epoch is kept if it is within this of the best, and within a standard error of the best metric.
    tolerance: NonNegativeFloat = 0.0
    patience: PositiveInt = 10  # epochs
    budget: Duration | None = None
    seed: int = Field(0, ge=0, lt=2**63)
    warm_start: bool = False  # from the champion's weights, where they fit
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    accumulate: PositiveInt = 1  # pieces that a batch is cut into, to fit in memory
    processes: int = Field(1, ge=1, le=64)  # that share each batch, a GPU each
    capture: bool = False  # steps as CUDA graphs

    @model_validator(mode="after")
    def _can_capture(self) -> Self:
        if self.capture and not (self.capturable and self.processes == 1):
            raise ValueError(
                "capture needs processes=1" if self.capturable else f"{self.name} cannot be captured"
            )
        return self

    @classmethod
    def resolve(cls, settings: Mapping[str, Any]) -> Self:
        """The defaults, then the `preset` if one is named, then the other settings."""
        own = dict(settings)
        preset = str(own.pop("preset", "default"))
        presets = {"default": {}, **cls.presets}
        if preset not in presets:
            raise UsageError(f"{cls.name} has no preset {preset!r}. Choose from {', '.join(presets)}.")
        if bare := [key for key in ("last", "half_life") if isinstance(own.get(key), int | float)]:
            raise UsageError(f"Give {bare[0]} a unit, as in {bare[0]}={own[bare[0]]}d.")
        return cls.parse({**presets[preset], **own}, f"Settings of {cls.name}")

    @classmethod
    def network_module(cls) -> str:
        """`network` names a module beside the one that declares it, or else one on the path."""
        home = sys.modules[next(base for base in cls.__mro__ if "network" in vars(base)).__module__]
        if not (module := cls.network.rpartition(":")[0]):
            return home.__name__
        with suppress(ModuleNotFoundError):
            if home.__package__ and find_spec(sibling := f"{home.__package__}.{module}"):
                return sibling
        return discovery.importable_name(module)


def find_model(name: str) -> type[Config]:
    config: type[Config] = discovery.find("model", name)
    if missing := [key for key in ("task", "network") if not hasattr(config, key)]:
        raise UsageError(f"The config of {name} must name its {missing[0]}.")
    return config


def simulation_of(model: str) -> str:
    config = find_model(model)
    if not (simulation := config.simulation or find_task(config.task).simulation):
        raise UsageError(f"The task of {model} has no simulated data. Name a dataset with --dataset.")
    return simulation

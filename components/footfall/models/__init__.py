"""One folder a paper. Its `config` module holds a `Config` for each model, and must not import torch."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from footfall import plugins
from footfall.durations import Duration
from footfall.errors import UsageError
from footfall.records import BoundedRecord


class Around(NamedTuple):
    """A sweep's range: from a setting's value over this factor, to its value times it."""

    factor: float


Settings = Mapping[str, Any]
Space = Mapping[str, Around | tuple[Any, ...]]  # A tuple lists choices.


class Config(BoundedRecord):
    """A model's settings, starting with those of the training loop."""

    name: ClassVar[str]
    task: ClassVar[str]
    network: ClassVar[str]  # "module:Class", beside the config
    presets: ClassVar[Mapping[str, Settings]] = {}
    space: ClassVar[Space] = {}  # what a sweep searches, beside the learning rate
    capturable: ClassVar[bool] = False  # whether its loss never waits for the device, given a padded batch
    simulation: ClassVar[str]  # what the demo and the conformance tests train it on,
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
        return cls.parse({**presets[preset], **own}, f"Settings of {cls.name}")

    @classmethod
    def network_module(cls) -> str:
        return f"{cls.__module__.rpartition('.')[0]}.{cls.network.partition(':')[0]}"


@cache
def catalogue() -> dict[str, type[Config]]:
    found = {}
    for folder in plugins.names("models"):
        module = import_module(plugins.module_name("models", folder, "model folder") + ".config")
        for member in vars(module).values():
            if isinstance(member, type) and issubclass(member, Config) and "name" in vars(member):
                found[member.name] = member
    return dict(sorted(found.items()))


def find(name: str) -> type[Config]:
    if name not in catalogue():
        raise UsageError(f"There is no model {name!r}. Choose from {', '.join(catalogue())}.")
    return catalogue()[name]

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from footfall.models.base import Around, Config, Settings, Space


class GraphVRNNConfig(Config):
    name = "graph-vrnn"
    task = "forecast"
    network = "network:GraphVRNN"
    capturable = True
    space: ClassVar[Space] = {
        "hidden": Around(2),
        "edge": Around(2),
        "planner": Around(2),
        "latent": Around(2),
    }
    simulation = "basketball"
    demo: ClassVar[Settings] = {
        "epochs": 2,
        "epoch_size": 400,
        "batch_size": 8,
        "hidden": 32,
        "edge": 16,
        "planner": 48,
    }
    presets: ClassVar[Mapping[str, Settings]] = {
        "paper": {"planner": 0, "hidden": 128, "edge": 128, "neighbourhoods": 1}
    }

    graph: Literal["full", "diagonal"] = "full"
    latent: NonNegativeInt = 4  # dimensions of z; 0 turns the latent variables off
    hidden: PositiveInt = 48
    edge: PositiveInt = 24  # features of a message
    # Messages are summed over everyone, over those nearby, and over the ball.
    neighbourhoods: int = Field(3, ge=1, le=3)
    planner: NonNegativeInt = 128  # width of the network whose plan guides the samples; 0 leaves it out
    temperature: NonNegativeFloat = 1.0  # scales the noise of samples

    epochs: PositiveInt = 10
    epoch_size: PositiveInt | None = 4000
    batch_size: PositiveInt = 24
    learning_rate: PositiveFloat = 4e-3
    average: float = Field(0.99, ge=0, lt=1)
    monitor: Literal["metric", "loss"] = "loss"

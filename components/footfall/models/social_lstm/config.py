from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from footfall.models.base import Around, Config, Settings, Space


class SocialLSTMConfig(Config):
    name = "social-lstm"
    task = "forecast"
    network = "network:SocialLSTM"
    capturable = True
    space: ClassVar[Space] = {
        "hidden": Around(2),
        "neighbourhood": Around(1.5),
        "noise": Around(2),
        "grid": (4, 6, 8),
    }
    demo: ClassVar[Settings] = {"epochs": 5, "batch_size": 16}
    presets: ClassVar[Mapping[str, Settings]] = {
        "paper": {
            "embedding": 64,
            "hidden": 128,
            "grid": 8,
            "neighbourhood": 4,
            "message": 0,
            "frame": "world",
            "objective": "likelihood",
            "hypotheses": 0,
            "scale": 1,
            "noise": 0,
            "optimizer": "rmsprop",
            "learning_rate": 0.003,
            "schedule": "constant",
            "average": 0,
        }
    }

    pooling: Literal["social", "occupancy", "none"] = "social"
    embedding: PositiveInt = 32
    hidden: PositiveInt = 64
    grid: PositiveInt = 6  # cells along a side
    neighbourhood: PositiveFloat = 6.0  # metres along a side
    # Neighbours share this many projected features and their relative velocity; 0 shares the hidden state.
    message: NonNegativeInt = 8
    frame: Literal["heading", "world"] = "heading"
    # "distance" trains on the model's own roll-outs; "likelihood" on true positions, a step at a time.
    objective: Literal["distance", "likelihood"] = "distance"
    hypotheses: NonNegativeInt = 256  # width of the head that gives K paths; 0 samples the Gaussians instead
    scale: float = Field(1.5, ge=1)  # training scenes are shrunk or stretched by up to this factor,
    noise: NonNegativeFloat = 0.05  # and some are observed with up to this much noise, in metres

    epochs: PositiveInt = 10
    epoch_size: PositiveInt | None = 4000
    batch_size: PositiveInt = 16  # scenes
    learning_rate: PositiveFloat = 6e-3
    average: float = Field(0.99, ge=0, lt=1)
    # Metres. The hypotheses go on improving after the best path has settled.
    tolerance: NonNegativeFloat = 0.01

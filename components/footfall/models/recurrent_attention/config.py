from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from footfall.models.base import Around, Config, Settings, Space


class SignalConfig(Config):
    task = "activity"
    capturable = True
    space: ClassVar[Space] = {"width": Around(2), "weight_decay": Around(5), "rotation": Around(2)}
    demo: ClassVar[Settings] = {"epochs": 5, "batch_size": 12}

    width: PositiveInt = 32
    rotation: NonNegativeFloat = 15  # Training signals are turned by about this many degrees,
    heading: NonNegativeFloat = 180  # weakly labelled ones by this many more round the vertical,
    mirror: float = Field(0.5, ge=0, le=1)  # and this share of those is seen as from the other pocket;
    scale: float = Field(1.5, ge=1)  # their swing is scaled by up to this factor,
    tempo: float = Field(1.2, ge=1)  # and their speed by up to this one.

    epochs: PositiveInt = 32
    epoch_size: PositiveInt | None = 2400
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 3e-3
    weight_decay: NonNegativeFloat = 0.3
    average: float = Field(0.99, ge=0, lt=1)
    tolerance: NonNegativeFloat = 0.05
    patience: PositiveInt = 40


class AttentionConfig(SignalConfig):
    name = "attention-har"
    network = "attention:RecurrentAttention"
    presets: ClassVar[Mapping[str, Settings]] = {"paper": {"glimpse": 128}}

    coarse: int = Field(64, ge=2)  # bins in the coarse view of a recording of the usual length
    glimpse: int = Field(208, ge=16)  # samples
    glimpses: PositiveInt = 4
    reward: Literal["single", "multi"] = "multi"
    policy: Literal["learned", "random"] = "learned"
    entropy: NonNegativeFloat = 0.02


class CNNConfig(SignalConfig):
    name = "cnn-har"
    network = "rivals:CNN"

    epochs: PositiveInt = 30


class DeepConvLSTMConfig(SignalConfig):
    name = "deep-conv-lstm"
    network = "rivals:DeepConvLSTM"

    epochs: PositiveInt = 15

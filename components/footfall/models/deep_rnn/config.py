from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from footfall.models.base import Config, Settings, Space


class DeepRNNConfig(Config):
    capturable = True
    space: ClassVar[Space] = {"width": (16, 32, 48), "layers": (1, 2, 4), "temporal_dropout": (0.0, 0.5, 0.8)}

    cell: Literal["cbm", "convlstm"] = "cbm"
    layers: NonNegativeInt = 2
    width: PositiveInt = 32  # channels
    temporal_dropout: float = Field(0.8, ge=0, le=1)  # its rate at the start; it falls to zero
    # Of the CBMs in training. "auto" takes bfloat16 where the processor has it.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    learning_rate: PositiveFloat = 3e-3
    patience: PositiveInt = 1000


class ActionConfig(DeepRNNConfig):
    name = "cbm-action"
    task = "action"
    network = "action:ActionRNN"
    demo: ClassVar[Settings] = {
        "backbone": "none",
        "width": 16,
        "epochs": 24,
        "batch_size": 8,
        "learning_rate": 0.01,
    }
    presets: ClassVar[Mapping[str, Settings]] = {
        "paper": {"layers": 15, "width": 128, "epochs": 100, "learning_rate": 3e-4}
    }

    backbone: Literal["dinov2", "resnet18", "none"] = "dinov2"
    clip_length: int = Field(6, ge=2)  # frames that training sees at once
    overlap: float = Field(0.25, ge=0, lt=1)
    coherence: NonNegativeFloat = 0.8  # lambda

    epochs: PositiveInt = 8
    batch_size: PositiveInt = 16
    weight_decay: NonNegativeFloat = 0.05
    tolerance: NonNegativeFloat = 0.02


class PolygonConfig(DeepRNNConfig):
    name = "cbm-polygon"
    task = "outline"
    network = "polygon:PolygonRNN"
    demo: ClassVar[Settings] = {
        "backbone": "none",
        "layers": 1,
        "width": 8,
        "epochs": 6,
        "batch_size": 3,
        "spacing": 6,
        "learning_rate": 0.02,
    }
    presets: ClassVar[Mapping[str, Settings]] = {
        "paper": {"layers": 5, "width": 128, "spacing": 2.5, "epoch_size": None, "learning_rate": 3e-4}
    }

    backbone: Literal["dinov2", "resnet18", "none"] = "resnet18"
    spacing: float = Field(4, ge=2)  # cells between the vertices that it is taught

    width: PositiveInt = 16
    epochs: PositiveInt = 10
    epoch_size: PositiveInt | None = 2000
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 5e-3
    weight_decay: NonNegativeFloat = 0.1


class FramesConfig(DeepRNNConfig):
    name = "cbm-frames"
    task = "frames"
    network = "mcnet:MCnet"
    demo: ClassVar[Settings] = {"layers": 1, "width": 16, "epochs": 2, "learning_rate": 0.01}
    presets: ClassVar[Mapping[str, Settings]] = {
        "paper": {
            "layers": 15,
            "width": 256,
            "patch": 128,
            "epochs": 50,
            "epoch_size": None,
            "learning_rate": 1e-4,
        }
    }

    patch: int = Field(64, ge=16)  # pixels along the side of a training crop
    gradient_weight: NonNegativeFloat = 1.0  # of the gradient-difference loss

    epochs: PositiveInt = 6
    epoch_size: PositiveInt | None = 400
    batch_size: PositiveInt = 4

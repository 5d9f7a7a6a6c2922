from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import PositiveFloat, PositiveInt

from footfall.models.base import Around, Config, Settings, Space


class CrowdEnergyConfig(Config):
    name = "crowd-energy"
    task = "route"
    network = "network:CrowdEnergy"
    space: ClassVar[Space] = {"frames": Around(2), "batch_size": Around(2)}
    demo: ClassVar[Settings] = {"epochs": 4, "batch_size": 16}
    presets: ClassVar[Mapping[str, Settings]] = {"paper": {"layout": False, "ranking": "paper"}}

    groups: bool = True  # false makes theta 3 zero
    sparsity: bool = True  # false makes theta 4 zero
    layout: bool = True  # a learned term for each cell, and a learned power of the whole map
    ranking: Literal["learned", "paper"] = "learned"  # of destinations
    frames: PositiveInt = 3  # of a batch's walks, whose crowds enter the likelihood

    epochs: PositiveInt = 10
    epoch_size: PositiveInt | None = 10_000
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 4e-3
    clip: PositiveFloat = 5.0
    monitor: Literal["metric", "loss"] = "loss"

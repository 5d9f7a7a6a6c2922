"""The backbones, by the name of their setting."""

from footfall.models.deep_rnn.backbone import Backbone
from footfall.models.deep_rnn.dino import Dino
from footfall.models.deep_rnn.resnet import ResNet


def pretrained(name: str, *, fine: bool) -> Backbone | None:
    return None if name == "none" else {"dinov2": Dino, "resnet18": ResNet}[name](fine)

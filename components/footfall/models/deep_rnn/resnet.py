"""He et al.'s ResNet-18, trained on ImageNet."""

import torch
from torch import Tensor, nn

from footfall.models.deep_rnn.backbone import Backbone
from footfall.tasks.base import Tensors

WIDTHS = (64, 128, 256, 512)


class Block(nn.Module):
    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(before, width, 3, width // before, 1, bias=False)
        self.conv2 = nn.Conv2d(width, width, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(width), nn.BatchNorm2d(width)
        self.downsample = nn.Sequential()
        if before != width:
            self.downsample.extend([nn.Conv2d(before, width, 1, 2, bias=False), nn.BatchNorm2d(width)])

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)
        return output.relu_()


class ResNet(Backbone):
    repository = "timm/resnet18.a1_in1k"

    def __init__(self, fine: bool) -> None:
        super().__init__(fine, WIDTHS[1:] if fine else WIDTHS[-1:])
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        for number, (before, width) in enumerate(zip((64, *WIDTHS), WIDTHS, strict=False), 1):
            self.add_module(f"layer{number}", nn.Sequential(Block(before, width), Block(width, width)))
        self.requires_grad_(False)

    def own(self, published: Tensors) -> Tensors:
        return {name: value for name, value in published.items() if not name.startswith("fc.")}

    def maps(self, x: Tensor) -> list[Tensor]:
        x, maps = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu_(), 3, 2, 1), []
        for number in range(1, 5):
            x = self.get_submodule(f"layer{number}")(x).contiguous(memory_format=torch.channels_last)
            maps.append(x.movedim(1, 3))
        return maps[-len(self.widths) :]

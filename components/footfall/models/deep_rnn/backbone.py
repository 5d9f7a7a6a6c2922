"""A frozen ResNet-18. Its weights are fetched once, for training, and then travel with the model."""

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from footfall.data.pictures import Store, digest
from footfall.errors import FootfallError

REPOSITORY = "timm/resnet18.a1_in1k"
WIDTHS = (64, 128, 256, 512)
MOST_CACHED = 8 * 2**30  # bytes on disk


class Block(nn.Module):
    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = (
            nn.Conv2d(before, width, 3, width // before, 1, bias=False),
            nn.BatchNorm2d(width),
        )
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        shortcut = (
            [nn.Conv2d(before, width, 1, 2, bias=False), nn.BatchNorm2d(width)] if before != width else []
        )
        self.downsample = nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)
        return output.relu_()


class ResNet(nn.Module):
    """Gives the outputs of the last `stages` stages. On a CPU they are cached on disk, by the picture's content."""

    colours: Tensor  # ImageNet's mean and spread

    def __init__(self, stages: int) -> None:
        super().__init__()
        self.stages, self.cache = stages, Store()
        self.places, self.shapes = dict[int, int](), list[torch.Size]()
        self.register_buffer(
            "colours", torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]), persistent=False
        )
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        for number, (before, width) in enumerate(zip((64, *WIDTHS), WIDTHS, strict=False), 1):
            self.add_module(f"layer{number}", nn.Sequential(Block(before, width), Block(width, width)))
        self.requires_grad_(False)

    def __deepcopy__(self, memo: object) -> "ResNet":
        return self  # It never changes, so an averaged model shares it, and its cache.

    def fetch(self) -> None:
        import huggingface_hub

        try:
            weights = load_file(huggingface_hub.hf_hub_download(REPOSITORY, "model.safetensors"))
        except OSError as error:
            raise FootfallError(
                f"{REPOSITORY} could not be fetched from huggingface.co. Without it, --set backbone=none."
            ) from error
        self.load_state_dict({name: value for name, value in weights.items() if not name.startswith("fc.")})

    def compute(self, pictures: Tensor) -> Tensor:
        mean, spread = self.colours
        x = ((pictures / 255 - mean) / spread).movedim(3, 1)
        x, found = nn.functional.max_pool2d(self.eval().bn1(self.conv1(x)).relu_(), 3, 2, 1), []
        for number in range(1, 5):
            found.append(
                x := self.get_submodule(f"layer{number}")(x).contiguous(memory_format=torch.channels_last)
            )
        self.shapes = [stage.movedim(1, 3).shape[1:] for stage in found[-self.stages :]]
        return torch.cat([stage.movedim(1, 3).flatten(1) for stage in found[-self.stages :]], 1)

    def cached(self, pictures: Tensor) -> Tensor:
        keys = [digest(picture.tobytes()) for picture in pictures.numpy()]
        new = {key: index for index, key in enumerate(keys) if key not in self.places}
        batches = pictures[list(new.values())].split(16) if new else ()
        fresh = dict(zip(new, (row for batch in batches for row in self.compute(batch).numpy()), strict=True))
        if self.cache.ends[-1] < MOST_CACHED:
            self.places |= {key: self.cache.add(features.tobytes()) for key, features in fresh.items()}
        rows = [
            fresh[key] if key in fresh else np.frombuffer(self.cache.content(self.places[key]), np.float32)
            for key in keys
        ]
        return torch.from_numpy(np.stack(rows))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """From [pictures, height, width, channels], bytes, to each stage's [pictures, channels, rows, columns]."""
        flat = self.cached(pictures) if pictures.is_cpu else self.compute(pictures)
        parts = flat.split([shape.numel() for shape in self.shapes], 1)
        return [
            part.unflatten(1, shape).movedim(3, 1) for part, shape in zip(parts, self.shapes, strict=True)
        ]

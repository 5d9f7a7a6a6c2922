"""A frozen, pretrained network. Its weights are fetched once, for training, and then travel with the model."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from footfall.data.array_cache import ArrayCache
from footfall.data.pictures import digest
from footfall.system.errors import FootfallError
from footfall.tasks.base import Tensors

MAX_CACHED = 8 * 2**30  # bytes on disk


class Backbone(nn.Module, ABC):
    """Gives maps of `widths` channels: a few `fine` ones, or else one coarse one.

    On a CPU they are cached on disk, by the picture's content.
    """

    repository: ClassVar[str]
    colours: Tensor  # ImageNet's mean and spread

    def __init__(self, fine: bool, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.fine, self.widths, self.cache, self.shapes = (
            fine,
            widths,
            ArrayCache(MAX_CACHED),
            list[torch.Size](),
        )
        colours = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        self.register_buffer("colours", colours, persistent=False)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It never changes, so an averaged model shares it, and its cache.

    @abstractmethod
    def own(self, published: Tensors) -> Tensors:
        """The publisher's weights, under this module's names."""

    @abstractmethod
    def maps(self, x: Tensor) -> list[Tensor]:
        """From [pictures, RGB, height, width], normalised, to each [pictures, rows, columns, channels]."""

    def fetch(self) -> None:
        import huggingface_hub

        try:
            published = load_file(huggingface_hub.hf_hub_download(self.repository, "model.safetensors"))
        except OSError as error:
            raise FootfallError(
                f"{self.repository} could not be fetched from huggingface.co. Without it, --set backbone=none."
            ) from error
        self.load_state_dict(self.own(published))

    def compute(self, pictures: Tensor) -> Tensor:
        mean, spread = self.colours
        maps = self.eval().maps(((pictures / 255 - mean) / spread).movedim(3, 1))
        self.shapes = [each.shape[1:] for each in maps]
        return torch.cat([each.flatten(1) for each in maps], 1)

    def cached(self, pictures: Tensor) -> Tensor:
        return torch.from_numpy(
            self.cache.stack(
                [digest(picture.tobytes()) for picture in pictures.numpy()],
                lambda new: (row for some in pictures[new].split(16) for row in self.compute(some).numpy()),
            )
        )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """From [pictures, height, width, channels], bytes, to each map's [pictures, channels, rows, columns]."""
        flat = self.cached(pictures) if pictures.is_cpu else self.compute(pictures)
        parts = zip(flat.split([shape.numel() for shape in self.shapes], 1), self.shapes, strict=True)
        return [part.unflatten(1, shape).movedim(3, 1) for part, shape in parts]

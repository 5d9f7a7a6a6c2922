"""A batch of scenes, padded to the same number of agents."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from footfall.tasks.base import Tensors
from footfall.tasks.forecast.examples import KINDS


class Layout(NamedTuple):
    """Where each packed agent lies in [scenes, agents]."""

    scene: Tensor
    place: Tensor
    shape: tuple[int, int]

    @classmethod
    def of(cls, inputs: Tensors) -> Self:
        scene = inputs["scene"]
        place = torch.arange(len(scene), device=scene.device) - torch.searchsorted(scene, scene)
        scenes, agents = (
            inputs["seats"].shape if "seats" in inputs else (int(scene[-1]) + 1, int(place.max()) + 1)
        )
        return cls(scene, place, (scenes, agents))

    def padded(self, packed: Tensor) -> Tensor:
        return packed.new_zeros(*self.shape, *packed.shape[1:]).index_put((self.scene, self.place), packed)

    def packed(self, padded: Tensor) -> Tensor:
        return padded[self.scene, self.place]


class Plays(NamedTuple):
    path: Tensor  # [time, scenes, agents, 2], metres: the observed steps, then as much of the future as is known
    present: Tensor  # [time, scenes, agents]
    kind: Tensor  # [scenes, agents]
    given: Tensor  # [scenes, agents]: whose future is a condition, and not a thing to predict

    @classmethod
    def of(cls, layout: Layout, inputs: Tensors, future: Tensor, present: Tensor) -> Self:
        path = layout.padded(torch.cat([inputs["past"], future], 1)).movedim(2, 0).contiguous()
        present = layout.padded(torch.cat([inputs["seen"], present], 1)).movedim(2, 0).contiguous()
        given = inputs.get("given", torch.zeros_like(inputs["seen"][:, 0]))
        return cls(path, present, layout.padded(inputs["kind"]), layout.padded(given))

    def one_hot(self) -> Tensor:
        """[scenes, agents, kinds]."""
        return self.kind[..., None] == torch.arange(len(KINDS), device=self.kind.device)

    def augmented(self, conditioned: float) -> Self:
        """Mirror plays across either axis of a pitch, and reveal some futures in a share of them."""
        draws = torch.rand(4, len(self.kind), 1, device=self.kind.device)
        ends, sides = (draws[:2] < 0.5) & (self.kind > 0).any(1, keepdim=True)
        swapped = self.kind ^ (self.kind >= 2)  # Each kind's counterpart in the other team lies beside it.
        given = (draws[2] < conditioned) & (torch.rand_like(self.path[0, ..., 0]) < 0.6 * draws[3])
        return self._replace(
            path=self.path * (1 - 2 * torch.stack([ends, sides], -1)),
            kind=torch.where(ends, swapped, self.kind),
            given=given & self.present[-1],
        )

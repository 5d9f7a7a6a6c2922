"""Castrejon et al.'s Polygon-RNN, with CBMs in place of its ConvLSTMs.

The crop's features give a first vertex. Each step then sees them, the last two vertices and the first, and picks a
cell of the grid or the end token. Points are complex numbers, in cells from the grid's middle.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, interpolate

from footfall.models.deep_rnn.config import PolygonConfig
from footfall.models.deep_rnn.context_bridge import Stack, over_time
from footfall.models.deep_rnn.pretrained import pretrained
from footfall.models.network import Network, Share
from footfall.tasks.base import Examples, Tensors
from footfall.tasks.outline.examples import GRID, MAX_VERTICES, POINTS
from footfall.tasks.outline.task import Outline

END = GRID * GRID
CUES = 8
SLIP = 0.8  # cells of noise in the vertices that training goes on from, so that it learns to find the outline again


class Scenery(nn.Module):
    """Features of the crop on the grid, and from them the object's mask."""

    def __init__(self, config: PolygonConfig) -> None:
        super().__init__()
        self.backbone, width = pretrained(config.backbone, fine=True), 2 * config.width
        stages = self.backbone.widths if self.backbone else ()
        self.stages = nn.ModuleList(
            nn.Sequential(nn.Dropout2d(0.3), nn.Conv2d(n, width, 1, bias=False), nn.GroupNorm(1, width))
            for n in stages
        )
        self.pixels = nn.Conv2d(3 + 3, width, 3, padding=1)
        self.mask = nn.Sequential(
            *(nn.ReLU(), nn.Conv2d(width, width, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(width, width, 3, padding=2, dilation=2), nn.ReLU(), nn.Conv2d(width, 1, 1)),
        )

    def forward(self, crop: Tensor, cells: Tensor) -> Tensor:
        """The mask's logits, [objects, 1, GRID, GRID]."""
        colours = nn.functional.adaptive_avg_pool2d(crop.movedim(3, 1) / 64 - 2, GRID)
        where = torch.stack([cells.real.abs(), cells.imag, cells.abs()]).expand(len(crop), -1, -1, -1) / 8
        features = self.pixels(torch.cat([colours - colours[..., 9:19, 9:19].mean((2, 3), True), where], 1))
        for project, stage in zip(self.stages, self.backbone(crop) if self.backbone else (), strict=True):
            # Each place is told apart from the box's middle, which is most likely the object whatever its class.
            rows, columns = (slice(size // 3, -size // 3) for size in stage.shape[2:])
            apart = stage - stage[..., rows, columns].mean((2, 3), True)
            features = features + interpolate(project(apart), GRID, mode="bilinear") / 2
        logits: Tensor = self.mask(features) + 3 - 2.2 * where[:, 2:]
        return logits


class PolygonRNN(Network[PolygonConfig, Outline]):
    cells: Tensor

    def __init__(self, config: PolygonConfig, task: Outline) -> None:
        super().__init__(config, task)
        width, along = config.width, torch.arange(GRID) + 0.5 - GRID / 2
        self.register_buffer("cells", torch.complex(along, along[:, None]), persistent=False)
        self.scenery = Scenery(config)
        self.edges = nn.Sequential(nn.Conv2d(2, width, 5, padding=2), nn.ReLU(), nn.Conv2d(width, width, 1))
        self.first, self.cues = nn.Conv2d(width, 1, 1), nn.Conv2d(CUES, width, 1)
        self.stack, self.vertex = Stack(config), nn.Conv2d(width, 1, 1)
        self.end = nn.Sequential(nn.Linear(2, 16), nn.ReLU(), nn.Linear(16, 1))

    def fit_normalization(self, examples: Examples) -> None:
        if self.scenery.backbone:
            self.scenery.backbone.fetch()

    def features(self, mask: Tensor) -> Tensor:
        inside = mask.detach().sigmoid()
        edge = nn.functional.max_pool2d(inside, 3, 1, 1) + nn.functional.max_pool2d(-inside, 3, 1, 1)
        features: Tensor = self.edges(torch.cat([4 * inside - 2, 4 * edge], 1))
        return features

    def step(
        self, features: Tensor, path: Tensor, steps: int, states: list[Tensor] | None, progress: Share = 1.0
    ) -> tuple[Tensor, list[Tensor]]:
        """Logits [steps, objects, END + 1] of what follows the last `steps` vertices of `path` [time, objects]."""
        spacing, before = self.config.spacing, torch.cat([path[:1], path[:-1]])
        # The angle travelled: 2 after one turn round the middle.
        wound = (path * before.conj()).angle().cumsum(0)[-steps:] / torch.pi
        last, before, first = (at[..., None, None] for at in (path[-steps:], before[-steps:], path[:1]))
        move = (self.cells - last) / spacing
        far, onward, around = move.abs(), move * ((last - before) / spacing).conj(), move * last.sgn().conj()
        near = (-(far / 2).square()).exp()
        cues = [
            near,
            (-8 * (far - 1).square()).exp(),
            move.real * near,
            move.imag * near,
            onward.real * near,
            onward.imag * near,
            around.imag * near,
        ]
        cues.append((-((self.cells - first).abs() / spacing).square()).exp() * wound[..., None, None])
        top, states = self.stack(
            (features + over_time(self.cues, 2 * torch.stack(cues, 2))).relu(), states, progress
        )
        vertex = over_time(self.vertex, top)[:, :, 0] - 2 * (far - 1).square() * spacing / 4
        home = ((last - first).abs() / spacing)[..., 0, 0]
        end = 5 * self.end(torch.stack([wound, home], 2))[..., 0] + 30 * (wound - 1.85)
        return torch.cat([vertex.flatten(2).log_softmax(2), end[..., None]], 2), states

    def augment(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        if torch.rand(()) >= 0.5:
            return inputs, targets
        x, y = targets["outline"].flip(1).unbind(2)
        return {"crop": inputs["crop"].flip(2)}, {
            "mask": targets["mask"].flip(2),
            "outline": torch.stack([1 - x, y], 2),
        }

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        crop, true_mask = inputs["crop"], targets["mask"].float()
        outline = torch.view_as_complex((targets["outline"] - 0.5) * GRID)
        mask = self.scenery(crop, self.cells)
        features = self.features(mask)
        # Vertices lie evenly round the outline, from anywhere on it.
        count = (
            ((outline - outline.roll(1, 1)).abs().sum(1) / self.config.spacing).round().clamp(4, MAX_VERTICES)
        )
        longest = MAX_VERTICES if "padded" in inputs else int(count.max())
        number = torch.arange(longest + 1, device=crop.device)[:, None]
        path = outline.T.gather(0, ((number / count + torch.rand_like(count)) * POINTS).long() % POINTS)
        slipped = path[:-1] + SLIP * 2**0.5 * torch.randn_like(path[:-1])
        logits, _ = self.step(features, slipped, len(slipped), None, progress)
        wanted = (-(self.cells.flatten() - path[1:, :, None]).abs().square()).softmax(2)
        wanted = torch.where(
            (number[1:] == count)[..., None],
            torch.arange(END + 1, device=crop.device) == END,
            nn.functional.pad(wanted, (0, 1)),
        )
        taught = number[1:] <= count
        vertices = -(logits.log_softmax(2) * wanted * taught[..., None]).sum() / taught.sum()
        on_outline = (-(self.cells.flatten() - outline[..., None]).abs().square()).amax(1).softmax(1)
        first = cross_entropy(self.first(features.relu()).flatten(1), on_outline)
        return vertices + 0.3 * first + 3 * binary_cross_entropy_with_logits(mask[:, 0], true_mask)

    def predict(self, inputs: Tensors) -> Tensors:
        features = self.features(self.scenery(inputs["crop"], self.cells))
        choice, states = self.first(features.relu()).flatten(1).argmax(1), None
        vertices = choice.new_full((len(choice), MAX_VERTICES), -1)
        proposed = vertices.clone()
        given = inputs.get("given", vertices.clone())
        going = torch.ones_like(choice, dtype=torch.bool)
        everyone = torch.arange(len(choice), device=choice.device)
        for number in range(MAX_VERTICES):
            going &= (choice != END) | (given[:, number] >= 0)
            choice = choice.clamp(max=END - 1)
            proposed[:, number] = torch.where(going, choice, -1)
            if "onward" in inputs:
                before = vertices[:, number - 1].clamp(min=0) if number else choice
                choice = torch.where(
                    inputs["acceptable"][everyone, choice], choice, inputs["onward"][everyone, before]
                )
            vertices[:, number] = torch.where(
                going, torch.where(given[:, number] >= 0, given[:, number], choice), -1
            )
            if not going.any():
                break
            logits, states = self.step(features, self.cells.flatten()[vertices[:, : number + 1].T], 1, states)
            # The end token must be likelier than all cells together.
            ends = (logits[0, :, END] > 0) & (number >= 2)
            choice = torch.where(ends, END, logits[0, :, :END].argmax(1))
        return {"vertices": vertices, "proposed": proposed}

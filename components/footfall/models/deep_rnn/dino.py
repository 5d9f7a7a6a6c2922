"""Oquab et al.'s DINOv2: the small vision transformer, trained without labels."""

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, gelu, interpolate, scaled_dot_product_attention

from footfall.models.deep_rnn.backbone import Backbone
from footfall.tasks.base import Tensors

WIDTH, HEADS, DEPTH = 384, 6, 12
PATCH, TRAINED_SIDE = 14, 37  # pixels; patches
SHOWN = (5, 8, 11)  # the blocks that give the fine maps
COARSE = (4, 5)  # rows and columns


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.query, self.key, self.value, self.dense = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.layer_scale1, self.layer_scale2 = (nn.Parameter(torch.ones(WIDTH)) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        normal = self.norm1(x)
        q, k, v = (
            part(normal).unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        x = x.addcmul(
            self.layer_scale1, self.dense(scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
        )
        return x.addcmul(self.layer_scale2, self.fc2(gelu(self.fc1(self.norm2(x)))))


class Dino(Backbone):
    """The coarse map has the class token, which sums up the picture, beside each place's own features."""

    repository = "facebook/dinov2-small"

    def __init__(self, fine: bool) -> None:
        super().__init__(fine, (WIDTH,) * len(SHOWN) if fine else (2 * WIDTH,))
        self.projection = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + TRAINED_SIDE**2, WIDTH))
        self.layer, self.layernorm = nn.ModuleList(Block() for _ in range(DEPTH)), nn.LayerNorm(WIDTH, 1e-6)
        self.requires_grad_(False)

    def own(self, published: Tensors) -> Tensors:
        nesting = ("embeddings", "patch_embeddings", "encoder", "attention", "output", "mlp", "lambda1")
        return {
            ".".join(part for part in name.split(".") if part not in nesting): value
            for name, value in published.items()
            if "mask_token" not in name
        }

    def maps(self, x: Tensor) -> list[Tensor]:
        grid = [max(1, round(side / PATCH)) for side in x.shape[2:]]
        first, places = self.position_embeddings.tensor_split([1], 1)
        places = interpolate(places.mT.unflatten(2, (TRAINED_SIDE, -1)), grid, mode="bicubic")
        patches = self.projection(interpolate(x, [PATCH * side for side in grid], mode="bilinear")) + places
        x, maps = torch.cat([(self.cls_token + first).expand(len(x), -1, -1), patches.flatten(2).mT], 1), []
        for number, block in enumerate(self.layer):
            x = block(x)
            if number in SHOWN:
                whole, parts = self.layernorm(x).tensor_split([1], 1)
                maps.append(parts.unflatten(1, grid))
        if self.fine:
            return maps
        coarse = adaptive_avg_pool2d(maps[-1].movedim(3, 1), COARSE).movedim(1, 3)
        return [torch.cat([whole[:, None].expand_as(coarse), coarse], 3)]

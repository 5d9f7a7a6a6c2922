"""Villegas et al.'s MCnet, with CBMs in place of its ConvLSTM, and without its adversarial term.

A motion encoder reads the differences between frames, a content encoder the last frame, and a decoder draws the
next from both. That frame is then fed back.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, pixel_shuffle

from footfall.models.deep_rnn.config import FramesConfig
from footfall.models.deep_rnn.context_bridge import Stack, over_time
from footfall.models.network import Network, Share
from footfall.tasks.base import Tensors
from footfall.tasks.frames.metrics import ROUNDING
from footfall.tasks.frames.task import Frames

SHRINK = 8
CONTRAST = 8.0  # Differences between frames are small, against the frames.


def encoder(channels: int, width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, width // 2, 4, 4), nn.ReLU(), nn.Conv2d(width // 2, width, 4, 2, 1), nn.ReLU()
    )


def gradient_difference(a: Tensor, b: Tensor) -> Tensor:
    """Mathieu et al.'s loss: edges should be as strong in one as in the other."""
    return torch.stack(
        [(a.diff(dim=axis).abs() - b.diff(dim=axis).abs()).abs().mean() for axis in (-1, -2)]
    ).sum()


class MCnet(Network[FramesConfig, Frames]):
    def __init__(self, config: FramesConfig, task: Frames) -> None:
        super().__init__(config, task)
        width, channels = config.width, task.channels
        self.motion = encoder(channels, width)
        self.content = encoder(3 * channels, width)
        self.stack = Stack(config)
        self.combine = nn.Sequential(nn.Conv2d(2 * width + 1, width, 3, padding=1), nn.ReLU())
        # For each pixel: a change, and how far to fade towards the mean of what was seen. That is where a pixel
        # is expected once the motion's phase is forgotten.
        self.decoder = nn.Conv2d(width, (channels + 1) * SHRINK**2, 1)
        nn.init.zeros_(self.decoder.weight)
        nn.init.zeros_(self.decoder.bias)  # type: ignore[arg-type]

    def ahead(self, past: Tensor, progress: Share = 1.0) -> Tensor:
        """From [observed, batch, channels, height, width], 0 to 1, to the same over the horizon."""
        height, width = past.shape[-2:]
        past = pad(past, (0, -width % SHRINK, 0, -height % SHRINK, 0, 0), "replicate")
        frame, usual, changes, states, frames = past[-1], past.mean(0), past.diff(dim=0), None, []
        unrest = CONTRAST * (past - usual).abs().mean(0)
        for step in range(self.task.horizon):
            motion, states = self.stack(over_time(self.motion, CONTRAST * changes), states, progress)
            content = self.content(torch.cat([2 * frame - 1, CONTRAST * (frame - usual), unrest], 1))
            when = torch.full_like(content[:, :1], step / self.task.horizon)
            drawn = pixel_shuffle(
                self.decoder(self.combine(torch.cat([motion[-1], content, when], 1))), SHRINK
            )
            change = drawn[:, 1:] / (4 * CONTRAST) + (drawn[:, :1] - 3).sigmoid() * (usual - frame)
            frames.append(frame := frame + change)
            changes = change[None]
        return torch.stack(frames)[..., :height, :width]

    def augment(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        windows = torch.cat([inputs["past"], targets["future"]], 1).movedim(4, 2)
        patches = torch.stack([self.patch(window) for window in windows], 1).permute(1, 0, 3, 4, 2)
        past, future = patches.tensor_split([self.task.observed], 1)
        return {"past": past}, {"future": future}

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        past, future = (frames.permute(1, 0, 4, 2, 3) / 255 for frames in (inputs["past"], targets["future"]))
        predicted = self.ahead(past, progress)
        # The logarithm makes the pixel loss that of PSNR: a near frame counts as much as a far one.
        pixels = ((predicted - future).square().mean((2, 3, 4)) + 100 * ROUNDING / 255**2).log().mean()
        return pixels + self.config.gradient_weight * gradient_difference(predicted, future)

    def patch(self, window: Tensor) -> Tensor:
        """A crop round a pixel that moves, mirrored or played backwards at random."""
        height, width = window.shape[-2:]
        unrest = (window[0].float() - window[len(window) // 2]).square().mean(0) + 1
        row, column = divmod(int(torch.multinomial(unrest.flatten(), 1)), width)
        top, left = (
            min(max(at - self.config.patch // 2, 0), max(size - self.config.patch, 0))
            for at, size in ((row, height), (column, width))
        )
        cropped = window[..., top : top + self.config.patch, left : left + self.config.patch]
        return cropped.flip([axis for axis in (0, 3) if torch.rand(()) < 0.5])

    def predict(self, inputs: Tensors) -> Tensors:
        return {
            "future": 255 * self.ahead(inputs["past"].permute(1, 0, 4, 2, 3) / 255).permute(1, 0, 3, 4, 2)
        }

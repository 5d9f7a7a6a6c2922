"""Recognition and anticipation: each frame's features go up a stack of CBMs, and the evidence adds up over time."""

import torch
from torch import Tensor, nn

from footfall.models.deep_rnn.config import ActionConfig
from footfall.models.deep_rnn.context_bridge import Stack
from footfall.models.deep_rnn.overlap import incoherence, neighbouring_clips
from footfall.models.deep_rnn.pretrained import pretrained
from footfall.models.network import Network, Share
from footfall.tasks.action.task import Action
from footfall.tasks.base import Examples, Tensors


class ActionRNN(Network[ActionConfig, Action]):
    centre: Tensor
    spread: Tensor

    def __init__(self, config: ActionConfig, task: Action) -> None:
        super().__init__(config, task)
        width, self.backbone = config.width, pretrained(config.backbone, fine=False)
        features = self.backbone.widths[0] if self.backbone else task.channels
        shrink = 1 if self.backbone else max(1, min(task.width, task.height) // 8)
        self.embed = nn.Sequential(nn.Conv2d(features, width, shrink, shrink), nn.ReLU())
        self.stack = Stack(config)
        self.from_stack = nn.Linear(2 * width, len(task.classes))
        self.from_frame = nn.Linear(features, len(task.classes))
        self.dropout = nn.Dropout2d(0.5 if self.backbone else 0)
        if self.backbone:  # Training then starts from the frames' own evidence, and adds what time shows.
            nn.init.zeros_(self.from_stack.weight)
        self.register_buffer("centre", torch.zeros(features, 1, 1))
        self.register_buffer("spread", torch.ones(()))

    def features(self, frames: Tensor) -> Tensor:
        maps = self.backbone(frames)[0] if self.backbone else frames.movedim(3, 1) / 255
        return (maps - self.centre) / self.spread

    def fit_normalization(self, examples: Examples) -> None:
        if self.backbone:
            self.backbone.fetch()
        features = self.features(
            examples.batch(torch.linspace(0, len(examples) - 1, 64).long().numpy())[0]["frames"][:, 0]
        )
        self.centre[:, 0, 0], self.spread = features.mean((0, 2, 3)), features.std() + 1e-6

    def logits(
        self, frames: Tensor, states: list[Tensor] | None = None, progress: Share = 1.0
    ) -> tuple[Tensor, list[Tensor]]:
        """Each frame's own [clips, time, classes]. With no layers, they come from that frame alone."""
        features = self.dropout(self.features(frames.transpose(0, 1).flatten(0, 1)))
        top, states = self.stack(self.embed(features).unflatten(0, (-1, len(frames))), states, progress)
        logits = self.from_frame(features.mean((2, 3))).unflatten(0, top.shape[:2])
        if self.config.layers:
            logits = logits + self.from_stack(torch.cat([top.mean((3, 4)), top.amax((3, 4))], 2))
        return logits.transpose(0, 1), states

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        clips, shared = neighbouring_clips(inputs["frames"], self.config.clip_length, self.config.overlap)
        logits, _ = self.logits(clips, progress=progress)
        labels = targets["label"].repeat(2)[:, None].expand(-1, clips.shape[1])
        wrong = nn.functional.cross_entropy(logits.mT, labels, label_smoothing=0.1, ignore_index=-1)
        return wrong + self.config.coherence * incoherence(logits.softmax(2), shared)

    def predict(self, inputs: Tensors) -> Tensors:
        states, pieces = None, []
        for frames in inputs["frames"].split(self.config.clip_length, 1):
            logits, states = self.logits(frames, states)
            pieces.append(logits)
        total = torch.cat(pieces, 1).cumsum(1)
        return {"logits": total / torch.arange(1, total.shape[1] + 1, device=total.device)[:, None]}

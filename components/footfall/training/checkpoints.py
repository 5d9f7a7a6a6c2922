"""Everything that training changes, saved so that it can go on exactly where it was."""

import io
import logging
import math
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn, optim
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from footfall.models.base import Config
from footfall.models.network import Network
from footfall.system.files import replacing
from footfall.tasks.base import Task, Tensors

WARM_UP = 0.03  # the share of steps over which the learning rate rises
PARTS = ("network", "optimizer", "scheduler", "averaged")


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    losses: list[float] = field(default_factory=list)  # of the steps since the last validation
    curves: list[dict[str, float]] = field(default_factory=list)  # one entry a validation
    best_score: float = float("inf")
    best_epoch: int = 0
    tolerance: float = 0.0  # how far from `best_score` a later epoch may be, and still be kept
    kept: Tensors = field(default_factory=dict)  # the weights that training ends with
    kept_epoch: int = 0


class TrainState:
    def __init__(self, network: Network[Config, Task], total_steps: int) -> None:
        config, weights = network.config, [weight for weight in network.parameters() if weight.requires_grad]
        self.network, self.total_steps, self.progress = network, total_steps, Progress()
        self.unread: list[Tensor] = []  # losses that are still on the device
        self.optimizer = (
            optim.AdamW(weights, config.learning_rate, weight_decay=config.weight_decay, fused=True)
            if config.optimizer == "adamw"
            else optim.RMSprop(weights, config.learning_rate, weight_decay=config.weight_decay)
        )
        self.scheduler = optim.lr_scheduler.LambdaLR(self.optimizer, lambda step: self._rate(step))
        self.averaged = AveragedModel(network, multi_avg_fn=self._average) if config.average else None
        if self.averaged:
            self.averaged.update_parameters(network)  # The average begins at the first weights.

    @property
    def validated(self) -> Network[Config, Task]:
        """The network whose weights are scored and kept."""
        return self.averaged.module if self.averaged else self.network  # type: ignore[return-value]

    def step(self) -> None:
        """Move the weights by the gradients that they hold."""
        nn.utils.clip_grad_norm_(self.network.parameters(), self.network.config.clip, foreach=True)
        self.optimizer.step()
        self.scheduler.step()
        if self.averaged:
            self.averaged.update_parameters(self.network)
        self.progress.step += 1

    def save(self, path: Path) -> None:
        parts = {name: part.state_dict() for name in PARTS if (part := getattr(self, name))}
        # Through memory, because torch turns a full disk into an error that hides the cause.
        torch.save(parts | {"progress": asdict(self.progress)}, content := io.BytesIO())
        with replacing(path) as file:
            file.write(content.getbuffer())

    def restore(self, path: Path) -> None:
        """A checkpoint only saves time, so training starts afresh where it is damaged."""
        try:
            with zipfile.ZipFile(path) as archive:  # torch does not compare the checksums that it wrote.
                if archive.testzip():
                    raise zipfile.BadZipFile
            parts = torch.load(path, map_location="cpu", weights_only=True)
            self.progress = Progress(**parts.pop("progress"))
        except Exception:
            logging.getLogger(__name__).warning("%s is damaged, so training starts afresh.", path)
            return
        for name, saved in parts.items():
            getattr(self, name).load_state_dict(saved)

    def _rate(self, step: int) -> float:
        if self.network.config.schedule == "constant":
            return 1
        return (
            min(1, (step + 1) / (WARM_UP * self.total_steps))
            * (1 + math.cos(math.pi * (step / self.total_steps)))
            / 2
        )

    def _average(self, averaged: Any, current: Any, count: Any) -> None:
        step = self.progress.step  # Early weights are soon forgotten.
        get_ema_multi_avg_fn(min(self.network.config.average, (1 + step) / (10 + step)))(
            averaged, current, count
        )

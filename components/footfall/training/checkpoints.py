"""Everything that training changes, saved so that it can go on exactly where it was."""

import copy
import io
import logging
import zipfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch

from footfall.files import replacing
from footfall.models import Config
from footfall.models._network import Network
from footfall.tasks import Task, Tensors
from footfall.training.optimizer import Optimizer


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
    pieces: int = 1  # that batches have had to be cut into


class State:
    def __init__(self, network: Network[Config, Task]) -> None:
        config = network.config
        self.network = network
        self.averaged = copy.deepcopy(network) if config.average else network
        self.optimizer = Optimizer(network.parameters(), config)
        self.progress = Progress()
        self.unread: list[torch.Tensor] = []  # losses that are still on the device

    def save(self, path: Path) -> None:
        parts = {name: getattr(self, name).state_dict() for name in ("network", "averaged", "optimizer")}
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

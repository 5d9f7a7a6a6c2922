"""The training loop of every model."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from footfall.models.base import Config
from footfall.models.network import Network, to_device
from footfall.system.errors import FootfallError
from footfall.tasks.base import Examples, Task, chunks
from footfall.training import devices
from footfall.training.checkpoints import Progress, TrainState
from footfall.training.evaluation import evaluate, seeded
from footfall.training.gradients import Gradients, broadcast

CHECKPOINT_SECONDS = 10.0
UNREAD = 50  # steps that a GPU may run ahead, since reading a loss waits for it
StepCallback = Callable[[Progress, int], None]  # called after each step, with the total number of steps


@dataclass(frozen=True)
class Fit:
    """How training went. The network is left with the weights of `kept_epoch`."""

    stopped_by: Literal["epochs", "patience", "budget"]
    steps: int
    resumed_at: int
    seconds: float
    best_epoch: int
    kept_epoch: int  # the last that validation could not tell from the best
    curves: list[dict[str, float]]
    device: str  # its name
    usage: dict[str, float]  # of the device, and of time since it resumed

    def describe_choice(self, curve: str) -> str:
        """Which epoch was kept, and how it validated on this curve beside the best."""
        if self.kept_epoch == self.best_epoch:
            return f"Epoch {self.best_epoch} of {len(self.curves)} validated best."
        kept, best = (self.curves[epoch - 1][curve] for epoch in (self.kept_epoch, self.best_epoch))
        return (
            f"Epoch {self.kept_epoch} of {len(self.curves)} was kept. Its {curve} of {kept:.4g} is within "
            f"the tolerance of the best, which was {best:.4g} in epoch {self.best_epoch}."
        )


def fit(
    network: Network[Config, Task],
    train: Examples,
    validation: Examples,
    *,
    redraw: Callable[[int], Examples] | None = None,
    pieces: int = 1,
    checkpoint: Path | None = None,
    checkpoint_seconds: float | None = None,
    time_left: float = math.inf,
    last_step: int | None = None,
    on_step: StepCallback = lambda progress, total: None,
) -> Fit:
    """Train, going on from `checkpoint` if it exists.

    Each step's batch and random numbers follow from the seed and its number alone, so resuming is exact.
    `last_step` stops it as a budget once did. Each batch is cut into `pieces`.
    `redraw` gives an epoch its own examples, in place of `train`, which still sets the length of an epoch.
    """
    config, device = network.config, devices.choose(network.config.device)
    size = min(len(train), config.epoch_size or len(train))
    total = config.epochs * (per_epoch := math.ceil(size / config.batch_size))
    state = TrainState(network.to(device), total)
    if checkpoint and checkpoint.exists():
        state.restore(checkpoint)
    gradients, meter, stepping = Gradients(network, device, pieces), devices.UsageMeter(device), 0.0
    progress, resumed_at = state.progress, state.progress.step
    budget = min(config.budget or math.inf, progress.seconds + time_left)
    interval = CHECKPOINT_SECONDS if checkpoint_seconds is None else checkpoint_seconds
    began, saved_at, order = time.monotonic() - progress.seconds, progress.seconds, None

    while progress.step < total and len(progress.curves) - progress.kept_epoch < config.patience:
        epoch, position = divmod(progress.step, per_epoch)
        if order is None or position == 0:
            examples = train  # This lets go of the last draw before the next is loaded.
            examples = (redraw and redraw(epoch)) or train
            order = np.resize(np.random.default_rng([config.seed, epoch]).permutation(len(examples)), size)
        stepping -= time.monotonic()
        step(state, gradients, examples, order[position * config.batch_size :][: config.batch_size])
        stepping += time.monotonic()
        progress.seconds = broadcast(time.monotonic() - began)
        spent = progress.seconds >= budget or progress.step == last_step
        validating = spent or position + 1 == per_epoch
        saving = not spent and progress.seconds - saved_at >= interval
        if validating or saving or device.type == "cpu" or len(state.unread) >= UNREAD:
            read_losses(state)
        if validating:
            _validate(state, validation, device, pieces)
        if saving:
            saved_at = progress.seconds
            if checkpoint and gradients.rank == 0:
                state.save(checkpoint)
        meter.sample()
        on_step(progress, total)
        if spent:
            break

    network.load_state_dict(progress.kept)
    return Fit(
        "epochs" if progress.step == total else "budget" if progress.seconds >= budget else "patience",
        progress.step,
        resumed_at,
        time.monotonic() - began,
        progress.best_epoch,
        progress.kept_epoch,
        progress.curves,
        meter.name(),
        meter.figures() | {"step_seconds": stepping, "loading_seconds": gradients.loading_seconds},
    )


def step(state: TrainState, gradients: Gradients, train: Examples, indices: np.ndarray) -> None:
    number = state.progress.step
    state.unread.append(gradients.of(train, indices, number, number / state.total_steps))
    state.step()


def read_losses(state: TrainState) -> None:
    state.progress.losses += [_finite(loss, "The loss", state) for loss in torch.stack(state.unread).tolist()]
    state.unread.clear()


def _validate(state: TrainState, validation: Examples, device: torch.device, pieces: int) -> None:
    network, progress = state.validated.eval(), state.progress
    config, task = network.config, network.task
    scores = evaluate(task, validation, network.infer, brief=True)
    metric, tolerance = scores.means()[task.metric], config.tolerance
    point = {
        "step": progress.step,
        "train_loss": float(np.mean(progress.losses)),
        f"val_{task.metric}": metric,
    }
    score = -metric if task.higher_is_better else metric
    if config.monitor == "loss":
        losses, sizes = [], []
        with torch.no_grad(), seeded(device, 0):
            size = 4 * config.batch_size // pieces
            for indices in chunks(validation, max(1, size)):
                inputs, targets = validation.batch(indices)
                losses.append(network.loss(to_device(inputs, device), to_device(targets, device), 1.0).item())
                sizes.append(len(indices))
        score = point["val_loss"] = float(np.average(losses, weights=sizes))
    else:
        tolerance = min(tolerance, scores.standard_error(task.metric))
    score = broadcast(score)
    progress.curves.append({name: float(value) for name, value in point.items()})
    progress.losses = []
    if _finite(score, "The validation score", state) <= progress.best_score:
        progress.best_score, progress.best_epoch = score, len(progress.curves)
        progress.tolerance = broadcast(tolerance)
    if score <= progress.best_score + progress.tolerance:
        progress.kept_epoch = len(progress.curves)
        progress.kept = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}


def _finite(value: float, what: str, state: TrainState) -> float:
    if not math.isfinite(value):
        raise FootfallError(
            f"{what} became {value} by step {state.progress.step}, so training has stopped. "
            f"Try a learning_rate below {state.network.config.learning_rate:g}."
        )
    return value

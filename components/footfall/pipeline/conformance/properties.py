"""Each property takes a trained model, and raises AssertionError if it does not hold."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from footfall.models.network import build
from footfall.pipeline.conformance import falsified
from footfall.registry.stored import StoredModel
from footfall.system.errors import DataError
from footfall.tasks.base import Animation, Examples, Tensors
from footfall.training import loop
from footfall.training.checkpoints import Progress
from footfall.training.evaluation import evaluate, seeded
from footfall.training.trainer import Trainer


@dataclass(frozen=True)
class Trained:
    trainer: Trainer
    fit: loop.Fit

    @property
    def model(self) -> StoredModel:
        return StoredModel(self.trainer.network, self.trainer.network.task, {})


class NotApplicable(Exception):
    """The property cannot be checked for this task or data."""


class Subset:
    """Some of the examples, evenly spread."""

    def __init__(self, examples: Examples, count: int) -> None:
        self.examples, self.chosen = examples, np.linspace(0, len(examples) - 1, count).astype(int)

    def __len__(self) -> int:
        return len(self.chosen)

    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        return self.examples.batch(self.chosen[indices])


def it_learns_and_beats_the_baseline(trained: Trained) -> None:
    trainer, curves, task = trained.trainer, trained.fit.curves, trained.model.task
    name, baseline = task.baseline(trainer.data)
    own, trivial = (
        evaluate(task, trainer.test, predict, brief=True).means()[task.metric]
        for predict in (trainer.network.infer, baseline)
    )
    if len(curves) > 1 and curves[-1]["train_loss"] >= curves[0]["train_loss"]:
        raise AssertionError("The training loss did not fall.")
    if not (own > trivial if task.higher_is_better else own < trivial):
        raise AssertionError(f"Its {task.metric} is {own:.4g}, and that of {name} is {trivial:.4g}.")


def saved_and_loaded_it_answers_the_same(trained: Trained) -> None:
    with TemporaryDirectory() as folder:
        trained.model.save(Path(folder), trained.trainer.validation)
        question, answer = trained.model.example(trained.trainer.test)
        pd.testing.assert_frame_equal(
            StoredModel.load(Path(folder)).predict(question), answer, check_exact=True
        )


def resuming_is_exact(trained: Trained) -> None:
    trainer = trained.trainer
    config = trainer.network.config.model_copy(
        update={"epochs": 1, "batch_size": 2, "device": "cpu", "capture": False}
    )

    def weights(checkpoint: Path | None = None, stop_at: int | None = None) -> Tensors:
        def interrupt(progress: Progress, total: int) -> None:
            if progress.step == stop_at:
                raise InterruptedError

        (network := build(config, trainer.network.task)).fit_normalization(trainer.train)
        examples = Subset(trainer.train, 8), trainer.validation
        fit = loop.fit(network, *examples, checkpoint=checkpoint, checkpoint_seconds=0, on_step=interrupt)
        if checkpoint and fit.resumed_at != 2:
            raise AssertionError("It did not resume from its checkpoint.")
        return network.state_dict()

    with TemporaryDirectory() as folder:
        with suppress(InterruptedError):
            weights(checkpoint := Path(folder, "checkpoint"), stop_at=2)
        torch.testing.assert_close(weights(checkpoint), weights(), rtol=0, atol=0)


def the_rest_of_the_batch_changes_no_prediction(trained: Trained) -> None:
    predict, examples = trained.trainer.network.infer, Subset(trained.trainer.test, 5)
    alone = [predict(examples.batch(np.array([index]))[0]) for index in range(5)]
    for name, together in predict(examples.batch(np.arange(5))[0]).items():
        if not name.startswith("sample"):
            torch.testing.assert_close(
                torch.cat([output[name] for output in alone]), together, rtol=1e-3, atol=1e-3
            )


def recordings_are_answered_together_as_they_are_apart(trained: Trained) -> None:
    model, examples, parts = trained.model, trained.trainer.test, []
    key = {"tracks": "recording", "signals": "recording", "clips": "clip"}.get(model.task.kind, "name")
    for index in range(0, len(examples), len(examples) // 20 + 1):
        with suppress(DataError):
            question = model.task.input_example(examples, index).assign(**{key: f"{index:09d}"})
            parts.append((question, model.predict(question)))
        if len(parts) == 3:
            break
    if not parts or key not in parts[0][1]:
        raise NotApplicable(f"The task's answers have no column {key}.")
    questions, answers = (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True))
    pd.testing.assert_frame_equal(model.predict(questions), answers, atol=1e-3)


def the_future_and_the_labels_change_no_prediction(trained: Trained) -> None:
    trainer, task = trained.trainer, trained.model.task
    if not (falsify := getattr(falsified, task.name, None)):
        raise NotApplicable("Footfall does not know where a plug-in's task keeps its truth.")
    altered = task.examples(falsify(trainer.data, trainer.test), trainer.data.names("test"))
    (inputs, targets), (other_inputs, other_targets) = (
        each.batch(np.array([0])) for each in (trainer.test, altered)
    )
    if all(torch.equal(targets[name], other_targets[name]) for name in targets):
        raise NotApplicable("The truth of this data could not be altered.")
    outputs = []
    for given in (inputs, other_inputs):
        with seeded(next(trainer.network.parameters()).device, 0):
            outputs.append(trainer.network.infer(given))
    torch.testing.assert_close(outputs[0], outputs[1], rtol=0, atol=0)


def it_is_scored_and_drawn(trained: Trained) -> None:
    task, examples, predict = trained.model.task, trained.trainer.test, trained.trainer.network.infer
    if not np.isfinite(evaluate(task, examples, predict).means()[task.metric]):
        raise AssertionError(f"Its {task.metric} is not finite.")
    for name, picture in task.plots(examples, predict).items():
        if not (picture.figure if isinstance(picture, Animation) else picture).axes:
            raise AssertionError(f"The picture {name} is empty.")


PROPERTIES: list[Callable[[Trained], None]] = [
    it_learns_and_beats_the_baseline,
    saved_and_loaded_it_answers_the_same,
    resuming_is_exact,
    the_rest_of_the_batch_changes_no_prediction,
    recordings_are_answered_together_as_they_are_apart,
    the_future_and_the_labels_change_no_prediction,
    it_is_scored_and_drawn,
]

"""A model and its examples, ready to train: what a job and a benchmark's fold have in common."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import torch

from footfall.data.kinds import Data
from footfall.data.splits import SPLITS
from footfall.models.base import Config
from footfall.models.network import Network, build
from footfall.system.errors import DataError, FootfallError, UsageError, is_out_of_memory
from footfall.tasks.base import Examples, Task, examples_of, find_task
from footfall.training import devices, distributed, loop
from footfall.training.draws import Draws, redraw
from footfall.training.evaluation import check_outputs
from footfall.training.model_size import within_memory

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trainer:
    network: Network[Config, Task]
    train: Examples
    validation: Examples
    test: Examples
    data: Data
    draws: Draws | None = None

    @classmethod
    def drawing(cls, config: Config, task_settings: Mapping[str, Any], draws: Draws) -> Self:
        sample = draws.sample
        try:
            return replace(cls.prepare(config, task_settings, sample), draws=draws)
        except DataError as error:
            raise DataError(f"{draws.describe()} {error}".strip()) from None

    @classmethod
    def prepare(cls, config: Config, task_settings: Mapping[str, Any], data: Data) -> Self:
        question = find_task(config.task)
        if question.kind != data.kind:
            raise UsageError(f"{config.name} needs {question.kind}, but this dataset holds {data.kind}.")
        devices.choose(config.device)
        task = question.from_data(data, task_settings)
        examples = {split: examples_of(task, data, split) for split in SPLITS}
        if empty := [split for split, own in examples.items() if not len(own)]:
            raise DataError(
                f"The data is too little: it gives no {' or '.join(empty)} examples. {data.advice()}"
            )
        with within_memory(config.name):
            network = build(config, task)
        network.fit_normalization(examples["train"])
        check_outputs(task, examples["validation"], network.infer)
        return cls(network, **examples, data=data, draws=None)

    def fit(self, **options: Any) -> loop.Fit:
        """`options` are those of `loop.fit`. When memory runs out, it goes on from the checkpoint in smaller pieces."""
        network, config = self.network, self.network.config
        first_weights = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
        pieces = min(max(config.accumulate, config.processes), config.batch_size)
        with devices.claim_gpus(config.device, config.processes) as gpus:
            while True:
                try:
                    if config.processes > 1:
                        return distributed.fit(network, self.data, self.draws, gpus, pieces=pieces, **options)
                    return loop.fit(
                        network,
                        self.train,
                        self.validation,
                        redraw=redraw(network, self.draws),
                        pieces=pieces,
                        **options,
                    )
                except Exception as error:
                    if not is_out_of_memory(error):
                        raise
                if pieces == config.batch_size:
                    raise FootfallError(
                        "A single example does not fit in the device's memory. Try a smaller model."
                    )
                pieces = min(2 * pieces, config.batch_size)
                log.warning("Out of memory. Each batch is now cut into %d pieces.", pieces)
                network.load_state_dict(first_weights)
                torch.cuda.empty_cache()

"""A model and its examples, ready to train: what a job and a benchmark's fold have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from footfall import tasks
from footfall.data.kinds import Data
from footfall.data.splits import SPLITS
from footfall.errors import DataError, UsageError
from footfall.models import Config
from footfall.models._network import Network, build
from footfall.tasks import Examples, Task, examples_of
from footfall.training import devices, loop, replicas
from footfall.training.model_size import within_memory


@dataclass(frozen=True)
class Trial:
    network: Network[Config, Task]
    train: Examples
    validation: Examples
    test: Examples
    data: Data

    @classmethod
    def prepare(cls, config: Config, task_settings: Mapping[str, Any], data: Data) -> Self:
        question = tasks.find(config.task)
        if question.kind != data.kind:
            raise UsageError(f"{config.name} needs {question.kind}, but this dataset holds {data.kind}.")
        devices.choose(config.device)
        task = question.pose(data, task_settings)
        examples = {split: examples_of(task, data, split) for split in SPLITS}
        if empty := [split for split, found in examples.items() if not len(found)]:
            raise DataError(
                f"The data is too little: it gives no {' or '.join(empty)} examples. {data.advice()}"
            )
        with within_memory(config.name):
            network = build(config, task)
        network.adapt(examples["train"])
        return cls(network, **examples, data=data)

    def fit(self, **options: Any) -> loop.Fit:
        config = self.network.config
        with devices.claimed(config.device, config.processes) as cards:
            if config.processes > 1:
                return replicas.fit(self.network, self.data, cards, **options)
            return loop.fit(self.network, self.train, self.validation, **options)

"""A model on disk: safetensors weights, JSON settings, and an input with its output to check them by.

This is also MLflow's loader module, so it imports only what prediction needs.
"""

import io
import json
import pkgutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save

from footfall.models.base import Config
from footfall.models.network import Network, build
from footfall.plugins.discovery import importable_name
from footfall.system.errors import BrokenModel, DataError, UsageError
from footfall.tasks.base import Examples, Task
from footfall.training import devices
from footfall.training.evaluation import seeded

FORMAT = 2  # Each version is loaded by the code that it carries, so this reads no other.


@dataclass(frozen=True)
class StoredModel:
    network: Network[Config, Task]
    task: Task
    seen: Mapping[str, list[str]]  # the `groups` that it and its ancestors learned from, and their `digests`

    def predict(self, model_input: Any, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """The same input always gets the same answer. The argument names are MLflow's."""
        return self.answer(*self.question(model_input, params))

    def question(
        self, model_input: Any, params: Mapping[str, Any] | None
    ) -> tuple[pd.DataFrame, Mapping[str, Any]]:
        """A table of plain cells, and options of the right types."""
        usual, options = self.task.answer_options, params or {}
        for key, value in options.items():
            if key not in usual:
                raise UsageError(f"This model has no setting {key!r}. It has: {', '.join(usual) or 'none'}.")
            if type(value) is not type(usual[key]):
                raise UsageError(f"{key} takes a value such as {usual[key]!r}, not {value!r}.")
        table = pd.DataFrame(model_input).reset_index(drop=True)
        if table.columns.has_duplicates:
            raise DataError(f"The column {table.columns[table.columns.duplicated()][0]} is there twice.")
        for column in table.select_dtypes(object, exclude="str").columns.difference(self.task.list_columns):
            if table[column].map(type).isin([list, dict]).any():
                raise DataError(f"The column {column} takes one value a row.")
        return table, options

    def answer(self, table: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
        with seeded(next(self.network.parameters()).device, 0):
            return self.task.answer(table, self.network.infer, **options)

    def unseen(self, groups: pd.DataFrame) -> list[str]:
        """The test groups that this model has not learned from, under any name."""
        known = groups.index.isin(self.seen["groups"]) | groups["digest"].isin(self.seen["digests"])
        return list(groups.index[(groups["split"] == "test") & ~known])

    def example(self, examples: Examples) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A question with its answer. Good data has a few examples that would be refused on their own."""
        *others, last = np.roll(np.arange(len(examples)), -(len(examples) // 2))[:: len(examples) // 100 + 1]
        for index in others:
            with suppress(DataError):
                return (question := self.task.input_example(examples, index)), self.predict(question)
        return (question := self.task.input_example(examples, last)), self.predict(question)

    def save(self, folder: Path, examples: Examples) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        config, state = self.network.config, self.network.cpu().state_dict()
        (folder / "weights.safetensors").write_bytes(
            save({k: v.contiguous().clone() for k, v in state.items()})
        )
        (folder / "seen.json").write_text(json.dumps(self.seen))
        question, answer = self.example(examples)
        question.to_parquet(folder / "check-input.parquet")
        answer.to_parquet(folder / "check-output.parquet")
        document = {
            "format": FORMAT,
            "model": config.name,
            "config_class": _class_path(config),
            "config": config.model_dump(mode="json"),
            "task_class": _class_path(self.task),
            "task": self.task.model_dump(mode="json"),
            "limits": self.task.limits,
        }
        (folder / "model.json").write_text(json.dumps(document, indent=1))

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / "model.json").read_bytes())
        config = _class(stored["config_class"])(**stored["config"])
        task = _class(stored["task_class"])(**stored["task"], limits=stored["limits"])
        network = build(config, task)
        network.load_state_dict(load_file(folder / "weights.safetensors"))
        return cls(network, task, json.loads((folder / "seen.json").read_bytes())).checked(folder)

    def checked(self, folder: Path) -> Self:
        answer = self.predict(pd.read_parquet(folder / "check-input.parquet"))
        answer = pd.read_parquet(io.BytesIO(answer.to_parquet()))
        expected = pd.read_parquet(folder / "check-output.parquet")
        try:
            pd.testing.assert_frame_equal(answer, expected, check_dtype=False, rtol=1e-3, atol=1e-3)
        except AssertionError as difference:
            raise BrokenModel("It no longer gives the answer that was stored with it.") from difference
        return self

    def to(self, device: torch.device) -> Self:
        self.network.to(device)
        return self


def _class_path(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__qualname__}"


def _class(path: str) -> Any:
    return pkgutil.resolve_name(importable_name(path))


def _load_pyfunc(data_path: str) -> StoredModel:
    return StoredModel.load(Path(data_path)).to(devices.choose("auto"))

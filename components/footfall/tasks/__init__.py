"""One package a question. Its `task` module names the class as `TASK`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, cast

from footfall import plugins
from footfall.records import Record

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from matplotlib.figure import Figure
    from numpy.typing import NDArray
    from torch import Tensor

Tensors = dict[str, "Tensor"]
Predict = Callable[[Tensors], Tensors]


class Examples(Protocol):
    def __len__(self) -> int: ...

    def batch(self, indices: NDArray[np.int64]) -> tuple[Tensors, Tensors]:
        """The inputs and the targets of these examples, on the CPU."""


def chunks(examples: Examples, size: int) -> Iterator[NDArray[np.int64]]:
    """The indices of all examples, in order, `size` at a time."""
    import numpy as np

    return (np.arange(start, min(start + size, len(examples))) for start in range(0, len(examples), size))


@dataclass(frozen=True)
class Scores:
    """A row for each thing scored: its `group`, its label in each column of `slices`, and metrics."""

    table: pd.DataFrame
    slices: tuple[str, ...] = ()
    whole: Mapping[str, float] = field(default_factory=dict)  # metrics that are no mean over rows

    def means(self) -> dict[str, float]:
        rows = self.table.drop(columns=["group", *self.slices]).mean(skipna=False)
        return {name: float(value) for name, value in {**rows, **self.whole}.items()}

    def by_slice(self) -> dict[str, Scores]:
        """Keyed like `crowd: dense`."""
        return {
            f"{column}: {label}": Scores(rows, self.slices)
            for column in self.slices
            for label, rows in self.table.groupby(column, observed=True)
        }


@dataclass(frozen=True)
class Film:
    """An animation: `draw(n)` changes `figure` to its nth frame."""

    figure: Figure
    draw: Callable[[int], None]
    frames: int
    seconds_a_frame: float


class Task(Record, ABC):
    """A question asked of one kind of data. Its fields say all that a model must know, and it has no weights."""

    name: ClassVar[str]
    kind: ClassVar[str]
    metric: ClassVar[str]  # the one that decides promotion
    higher_is_better: ClassVar[bool]
    benchmark_seeds: ClassVar[int] = 1  # a benchmark reports their median
    answer_options: ClassVar[Mapping[str, int | float | str | bool]] = {}  # of `answer`, with their defaults
    list_columns: ClassVar[tuple[str, ...]] = ()  # of `answer`'s table, whose cells may hold several values

    @classmethod
    @abstractmethod
    def pose(cls, data: Any, settings: Mapping[str, Any]) -> Self:
        """The question for this data. It may look at training and validation groups only."""

    @abstractmethod
    def examples(self, data: Any, groups: Collection[str], *, training: bool = False) -> Examples:
        """The examples that lie within these groups. Training may use some that cannot be scored."""

    @abstractmethod
    def score(self, examples: Any, predict: Predict, *, brief: bool = False) -> Scores:
        """Rows come in the same order for any `predict`. With `brief`, only the deciding metric is needed."""

    @abstractmethod
    def baseline(self, data: Any) -> tuple[str, Predict]:
        """A trivial predictor that a model must beat, and its name."""

    @abstractmethod
    def pictures(self, examples: Any, predict: Predict) -> Mapping[str, Figure | Film]: ...

    @abstractmethod
    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        """Predict in the user's terms, without ground truth: what a stored model does."""

    @abstractmethod
    def probe(self, examples: Any) -> pd.DataFrame:
        """A small input for `answer`, stored with the model and checked whenever it is loaded."""

    def thinned(self, examples: Any) -> Examples:
        """Enough of the validation examples to follow training by."""
        return cast(Examples, examples)

    def padded(self, inputs: Tensors, targets: Tensors) -> tuple[Tensors, Tensors]:
        """A training batch in one of a few shapes, for an accelerator. Padding changes no loss."""
        return inputs, targets

    def summary(self) -> dict[str, Any]:
        """The fields that are fit to show."""
        return self.model_dump(
            include={name for name, about in type(self).model_fields.items() if about.repr}
        )

    def adopt(self, other: Self, predict: Predict) -> Predict | None:
        """`predict` of a model that was built for `other`, made fit for this task's examples, if it can be."""
        return predict if self == other else None


def examples_of(task: Task, data: Any, split: str) -> Examples:
    examples = task.examples(data, data.names(split), training=split == "train")
    return task.thinned(examples) if split == "validation" else examples


def module_of(name: str) -> str:
    return plugins.module_name("tasks", name, "task") + ".task"


def find(name: str) -> type[Task]:
    task: type[Task] = import_module(module_of(name)).TASK
    return task

"""What every task must do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, cast

from pydantic import Field

from footfall.plugins import discovery
from footfall.system.errors import UsageError
from footfall.system.records import BoundedRecord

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


def count_of(table: pd.DataFrame, *keys: str) -> int:
    """The number of distinct values in those of these columns that the table has."""
    present = [key for key in keys if key in table]
    return len(table) - int(table.duplicated(present).sum()) if present else 1


@dataclass(frozen=True)
class Scores:
    """A row for each thing scored: its `group`, its label in each column of `slices`, and metrics."""

    table: pd.DataFrame
    slices: tuple[str, ...] = ()
    whole: Mapping[str, float] = field(default_factory=dict)  # metrics that are no mean over rows

    def means(self) -> dict[str, float]:
        rows = self.table.drop(columns=["group", *self.slices]).mean(skipna=False)
        return {name: float(value) for name, value in {**rows, **self.whole}.items()}

    def standard_error(self, metric: str) -> float:
        """Of a metric's mean: between groups, or between rows where that is larger or there is one group."""
        errors = self.table.groupby("group", observed=True)[metric].mean().sem(), self.table[metric].sem()
        return max((float(error) for error in errors if error > 0), default=0.0)

    def by_slice(self) -> dict[str, Scores]:
        """Keyed like `crowd: dense`."""
        return {
            f"{column}: {label}": Scores(rows, self.slices)
            for column in self.slices
            for label, rows in self.table.groupby(column, observed=True)
        }


@dataclass(frozen=True)
class Animation:
    """An animation: `draw(n)` changes `figure` to its nth frame."""

    figure: Figure
    draw: Callable[[int], None]
    frames: int
    frame_seconds: float


class Task(BoundedRecord, ABC):
    """A question asked of one kind of data. Its fields say all that a model must know, and it has no weights."""

    plugin_kind: ClassVar[str] = "task"
    name: ClassVar[str]
    kind: ClassVar[str]
    metric: ClassVar[str]  # the one that decides promotion
    higher_is_better: ClassVar[bool]
    simulation: ClassVar[str | None] = None  # what the demo and `footfall check` train its models on
    benchmark_seeds: ClassVar[int] = 1  # a benchmark reports their median
    answer_options: ClassVar[Mapping[str, int | float | str | bool]] = {}  # of `answer`, with their defaults
    list_columns: ClassVar[tuple[str, ...]] = ()  # of `answer`'s table, whose cells may hold several values

    # The checks that its dataset's suite has relaxed, and that `answer` relaxes too. They are stored apart.
    limits: dict[str, tuple[float, float, float]] = Field(default_factory=dict, exclude=True, repr=False)

    @classmethod
    @abstractmethod
    def from_data(cls, data: Any, settings: Mapping[str, Any]) -> Self:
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
    def answer(self, table: pd.DataFrame, predict: Predict, **options: Any) -> pd.DataFrame:
        """Predict in the user's terms, without ground truth: what a stored model does."""

    @abstractmethod
    def input_example(self, examples: Any, index: int) -> pd.DataFrame:
        """One example as an input for `answer`. It is stored with the model, and checked whenever that is loaded."""

    def output_shapes(self, inputs: Tensors) -> Mapping[str, tuple[int | str, ...]]:
        """What `predict` must return for this batch. A size that is a name may be any."""
        return {}

    def plots(self, examples: Any, predict: Predict) -> Mapping[str, Figure | Animation]:
        """Pictures of how a model does on the holdout, for its run."""
        return {}

    def plot_answer(self, question: pd.DataFrame, answer: pd.DataFrame) -> Figure:
        """The picture of `predict --plot`."""
        raise UsageError(f"The task {self.name} cannot draw its answers. Leave out --plot.")

    def answer_size(self, table: pd.DataFrame, **options: Any) -> int:
        """The most values that the answer can hold, so that a server can refuse before it begins."""
        return int(table.size)

    def subsample_validation(self, examples: Any) -> Examples:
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

    def adapt_predictor(self, other: Self, predict: Predict) -> Predict | None:
        """`predict` of a model that was built for `other`, made fit for this task's examples, if it can be."""
        return predict if self.model_dump() == other.model_dump() else None


def examples_of(task: Task, data: Any, split: str) -> Examples:
    examples = task.examples(data, data.names(split), training=split == "train")
    return task.subsample_validation(examples) if split == "validation" else examples


def find_task(name: str) -> type[Task]:
    task: type[Task] = discovery.find("task", name)
    return task

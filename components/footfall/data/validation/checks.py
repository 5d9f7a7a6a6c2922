"""What data must be like. Great Expectations checks a dataset, and `require` checks a question to a model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from footfall.system.errors import DataError

FINITE = float(np.finfo(np.float32).max)
Limits = Mapping[
    str, tuple[float, float, float]
]  # by column: the low, high and mostly of a rule that was relaxed


@dataclass(frozen=True)
class Between:
    """No value is missing, and `mostly` of them lie in the range."""

    column: str
    low: float = -FINITE
    high: float = FINITE
    mostly: float = 1


@dataclass(frozen=True)
class HasRows:
    at_least: int = 1


@dataclass(frozen=True)
class Check:
    statement: str  # what should be true
    cause: str  # the likely one when it is not, with its remedy
    rules: Sequence[Any]  # Between, HasRows or any of Great Expectations' own


@dataclass(frozen=True)
class TableChecks:
    """Checks on one table. A failing row is shown by its `shown` columns, or by all."""

    name: str
    table: pd.DataFrame
    checks: Sequence[Check]
    shown: Sequence[str] = ()

    def extremes(self) -> "TableChecks":
        """Only the numbers, in the rows where one is at its least or greatest. NaN counts as both."""
        numbers = self.table.select_dtypes("number")
        columns = [column.to_numpy() for _, column in numbers.items() if len(column)]
        rows = sorted({row for values in columns for row in (values.argmin(), values.argmax())})
        return replace(self, table=numbers.iloc[rows])


Tables = Callable[[Any], Iterable[TableChecks]]


class Checker:
    plugin_kind = "check"

    def __init__(self, name: str, kind: str, tables: Tables, on_labels: Tables) -> None:
        self.name, self.kind, self.tables, self.on_labels = name, kind, tables, on_labels
        self.__module__ = tables.__module__


def check(kind: str, name: str = "", *, on_labels: Tables = lambda labels: ()) -> Callable[[Tables], Checker]:
    """Decorate a function that takes some files' data of this kind, and yields `TableChecks`.

    `on_labels` yields more from those files' labels together with the rest of the dataset's.
    """
    return lambda tables: Checker(name or tables.__name__, kind, tables, on_labels)


def require(
    columns: Mapping[str, Any] | pd.DataFrame, checks: Iterable[Check], limits: Limits, units: str
) -> None:
    """Refuse a question that fails a check. Each row has a `name`. `units` are those that the model takes."""
    for each in checks:
        for rule in each.rules:
            low, high, mostly = limits.get(rule.column, (rule.low, rule.high, rule.mostly))
            values = np.asarray(columns[rule.column], dtype=float)
            inside = (low <= values) & (values <= high)
            if inside.sum() < mostly * len(inside):
                row = int(inside.argmin())
                where = f" in {name}" if (name := np.asarray(columns["name"])[row]) else ""
                raise DataError(
                    f"The model was trained on data in which {each.statement}. Here {rule.column} is "
                    f"{values[row]:.3g}{where}, and must be {describe_range(low, high)}. It takes {units}. {each.cause}"
                )


def describe_range(low: float | None, high: float | None) -> str:
    has_low, has_high = low is not None and low > -FINITE, high is not None and high < FINITE
    if has_low and has_high:
        return f"from {low:g} to {high:g}"
    return f"at least {low:g}" if has_low else f"at most {high:g}" if has_high else "finite"

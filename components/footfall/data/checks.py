"""What data must be like. Great Expectations checks a dataset, and `require` checks a question to a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from footfall.errors import DataError

FINITE = float(np.finfo(np.float32).max)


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
    rules: Sequence[Between | HasRows]


@dataclass(frozen=True)
class Suite:
    """Checks on one table. A failing row is shown by its `shown` columns."""

    table: pd.DataFrame
    checks: Sequence[Check]
    shown: Sequence[str] = field(default_factory=tuple)


def require(columns: Mapping[str, Any] | pd.DataFrame, checks: Iterable[Check], units: str) -> None:
    """Refuse a question that fails a check. Each row has a `name`. `units` are those that the model takes."""
    for check in checks:
        for rule in check.rules:
            assert isinstance(rule, Between)
            values = np.asarray(columns[rule.column], dtype=float)
            inside = (rule.low <= values) & (values <= rule.high)
            if inside.sum() < rule.mostly * len(inside):
                row = int(inside.argmin())
                where = f" in {name}" if (name := np.asarray(columns["name"])[row]) else ""
                raise DataError(
                    f"The model was trained on data in which {check.statement}, but {rule.column} is "
                    f"{values[row]:.3g}{where}. It takes {units}. {check.cause}"
                )

"""How many impossible rows a file may have, and what is said of them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from footfall.system.errors import DataError

FEW = 0.02  # the share of a recording's rows that may become gaps
SHOWN = 10
ERA = (
    1e8  # seconds, about three years. A time further than this from most others is in another unit, or zero.
)
Places = Callable[[str, Sequence[int]], str]  # from a recording and some of its rows to `a.csv, lines 4, 9`


def impossible_times(time: NDArray[np.float64]) -> NDArray[np.bool_]:
    middle = usual(time)
    return np.asarray(~((middle - ERA <= time) & (time <= middle + ERA)))


def usual(values: NDArray[np.float64]) -> float:
    """The median of enough of the finite values."""
    some = values[:: len(values) // 5000 + 1]
    return float(np.median(finite)) if len(finite := some[np.isfinite(some)]) else 0.0


def note(count: int, rows: int, what: str, where: str) -> str:
    """`where` names the file, and the first SHOWN of them. More than a few refuse the file."""
    where += f" and {count - SHOWN:,} more" if count > SHOWN else ""
    if count > FEW * rows:
        raise DataError(
            f"{where}: {count:,} of {rows:,} rows have an impossible {what}, and at most {FEW:.0%} may. "
            "Correct them, or leave those cells empty."
        )
    outcome = "One row has" if count == 1 else f"{count:,} rows have"
    return f"{where}: {outcome} an impossible {what}, and became {'a gap' if count == 1 else 'gaps'}."

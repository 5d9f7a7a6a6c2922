"""Lengths of time as people type and read them."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
PART = r"(\d+(?:\.\d+)?)\s*([dhms])\s*"


def seconds(value: str | float) -> float:
    """Read `90`, `90s`, `5m` or `1h30m`."""
    if isinstance(value, str) and re.fullmatch(f"(?:{PART})+", value):
        return sum(float(count) * UNITS[unit] for count, unit in re.findall(PART, value))
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"{value!r} is not a duration such as 90s, 5m or 1h30m") from None


def format_duration(elapsed: float) -> str:
    """The largest unit that fits twice: `45s`, `12m`, `3d`."""
    unit = next((unit for unit, size in UNITS.items() if elapsed >= 2 * size), "s")
    return f"{elapsed / UNITS[unit]:.0f}{unit}"


Duration = Annotated[float, BeforeValidator(seconds), Field(gt=0)]

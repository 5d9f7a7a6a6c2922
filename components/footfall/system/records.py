"""Frozen records, and their validation errors as sentences."""

import hashlib
import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from footfall.system.errors import UsageError

LARGEST = 10**9


def short_hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


class Record(BaseModel):
    """An immutable value that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Mapping[str, Any], where: str) -> Self:
        """Validate what a user wrote. A mistake names `where` and the key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = []
            for detail in error.errors():
                key = ".".join(str(part) for part in detail["loc"] if part != "[key]")
                problem = detail["msg"].removeprefix("Value error, ")
                if detail["type"] == "extra_forbidden":
                    known = sorted(cls.model_fields) if len(detail["loc"]) == 1 else []
                    known = get_close_matches(key, known, n=1) or known
                    problem = "no such key" + (f"; try {', '.join(known)}" if known else "")
                elif detail["type"] not in ("missing", "value_error"):
                    problem += f", not {detail['input']!r}"
                problems.append(f"{key}: {problem}" if key else problem)
            raise UsageError(f"{where}: {'; '.join(problems)}.") from None


class BoundedRecord(Record):
    """Settings whose numbers become sizes and factors, which must not overflow."""

    @model_validator(mode="after")
    def _within_reason(self) -> Self:
        for name, value in self:
            if name not in ("seed", "budget") and isinstance(value, int | float) and abs(value) > LARGEST:
                raise ValueError(f"{name} may be at most {LARGEST:,}")
        return self

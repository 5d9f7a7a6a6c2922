"""Frozen records, and their validation errors as sentences."""

import hashlib
import json
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from footfall.errors import UsageError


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
            for found in error.errors():
                key = ".".join(str(part) for part in found["loc"] if part != "[key]")
                problem = found["msg"].removeprefix("Value error, ")
                if found["type"] == "extra_forbidden":
                    known = sorted(cls.model_fields) if len(found["loc"]) == 1 else []
                    known = get_close_matches(key, known, n=1) or known
                    problem = "no such key" + (f"; try {', '.join(known)}" if known else "")
                elif found["type"] not in ("missing", "value_error"):
                    problem += f", not {found['input']!r}"
                problems.append(f"{key}: {problem}" if key else problem)
            raise UsageError(f"{where}: {'; '.join(problems)}.") from None

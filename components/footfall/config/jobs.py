"""A job as params.yaml has it: a model, a dataset and settings."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from pydantic import Field, field_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall.system.errors import UsageError
from footfall.system.records import Record, short_hash


class JobConfig(Record):
    model: str
    dataset: str
    settings: dict[str, Any] = Field(default_factory=dict)  # Keys that begin with `task.` go to the task.
    trials: int = Field(default=0, ge=0, le=1000)  # With any, it is a sweep.

    @field_validator("settings")
    @classmethod
    def _as_json(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """YAML has dates, and JSON has none."""
        return {
            key: value.isoformat() if isinstance(value, date) else value for key, value in settings.items()
        }

    def key(self) -> str:
        """The same for this job whatever its data and code."""
        return short_hash(self.model_dump())


def assignments(pairs: Iterable[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs. Values mean what they would in params.yaml."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise UsageError(f"{pair!r} is not KEY=VALUE.")
        try:
            settings[key.strip()] = YAML(typ="safe").load(value)
        except YAMLError:
            raise UsageError(f"The value in {pair!r} is not a number, a word or a [list].") from None
    return settings

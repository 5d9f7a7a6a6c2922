"""A job is a model, a dataset and settings. Its fingerprint says whether it has been done before."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from pydantic import Field
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from footfall import models, sources, tasks
from footfall.errors import UsageError
from footfall.records import Record, short_hash

TASK_PREFIX = "task."


def assignments(pairs: Iterable[str]) -> dict[str, Any]:
    """Read KEY=VALUE pairs. Values mean what they would in params.yaml."""
    found = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise UsageError(f"{pair!r} is not KEY=VALUE.")
        try:
            found[key.strip()] = YAML(typ="safe").load(value)
        except YAMLError:
            raise UsageError(f"The value in {pair!r} is not a number, a word or a [list].") from None
    return found


class Fingerprint(Record):
    data: str
    settings: str
    code: str

    def __str__(self) -> str:
        return short_hash(self.model_dump())


class Job(Record):
    model: str
    dataset: str
    settings: dict[str, Any] = Field(default_factory=dict)  # Keys that begin with `task.` go to the task.
    trials: int = Field(default=0, ge=0, le=1000)  # With any, it is a sweep.

    @classmethod
    def typed(
        cls, model: str, dataset: str, pairs: Iterable[str], budget: str | None = None, trials: int = 0
    ) -> Self:
        """From a command line or a form."""
        settings = assignments(pairs) | ({"budget": budget} if budget else {})
        job = cls.parse(
            {"model": model, "dataset": dataset, "settings": settings, "trials": trials}, "The job"
        )
        job.config()
        return job

    @property
    def task(self) -> str:
        return models.find(self.model).task

    @property
    def name(self) -> str:
        """The registered model whose champion this job challenges."""
        return f"{self.dataset}-{self.task}"

    def with_settings(self, more: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"settings": {**self.settings, **more}})

    def config(self) -> models.Config:
        own = {key: value for key, value in self.settings.items() if not key.startswith(TASK_PREFIX)}
        return models.find(self.model).resolve(own)

    def task_settings(self) -> dict[str, Any]:
        return {k.removeprefix(TASK_PREFIX): v for k, v in self.settings.items() if k.startswith(TASK_PREFIX)}

    def key(self) -> str:
        """The same for this job whatever its data and code."""
        return short_hash(self.model_dump())

    def fingerprint(self, data_hash: str) -> Fingerprint:
        config = self.config()
        code = (
            config.__module__,
            config.network_module(),
            tasks.module_of(self.task),
            "footfall.training.trial",
        )
        searched = [self.trials, sorted(self.settings)] if self.trials else []
        return Fingerprint(
            data=data_hash,
            settings=short_hash([self.model, config.model_dump(), self.task_settings(), *searched]),
            code=sources.fingerprint(*code),
        )

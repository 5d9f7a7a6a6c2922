"""A job with its model looked up, and all that a machine needs to know to run it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from footfall.config.jobs import JobConfig, assignments
from footfall.config.params import GateConfig
from footfall.data.store.versions import Version
from footfall.models.base import Config, find_model
from footfall.plugins import code_fingerprint, discovery
from footfall.registry.provenance import Fingerprint
from footfall.system.files import digest_of
from footfall.system.records import Record, short_hash

TASK_PREFIX = "task."


class Job(JobConfig):
    @classmethod
    def from_form(
        cls, model: str, dataset: str, pairs: Iterable[str], budget: str = "", trials: int = 0
    ) -> Self:
        """`pairs` are KEY=VALUE. Mistakes in them are raised here."""
        settings = assignments(pairs) | ({"budget": budget} if budget else {})
        job = cls.parse(
            {"model": model, "dataset": dataset, "settings": settings, "trials": trials}, "The job"
        )
        job.config()
        return job

    @property
    def task(self) -> str:
        return find_model(self.model).task

    @property
    def name(self) -> str:
        """The registered model whose champion this job challenges."""
        return f"{self.dataset}-{self.task}"

    def with_settings(self, more: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"settings": {**self.settings, **more}})

    def config(self) -> Config:
        own = {key: value for key, value in self.settings.items() if not key.startswith(TASK_PREFIX)}
        return find_model(self.model).resolve(own)

    def task_settings(self) -> dict[str, Any]:
        return {k.removeprefix(TASK_PREFIX): v for k, v in self.settings.items() if k.startswith(TASK_PREFIX)}

    def modules(self) -> list[str]:
        """Those that define its model and its task."""
        config = find_model(self.model)
        return [config.__module__, config.network_module(), discovery.module_of("task", self.task)]

    def code_fingerprint(self) -> str:
        return code_fingerprint.fingerprint(*self.modules(), "footfall.training.trainer")

    def fingerprint(self, data_hash: str) -> Fingerprint:
        searched = [self.trials, sorted(self.settings)] if self.trials else []
        settings = short_hash([self.model, self.config().model_dump(), self.task_settings(), *searched])
        return Fingerprint(data=data_hash, settings=settings, code=self.code_fingerprint())


class ExternalWeights(Record):
    """Weights that were trained elsewhere."""

    file: Path
    trained_on: list[str]  # `none`, `train`, `all`, or the names of other datasets


class JobRequest(Record):
    job: Job
    data: Version
    gate: GateConfig
    force: bool = False
    seconds: float | None = None  # that training may take, of the night's
    weights: ExternalWeights | None = None  # in place of training

    def fingerprint(self) -> Fingerprint:
        own = self.job.fingerprint(self.data.hash)
        if not self.weights:
            return own
        settings = short_hash([own.settings, digest_of(self.weights.file), self.weights.trained_on])
        return own.model_copy(update={"settings": settings})

"""The state of a workspace, at a glance."""

from contextlib import suppress
from datetime import datetime

from pydantic import Field

from footfall.config import params
from footfall.config.links import Links
from footfall.config.workspace import Workspace
from footfall.data.store import versions
from footfall.data.store.versions import Quarantined
from footfall.pipeline.nights import Night
from footfall.registry import health, history
from footfall.registry.client import Registry
from footfall.system.errors import FootfallError
from footfall.system.records import Record


class Champion(Record):
    name: str
    version: int
    since: datetime | None
    problem: str | None  # why it does not load, and what to do
    model: str | None = None  # The rest is missing where something else registered it.
    metric: str | None = None
    metrics: dict[str, float | None] = Field(default_factory=dict)
    baseline: dict[str, float | None] = Field(default_factory=dict)


class Status(Record):
    champions: list[Champion]
    quarantined: dict[str, list[Quarantined]]  # by dataset
    servers: Links | None
    last_night: Night | None
    next_night: datetime | None


def quarantined(workspace: Workspace) -> dict[str, list[Quarantined]]:
    current = (versions.current(workspace, dataset) for dataset in params.load(workspace).datasets)
    return {version.dataset: version.quarantined for version in current if version and version.quarantined}


def champions(registry: Registry) -> list[Champion]:
    return [_champion(registry, model.name, model.champion) for model in registry.models() if model.champion]


def _champion(registry: Registry, name: str, version: int) -> Champion:
    made, since = registry.version(name, version).provenance, None
    with suppress(FootfallError):  # `problem` says why.
        since = history.read(registry, name).champion_history()[-1].time
    scores = made.model_dump(include={"model", "metric", "metrics", "baseline"}) if made else {}
    return Champion(name=name, version=version, since=since, problem=health.problem(registry, name), **scores)

"""The model that answers for a name, following its champion."""

import logging
from dataclasses import dataclass, replace

from footfall.registry import packaging
from footfall.registry.client import ModelVersion, Registry
from footfall.registry.stored import StoredModel

log = logging.getLogger("footfall")
POLL_SECONDS, RETRY_POLLS = 0.5, 10


@dataclass(frozen=True)
class Serving:
    entry: ModelVersion
    model: StoredModel
    champion: int | None  # the version that should answer
    problem: str | None = None  # why that one does not


class ChampionFollower:
    """One version answers until the next has loaded, and goes on answering if the next does not."""

    def __init__(self, registry: Registry, reference: str) -> None:
        self.registry, self.reference = registry, reference
        self.serving = self._load(registry.resolve(reference))
        self._polls = 0

    def refresh(self) -> None:
        before, wanted = self.serving, None
        self._polls += 1
        try:
            wanted = self.registry.resolve(self.reference)
            # A model that was deleted and registered again has the same numbers for other versions.
            if (wanted.version, wanted.source) == (before.entry.version, before.entry.source):
                self.serving = Serving(before.entry, before.model, wanted.version)
            elif not before.problem or wanted.version != before.champion or not self._polls % RETRY_POLLS:
                self.serving = self._load(wanted)
        except Exception as error:
            self.serving = replace(before, champion=wanted.version if wanted else None, problem=str(error))
            if self.serving.problem != before.problem:
                log.warning("v%d goes on answering. %s", before.entry.version, error)

    def _load(self, entry: ModelVersion) -> Serving:
        model = packaging.load(self.registry, entry.name, entry.version, "auto")
        log.info("v%d of %s answers.", entry.version, entry.name)
        return Serving(entry, model, entry.version)

"""Every decision about a champion, kept as numbered tags on its registered model."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import quote

from pydantic import Field

from footfall import locks
from footfall.records import Record
from footfall.registry.client import ALIAS, Registry

PREFIX, PENDING = "history.", "history-pending"
SKETCH = 500  # A holdout is remembered by at most this many of its groups: those with the smallest hashes.


class Event(Record):
    # `adopted` is a change to the alias that was made in MLflow itself.
    action: Literal["promoted", "rejected", "forced", "rollback", "adopted"]
    version: int | None  # the challenger, or the version restored
    reason: str
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    previous: int | None = None  # the champion until then
    figures: dict[str, float] = Field(default_factory=dict)
    attempt: int = 0  # on its holdout; 0 where no test was made
    holdout: list[str] = Field(default_factory=list)  # on a first attempt, the sketch of that holdout

    @property
    def decision(self) -> str:
        return "rejected" if self.action == "rejected" else "promoted"


@dataclass(frozen=True)
class History:
    events: list[Event]

    def reigns(self) -> list[Event]:
        """The events that crowned a champion, the present one's last, less those that were rolled back."""
        stack: list[Event] = []
        for event in self.events:
            if event.action == "rollback":
                back = max((n for n, reign in enumerate(stack) if reign.version == event.version), default=0)
                del stack[back:]
            if event.action != "rejected":
                stack.append(event)
        return stack

    def champion(self) -> int | None:
        return reigns[-1].version if (reigns := self.reigns()) else None

    def predecessors(self) -> list[int]:
        """The latest first."""
        earlier = (reign.version for reign in reversed(self.reigns()))
        return [version for version in earlier if version and version != self.champion()]

    def crowned(self) -> set[int]:
        """Every version that has ever been champion."""
        return {event.version for event in self.events if event.version and event.action != "rejected"}

    def rolled_back(self) -> set[int]:
        return {event.previous for event in self.events if event.action == "rollback" and event.previous}

    def decision(self, version: int) -> Event | None:
        return next((event for event in self.events if event.version == version), None)

    def attempt(self, groups: Collection[str]) -> tuple[int, list[str]]:
        """The number of the next test on this holdout, and its sketch if it counts as a new one."""
        now = sorted(hashlib.sha256(group.encode()).hexdigest()[:8] for group in groups)
        tests = [event for event in self.events if event.attempt]
        if tests:
            then = next(event.holdout for event in reversed(tests) if event.holdout)
            sample = [group for group in now if len(then) < SKETCH or group <= then[-1]]
            if 2 * len(set(sample) - set(then)) < len(sample):
                return tests[-1].attempt + 1, []
        return 1, now[:SKETCH]


def read(registry: Registry, name: str) -> History:
    """The history, made to agree with the alias first if it does not."""
    champion, tags = registry.state(name)
    history = _parse(tags)
    if PENDING not in tags and history.champion() == champion:
        return history
    with deciding(registry, name) as history:
        return history


@contextmanager
def deciding(registry: Registry, name: str) -> Iterator[History]:
    """The right to decide on a champion. Aliases have no compare-and-set, so decisions take turns."""
    with locks.held(registry.workspace, f"champion-{quote(name, safe='')}"):
        _finish(registry, name)
        champion, tags = registry.state(name)
        if (believed := _parse(tags).champion()) != champion:
            what = f"moved to v{champion}" if champion else "removed, or its version deleted,"
            reason = f"The alias was {what} outside Footfall."
            record(
                registry, name, Event(action="adopted", version=champion, reason=reason, previous=believed)
            )
            tags = registry.state(name)[1]
        yield _parse(tags)


def record(registry: Registry, name: str, event: Event) -> None:
    """Carry out a decision, while `deciding`. It is noted first, so that whoever comes next can finish it."""
    number = len(_parse(registry.state(name)[1]).events) + 1
    note = f"{PREFIX}{number:06d} {event.model_dump_json()}"
    registry.call("POST", "registered-models/set-tag", name=name, key=PENDING, value=note)
    _finish(registry, name)


def _finish(registry: Registry, name: str) -> None:
    if not (note := registry.state(name)[1].get(PENDING)):
        return
    key, _, value = note.partition(" ")
    event = Event.model_validate_json(value)
    version = {"name": name, "version": str(event.version)}
    if event.version and registry.has(name, event.version):
        if event.action != "rejected":
            registry.call("POST", "registered-models/alias", alias=ALIAS, **version)
        registry.call("PATCH", "model-versions/update", description=event.reason, **version)
    registry.call("POST", "registered-models/set-tag", name=name, key=key, value=value)
    registry.call("DELETE", "registered-models/delete-tag", name=name, key=PENDING)


def _parse(tags: dict[str, str]) -> History:
    return History([Event.model_validate_json(tags[key]) for key in sorted(tags) if key.startswith(PREFIX)])

"""Every decision about a champion, in one JSON file a registered model, in MLflow's artifact store.

The file belongs to no run, so nothing that can be deleted in MLflow's UI takes a part of it along.
"""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import quote

from pydantic import Field, ValidationError

from footfall.registry.client import ALIAS, RegisteredModel, Registry
from footfall.system.errors import FootfallError
from footfall.system.records import Record

FORMAT = 2
LONGEST_DESCRIPTION = 5000  # characters, in MLflow's database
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
    holdout: list[str] = Field(
        default_factory=list, repr=False
    )  # on a first attempt, the sketch of that holdout

    @property
    def decision(self) -> str:
        return "rejected" if self.action == "rejected" else "promoted"


class History(Record):
    format: int = Field(default=FORMAT, le=FORMAT)
    events: list[Event] = Field(default_factory=list)
    pending: Event | None = None  # a decision that is being carried out

    def champion_history(self) -> list[Event]:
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
        return reigns[-1].version if (reigns := self.champion_history()) else None

    def predecessors(self) -> list[int]:
        """The latest first."""
        earlier = (reign.version for reign in reversed(self.champion_history()))
        return [version for version in earlier if version and version != self.champion()]

    def promoted(self) -> set[int]:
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
    if not (model := registry.model(name)):
        return History()
    history = _load(registry, model)
    if not history.pending and history.champion() == model.champion:
        return history
    with locked_history(registry, name) as history:
        return history


@contextmanager
def locked_history(registry: Registry, name: str) -> Iterator[History]:
    """The right to decide on a champion. Aliases have no compare-and-set, so decisions take turns."""
    with registry.backend.lock(f"champion-{quote(name, safe='')}"):
        history = _load(registry, model := _model(registry, name))
        if history.pending:
            history = _carry_out(registry, model, history.events, history.pending)
        if (champion := registry.champion(name)) != history.champion():
            what = f"moved to v{champion}" if champion else "removed, or its version deleted,"
            reason = f"The alias was {what} outside Footfall."
            event = Event(action="adopted", version=champion, reason=reason, previous=history.champion())
            _save(registry, model, history := History(events=[*history.events, event]))
        yield history


def record(registry: Registry, name: str, event: Event) -> None:
    """Carry out a decision, while `locked_history`. It is saved first, so that whoever comes next can finish it."""
    events = _load(registry, model := _model(registry, name)).events
    _save(registry, model, History(events=events, pending=event))
    _carry_out(registry, model, events, event)


def describe(description: str, event: Event) -> str:
    """A version's description, led by the gate's reason. Whatever people have written there stays."""
    if event.action not in ("promoted", "rejected") or event.reason in description:
        return description
    both = f"{event.reason}\n\n{description}".strip()
    return both if len(both) <= LONGEST_DESCRIPTION else description


def path_of(name: str, created: int) -> str:
    """A model that is deleted and registered again numbers its versions anew, so it gets another file."""
    return f"history/{created}/{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:100]}.json"


def _carry_out(registry: Registry, model: RegisteredModel, events: list[Event], event: Event) -> History:
    if event.version and registry.has(model.name, event.version):
        version = {"name": model.name, "version": str(event.version)}
        # After a kill, someone may have moved the alias by hand. That stands.
        if event.action != "rejected" and model.champion == event.previous:
            registry.call("POST", "registered-models/alias", alias=ALIAS, **version)
        before = registry.version(model.name, event.version).description
        if (description := describe(before, event)) != before:
            registry.call("PATCH", "model-versions/update", description=description, **version)
    _save(registry, model, history := History(events=[*events, event]))
    return history


def _model(registry: Registry, name: str) -> RegisteredModel:
    if not (model := registry.model(name)):
        raise FootfallError(f"The registered model {name} has been deleted.")
    return model


def _existing_path(registry: Registry, model: RegisteredModel) -> str | None:
    """A model that was renamed keeps its time of creation, and so finds the file of its old name."""
    own = path_of(model.name, model.created)
    folder = own.rpartition("/")[0]
    paths = {f"{folder}/{name}" for name in registry.artifacts.sizes(folder) if name.endswith(".json")}
    if paths and own not in paths:
        return min(paths - {path_of(other.name, other.created) for other in registry.models()}, default=None)
    return own if paths else None


def _load(registry: Registry, model: RegisteredModel) -> History:
    if not (path := _existing_path(registry, model)):
        return History()
    try:
        return History.model_validate_json(registry.artifacts.read(path))
    except ValidationError:
        raise FootfallError(
            f"The history of {model.name} is damaged, or is from a later Footfall. It is {path} among MLflow's "
            "artifacts. Restore it from a backup, or delete it to begin a new history from today's champion."
        ) from None


def _save(registry: Registry, model: RegisteredModel, history: History) -> None:
    path = _existing_path(registry, model) or path_of(model.name, model.created)
    registry.artifacts.write(path, history.model_dump_json().encode())

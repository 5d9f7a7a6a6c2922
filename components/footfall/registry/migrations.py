"""Bringing what earlier releases stored in MLflow to today's formats. It runs before the server takes requests."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from mlflow import MlflowClient, MlflowException
from pydantic import ValidationError

from footfall.registry import history
from footfall.registry.history import Event, History

PENDING = "history-pending"


def history_from_tags(client: MlflowClient, write: Callable[[str, bytes], object]) -> None:
    """Format 1 of the history was numbered tags on the registered model. `write` stores an artifact.

    The tags go one by one, after the file is whole. A marker says that it is, in case this is cut short.
    """
    marker, models = "history-migrated", client.search_registered_models()
    everything = list(models)
    while models.token:
        everything += (models := client.search_registered_models(page_token=models.token))
    for model in everything:
        events = _events(model.tags)
        if events and marker not in model.tags:
            in_order = sorted({e.time: e for e in events.values()}.values(), key=lambda event: event.time)
            pending = in_order.pop() if events.get(PENDING) == in_order[-1] else None
            content = History(events=in_order, pending=pending).model_dump_json()
            write(history.path_of(model.name, model.creation_timestamp), content.encode())
            _restore_descriptions(client, model.name, list(events.values()))
            client.set_registered_model_tag(model.name, marker, "true")
        for key in [*events, marker] if events or marker in model.tags else []:
            client.delete_registered_model_tag(model.name, key)


def _events(tags: Mapping[str, str]) -> dict[str, Event]:
    """By tag. People's own tags are left alone, however they are named."""
    events = {}
    for key, value in tags.items():
        if key == PENDING or re.fullmatch(r"history\.\d{6}", key):
            with suppress(ValidationError):
                events[key] = Event.model_validate_json(value.partition(" ")[2] if key == PENDING else value)
    return events


def _restore_descriptions(client: MlflowClient, name: str, events: list[Event]) -> None:
    """A change of champion overwrote the gate's reason."""
    overwritten = {event.version for event in events if event.action not in ("promoted", "rejected")}
    for event in events:
        if event.version and event.version in overwritten:
            with suppress(MlflowException):  # The version has been deleted.
                before = client.get_model_version(name, str(event.version)).description or ""
                client.update_model_version(name, str(event.version), history.describe(before, event))

"""status, history, rollback and promote."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from footfall import cluster, params
from footfall.durations import spoken
from footfall.errors import FootfallError
from footfall.files import is_locked
from footfall.pipeline import nights
from footfall.registry import health
from footfall.registry import history as histories
from footfall.registry.client import Registry
from footfall.workspace import Workspace
from footfall_flows.servers import stack
from footfall_flows.servers.links import Links
from footfall_flows.terminal import Result, columns


@contextmanager
def _registry(workspace: Workspace) -> Iterator[Registry]:
    with stack.using(workspace):
        yield stack.registry(workspace)


def _ago(moment: datetime) -> str:
    return spoken((datetime.now(UTC) - moment).total_seconds())


def _champion(registry: Registry, name: str, version: int) -> dict[str, Any]:
    made, since = registry.version(name, version).provenance, None
    with suppress(FootfallError):  # `problem` says why.
        since = histories.read(registry, name).reigns()[-1].time
    scores = made.model_dump(include={"model", "metric", "metrics", "baseline"}) if made else {"metrics": {}}
    return {
        "name": name,
        "version": version,
        "since": since,
        **scores,
        "problem": health.problem(registry, name),
    }


def status(at: Path | None) -> Result:
    workspace = Workspace.find(at)
    night, up = params.load(workspace).nightly, cluster.of(workspace) or is_locked(workspace.lock("up"))
    serving = cluster.of(workspace) or (stack.running(workspace) and stack.in_use(workspace))
    links = Links.of(workspace) if serving else None
    champions: list[dict[str, Any]] = []
    if links or stack.has_registry(workspace):
        with _registry(workspace) as registry:
            champions = [
                _champion(registry, model.name, model.champion)
                for model in registry.models()
                if model.champion
            ]
    last, upcoming = nights.last(workspace), night.next() if up else None

    rows = [
        (
            c["name"],
            f"v{c['version']}",
            c.get("model"),
            f"{c['metric']} {c['metrics'][c['metric']]:.4g}" if c["metrics"] else "",
            c["since"] and _ago(c["since"]),
        )
        for c in champions
    ]
    lines = [
        columns(("champion", "version", "model", "holdout", "age"), rows) if rows else "No champions yet.",
        "",
        *(f"Needs attention: {c['problem']}" for c in champions if c["problem"]),
        f"Last night: {_ago(last.finished)} ago. {last.headline()} See {last.report}"
        if last
        else "Last night: none yet.",
        f"Next night: {upcoming:%a %d %b %H:%M %Z}."
        if upcoming
        else "Next night: none, until `footfall up` runs.",
        f"Prefect: {links.prefect}   MLflow: {links.mlflow}" if links else "The servers are down.",
    ]
    document = {
        "champions": champions,
        "servers": links and asdict(links),
        "last_night": last and last.model_dump(mode="json"),
        "next_night": upcoming,
    }
    return Result(document, "\n".join(lines))


def history(at: Path | None, name: str) -> Result:
    with _registry(Workspace.find(at)) as registry:
        registry.require(name)
        events = histories.read(registry, name).events
    rows = [
        (f"{e.time.astimezone():%Y-%m-%d %H:%M}", e.action, e.version and f"v{e.version}", e.reason)
        for e in events
    ]
    return Result(
        {"events": [event.model_dump(mode="json", exclude={"holdout"}) for event in events]},
        columns(("time", "action", "version", "reason"), rows),
    )


def rollback(at: Path | None, name: str, reason: str) -> Result:
    with _registry(Workspace.find(at)) as registry:
        from footfall.registry import promotion

        return _crowned(name, promotion.roll_back(registry, name, reason))


def promote(at: Path | None, name: str, version: int, reason: str) -> Result:
    with _registry(Workspace.find(at)) as registry:
        from footfall.registry import promotion

        return _crowned(name, promotion.force(registry, name, version, reason))


def _crowned(name: str, event: histories.Event) -> Result:
    document = {"name": name} | event.model_dump(mode="json", exclude={"holdout"})
    return Result(document, f"v{event.version} is the champion of {name}. {event.reason}")

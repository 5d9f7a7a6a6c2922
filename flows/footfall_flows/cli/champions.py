"""The commands that ask, show, change and tidy registered models."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from footfall.system.markup import number
from footfall_flows.cli.output import Result, columns
from footfall_flows.cli.parameters import Client, Count, Name, Reading, Settings, Version, parsed

if TYPE_CHECKING:
    from footfall.registry.history import Event

Reason = Annotated[str, Parameter(help="For the history.")]


def predict(
    name: Name,
    /,
    *paths: Annotated[
        Path, Parameter(required=True, help="They are read like the dataset's, unless options differ.")
    ],
    out: Annotated[Path, Parameter(help="A .csv, .parquet or .json file.")],
    plot: Annotated[
        list[Path] | None,
        Parameter(consume_multiple=(0, 1), help="Draw it, by default in a .png beside --out."),
    ] = None,
    settings: Settings = (),
    overwrite: Annotated[bool, Parameter(help="Replace files that are not earlier answers.")] = False,
    reading: Reading = Reading(),
    client: Client,
) -> Result:
    """Ask the champion, or NAME@VERSION, about raw files."""
    picture = None if plot is None else plot[-1] if plot else out.with_suffix(".png")
    result = client.predict(
        name,
        paths,
        out=out,
        settings=parsed(settings),
        plot=picture,
        overwrite=overwrite,
        **reading.options(),
    )
    drawn = f", and drew them in {picture}" if picture else ""
    wrote = f"v{result.version} of {result.name} wrote {result.rows:,} rows to {out}{drawn}."
    return Result(result, "\n".join([*result.notes, wrote]))


def status(*, client: Client) -> Result:
    """Show the champions, the last night and the next."""
    from footfall.data.store import wording

    state = client.status()
    rows = [
        (
            c.name,
            f"v{c.version}",
            c.model,
            c.metric and f"{c.metric} {number(c.metrics[c.metric])}",
            c.since and _ago(c.since),
        )
        for c in state.champions
    ]
    last, upcoming, links = state.last_night, state.next_night, state.servers
    lines = [
        columns(("champion", "version", "model", "holdout", "age"), rows) if rows else "No champions yet.",
        "",
        *(f"Needs attention: {champion.problem}" for champion in state.champions if champion.problem),
        *(line for files in state.quarantined.values() for line in wording.describe_quarantine(files, 3)),
        f"Last night: {_ago(last.finished)} ago. {last.headline()} See {last.report}"
        if last
        else "Last night: none yet.",
        f"Next night: {upcoming:%a %d %b %H:%M %Z}."
        if upcoming
        else "Next night: none, until `footfall up` runs.",
        f"Prefect: {links.prefect}   MLflow: {links.mlflow}" if links else "The servers are down.",
    ]
    return Result(state, "\n".join(lines))


def history(name: Name, /, *, client: Client) -> Result:
    """Show every decision about a champion."""
    events = client.history(name)
    rows = [
        (f"{e.time.astimezone():%Y-%m-%d %H:%M}", e.action, e.version and f"v{e.version}", e.reason)
        for e in events
    ]
    return Result(
        {"events": list(map(_shown, events))}, columns(("time", "action", "version", "reason"), rows)
    )


def rollback(name: Name, /, *, reason: Reason = "", client: Client) -> Result:
    """Go back to the previous champion."""
    return _new_champion(name, client.rollback(name, reason=reason))


def promote(name: Name, version: Version, /, *, reason: Reason, client: Client) -> Result:
    """Make a version champion without the gate."""
    return _new_champion(name, client.promote(name, version, reason=reason))


def reproduce(name: Name, version: Version, /, *, client: Client) -> Result:
    """Train a version again on its own data, and report the difference."""
    result = client.reproduce(name, version)
    rows = [(metric, value, result.metrics.get(metric)) for metric, value in result.original.items()]
    gap = "have other shapes" if result.difference is None else f"differ by up to {result.difference:.3g}"
    cause = "; ".join(result.causes) or "the code is the same, so the processor is likely another"
    verdict = "Every weight is identical." if result.identical else f"The weights {gap}: {cause}."
    table = columns(("holdout", f"v{version}", "again"), rows)
    return Result(result, f"{table}\n\nRetrained on data {result.hash}. {verdict}")


def gc(
    *,
    yes: Annotated[bool, Parameter(help="Free them.")] = False,
    keep: Annotated[Count, Parameter(help="The newest versions to keep, beside champions. Default: 2.")] = 2,
    replaced: Annotated[
        bool, Parameter(help="Also the last copy of data that was corrected, replaced or removed.")
    ] = False,
    client: Client,
) -> Result:
    """Show what old models, data and checkpoints could be freed."""
    result = client.gc(yes=yes, keep=keep, replaced=replaced)
    table = columns(
        ("kind", "what", "size"), [(i.kind, i.name, f"{i.bytes / 1e6:.1f} MB") for i in result.items]
    )
    verdict = f"{'Freed' if yes else '`footfall gc --yes` would free'} {result.bytes / 1e6:.1f} MB."
    text = f"{table}\n\n{verdict} Champions, past champions and their data stay."
    return Result(result, text if result.items else "Nothing to free.")


def _ago(moment: datetime) -> str:
    from footfall.system.durations import format_duration

    return format_duration((datetime.now(UTC) - moment).total_seconds())


def _shown(event: "Event") -> dict[str, object]:
    return event.model_dump(mode="json", exclude={"holdout"})


def _new_champion(name: str, event: "Event") -> Result:
    return Result(
        {"name": name} | _shown(event), f"v{event.version} is the champion of {name}. {event.reason}"
    )

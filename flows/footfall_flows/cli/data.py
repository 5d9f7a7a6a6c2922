"""init, and the data commands."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from footfall_flows.cli.output import Result, columns
from footfall_flows.cli.parameters import Client, Reading

if TYPE_CHECKING:
    from footfall.data.store.versions import Version
    from footfall.pipeline.results import DataOverview

SOURCES = {True: "", False: "gone", None: "unknown"}
NEWEST = 10  # files that `data show` lists


def init(
    folder: Annotated[Path | None, Parameter(help="Default: the workspace.")] = None, /, *, client: Client
) -> Result:
    """Make a workspace."""
    root = (type(client)(folder) if folder else client).init()
    there = "" if root == type(client)().root else f"cd {shlex.quote(str(root))} && "
    return Result({"workspace": root}, f"{root} is a workspace. Next: {there}footfall data add ethucy")


def add(
    name: Annotated[str, Parameter(help="A public dataset, or a name for your own.")],
    /,
    *paths: Annotated[
        Path, Parameter(help="Files, folders or archives. With none, a public dataset is downloaded.")
    ],
    replace: Annotated[
        bool, Parameter(help="Start the dataset again, without its earlier data, paths and options.")
    ] = False,
    since: Annotated[
        str | None, Parameter(metavar="DATE", help="The options hold for the data from this date or time on.")
    ] = None,
    reading: Reading = Reading(),
    client: Client,
) -> Result:
    """Add files to a dataset, then ingest and validate what is new."""
    from footfall.config.workspace import Workspace
    from footfall.data import public
    from footfall.data.store import wording

    # A program may name a new folder, but here that is more likely a slip.
    workspace, known = Workspace.find(client.root), public.find(name)
    version = client.add_data(name, paths, replace=replace, since=since, **reading.options())
    news = wording.describe_changes(version.changes) or ["Nothing is new."]
    lines = [*_overview(version, workspace.picture(name)), "", *news, *version.notes]
    lines += wording.describe_quarantine(version.quarantined)
    lines += [f"Terms: {known.terms}", f"Cite: {known.citation}"] if known else []
    return Result(version.model_dump(mode="json", exclude={"arrivals"}), "\n".join(lines))


def show(
    name: str,
    /,
    *,
    files: Annotated[bool, Parameter(help="List every file, not only the newest.")] = False,
    client: Client,
) -> Result:
    """Show what a dataset holds, where it came from, and what is in quarantine."""
    from footfall.data.store import wording

    overview = client.show_data(name)
    shown = overview.files if files else overview.files[-NEWEST:]
    rows = [
        (f.file, f"{f.rows:,}", f"{f.arrived.astimezone():%Y-%m-%d %H:%M}", SOURCES[f.present]) for f in shown
    ]
    lines = [
        *_overview(overview, overview.picture),
        "",
        *([columns(("file", "rows", "arrived", "source"), rows)] if rows else []),
    ]
    lines += [f"--files lists all {len(overview.files):,}."] * (len(shown) < len(overview.files))
    lines += wording.describe_quarantine(overview.quarantined, len(overview.quarantined) if files else NEWEST)
    return Result(overview, "\n".join(lines).rstrip())


def _overview(data: "Version | DataOverview", picture: Path | None) -> list[str]:
    from footfall.data.store import wording

    about = wording.describe_summary(data.summary) if data.summary else []
    about += [("Picture", str(picture))] if picture and picture.exists() else []
    title = (
        f"{data.dataset}: {data.rows:,} rows of {data.kind} in {data.groups:,} groups, version {data.hash}."
    )
    return [title, *(f"  {heading:<12}{line}" for heading, line in about)]


def export(
    name: str,
    /,
    *,
    out: Annotated[Path, Parameter(help="A .csv or .parquet file.")],
    overwrite: Annotated[bool, Parameter(help="Replace a file that Footfall did not write.")] = False,
    client: Client,
) -> Result:
    """Write a dataset as one table, in seconds and metres."""
    written = client.export_data(name, out, overwrite=overwrite)
    return Result(written, f"Wrote {written.rows:,} rows to {written.out}.")


def forget(
    name: str,
    /,
    *paths: Annotated[
        str, Parameter(help="Files, folders or globs, even if they have gone; or recordings or people.")
    ],
    client: Client,
) -> Result:
    """Delete data from every version of a dataset, and say which models learned from it."""
    from footfall.data.store.wording import counted, some_of

    done = client.forget_data(name, paths)
    if not done.recordings:
        return Result(done, "That was forgotten already.")
    models = [f"{each.name} v{each.version}{' (the champion)' * each.champion}" for each in done.models]
    lines = [
        f"Forgot {counted(done.rows, 'row') if done.rows else 'data that was only in earlier versions'} "
        f"of {name}: {some_of(done.recordings)}.",
        f"These models learned from it: {', '.join(models)}. Their weights are as they were."
        if models
        else "No stored model learned from it.",
        "Your own files are untouched, and so is any DVC remote that you have pushed to.",
    ]
    return Result(done, "\n".join(lines))


def list_all(*, client: Client) -> Result:
    """Show the datasets, with their versions and terms."""
    datasets = client.list_data()
    rows = [
        (
            d.dataset,
            d.kind,
            d.rows,
            d.groups,
            d.hash,
            len(d.versions),
            f"{sum(v['bytes'] for v in d.versions) / 1e6:.1f} MB",
            d.terms,
        )
        for d in datasets
    ]
    table = columns(("dataset", "kind", "rows", "groups", "hash", "versions", "size", "terms"), rows)
    return Result({"datasets": datasets}, table if rows else "No datasets yet. Try: footfall data add ethucy")


def remove(name: str, /, *, client: Client) -> Result:
    """Stop following a dataset. Its models stay."""
    client.remove_data(name)
    text = f"Removed {name} and its nightly jobs. Your files, its models and its stored data are untouched."
    return Result({"dataset": name}, text)

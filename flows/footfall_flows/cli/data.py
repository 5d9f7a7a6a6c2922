"""init, and the data commands."""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from footfall_flows.cli.output import Result, columns
from footfall_flows.cli.parameters import Client, Reading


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
    replace: Annotated[bool, Parameter(help="Forget the dataset's earlier paths and options.")] = False,
    reading: Reading = Reading(),
    client: Client,
) -> Result:
    """Add files to a dataset, then ingest and validate it."""
    from footfall.config.workspace import Workspace
    from footfall.data import public

    Workspace.find(client.root)  # A program may name a new folder, but here that is more likely a slip.
    version, known = client.add_data(name, paths, replace=replace, **reading.options()), public.find(name)
    lines = [
        f"{name}: {version.rows:,} rows of {version.kind} in {version.groups} groups, version {version.hash}."
    ]
    lines += version.notes + ([f"Terms: {known.terms}", f"Cite: {known.citation}"] if known else [])
    return Result(version, "\n".join(lines))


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
    text = f"Removed {name} and its nightly jobs. Your files, its models and the versions they need are untouched."
    return Result({"dataset": name}, text)

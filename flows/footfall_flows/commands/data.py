"""init, and the data commands."""

import logging
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from footfall import params, plugins
from footfall.data import ingestion, public, versions
from footfall.data.source import Source, SourceFile
from footfall.errors import DataError, UsageError
from footfall.files import locked
from footfall.jobs import assignments
from footfall.workspace import Workspace
from footfall_flows.terminal import Result, columns

log = logging.getLogger("footfall")


def init(at: Path | None, folder: Path | None) -> Result:
    workspace = Workspace.at(folder or at)
    workspace.create()
    there = "" if workspace == Workspace.at() else f"cd {shlex.quote(str(workspace.root))} && "
    return Result(
        {"workspace": workspace.root},
        f"{workspace.root} is a workspace. Next: {there}footfall data add ethucy",
    )


def add(at: Path | None, name: str, paths: list[Path], replace: bool, **given: Any) -> Result:
    workspace = Workspace.find(at)
    try:
        params.dataset_name(name)
    except ValueError as error:
        raise UsageError(f"{error}.") from None
    if absent := [path for path in paths if not path.exists()]:
        raise DataError(f"{absent[0]} does not exist. Check the path.")
    given, known = source_options(**given), public.find(name)
    with workspace.busy(), locked(workspace.lock(f"add-{name}")):
        before = None if replace else params.load(workspace).datasets.get(name)
        if not paths and not before and known:
            from footfall.data.downloads import download

            log.info("Downloading %s.", name)
            download(name, known.origin, known.files, workspace.downloads(name))
            paths = [workspace.downloads(name)]
        source = _source(name, before, [_portable(workspace, path) for path in paths], given, known)
        log.info("Reading and checking %s.", name)
        version = ingestion.add(workspace, name, source)
    lines = [
        f"{name}: {version.rows:,} rows of {version.kind} in {version.groups} groups, version {version.hash}."
    ]
    lines += version.notes + ([f"Terms: {known.terms}", f"Cite: {known.citation}"] if known else [])
    return Result(version.model_dump(mode="json", exclude={"inventory", "implied"}), "\n".join(lines))


def source_options(
    columns: Sequence[str] = (),
    options: Sequence[str] = (),
    homography: Path | None = None,
    scale: float | None = None,
    **given: Any,
) -> dict[str, Any]:
    """Those that were typed, as params.yaml has them."""
    pairs = [pair.partition("=") for text in columns for pair in text.split(",")]
    given["columns"] = {ours.strip(): theirs.strip() for ours, _, theirs in pairs}
    given |= {"homography": _matrix(homography, scale), "options": assignments(options)}
    return {key: value for key, value in given.items() if value is not None and value != {}}


def _source(
    name: str, before: Source | None, paths: list[str], given: dict[str, Any], known: public.Public | None
) -> Source:
    """The dataset's source as it was, with these paths and options added."""
    fields: dict[str, Any] = (
        before.model_dump() if before else {"paths": [], **({"format": known.format} if known else {})}
    )
    new = [path for path in dict.fromkeys(paths) if path not in fields["paths"]]
    if not fields["paths"] + new:
        publics = ", ".join(plugins.names("data.public"))
        raise UsageError(f"Give the files of {name}. Only these public datasets need no path: {publics}.")
    if "format" not in fields | given:
        raise UsageError(f"Say how to read {name} with --format: {', '.join(plugins.names('data.readers'))}.")
    source = Source.parse(fields | given | {"paths": fields["paths"] + new}, "data add")
    plugins.module_name("data.readers", source.format, "format")
    if before and new and (changed := [key for key in given if getattr(source, key) != getattr(before, key)]):
        raise UsageError(
            f"--{changed[0].replace('_', '-')} would also change how the earlier files of {name} are read. "
            "Add these under another name, or start again with --replace."
        )
    return source


def _portable(workspace: Workspace, path: Path) -> str:
    """Paths inside the workspace are kept relative, so that it can move. A link's own name is kept."""
    whole = Path(os.path.normpath(path.absolute().parent.resolve() / path.name))
    return str(whole.relative_to(workspace.root) if whole.is_relative_to(workspace.root) else whole)


def _matrix(file: Path | None, scale: float | None) -> list[float] | None:
    if scale is not None:
        if file or scale <= 0:
            raise UsageError("Give either a --scale above zero or a --homography.")
        return [scale, 0, 0, 0, scale, 0, 0, 0, 1]
    if not file:
        return None
    from footfall.data.readers._text import homography

    return [float(value) for value in homography(SourceFile(str(file), file)).ravel()]


def listing(at: Path | None) -> Result:
    workspace, found = Workspace.find(at), []
    for name, source in params.load(workspace).datasets.items():
        version, known = versions.current(workspace, name), public.find(name)
        entry: dict[str, Any] = {
            "dataset": name,
            "format": source.format,
            "paths": source.paths,
            "terms": known and known.terms,
        }
        entry |= version.model_dump(include={"kind", "rows", "groups", "hash"}) if version else {}
        found.append(entry | {"versions": versions.kept(workspace, name)})
    rows = [
        (
            *(entry.get(key) for key in ("dataset", "kind", "rows", "groups", "hash")),
            len(entry["versions"]),
            f"{sum(version['bytes'] for version in entry['versions']) / 1e6:.1f} MB",
            entry["terms"],
        )
        for entry in found
    ]
    table = columns(("dataset", "kind", "rows", "groups", "hash", "versions", "size", "terms"), rows)
    return Result({"datasets": found}, table if found else "No datasets yet. Try: footfall data add ethucy")


def remove(at: Path | None, name: str) -> Result:
    workspace = Workspace.find(at)
    ingestion.remove(workspace, name)
    return Result(
        {"dataset": name},
        f"Removed {name} and its nightly jobs. Your files, its models and the versions they need are untouched.",
    )

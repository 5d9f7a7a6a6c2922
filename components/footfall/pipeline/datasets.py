"""Adding to a dataset, and listing the workspace's."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from footfall.config import params
from footfall.config.source import Override, Source, SourceFile, replaced_by
from footfall.config.workspace import Workspace
from footfall.data import public
from footfall.data.store import ingestion, versions
from footfall.data.store.versions import Version
from footfall.plugins import discovery
from footfall.system.errors import DataError, UsageError
from footfall.system.locks import locked
from footfall.system.records import Record

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)
WHOLE = {"step", "split_by"}  # the options that cannot differ within a dataset


class Dataset(Record):
    dataset: str
    format: str
    paths: list[str]
    terms: str | None  # of use, for a public one
    versions: list[dict[str, Any]]  # oldest first
    kind: str | None = None  # These four are the current version's.
    rows: int | None = None
    groups: int | None = None
    hash: str | None = None


def check_name(name: str) -> None:
    try:
        params.dataset_name(name)
    except ValueError as error:
        raise UsageError(f"{error}.") from None


@contextmanager
def as_files(workspace: Workspace, name: str, data: "list[Path] | pd.DataFrame") -> Iterator[list[Path]]:
    """A DataFrame becomes a file of the workspace, which stays only if the dataset has come to use it."""
    if isinstance(data, list):
        yield data
        return
    from footfall.data import frames

    file = frames.save(data, workspace.frames(name))
    try:
        yield [file]
    finally:
        source = params.load(workspace).datasets.get(name)
        if not source or workspace.label(file) not in source.paths:
            file.unlink(missing_ok=True)


def add(
    workspace: Workspace, name: str, paths: Sequence[Path], options: Mapping[str, Any], replace: bool
) -> Version:
    """With no paths, a new public dataset is downloaded."""
    if absent := [path for path in paths if not path.exists()]:
        raise DataError(f"{absent[0]} does not exist. Check the path.")
    with workspace.busy(), locked(workspace.lock(f"add-{name}")):
        before, known = None if replace else params.load(workspace).datasets.get(name), public.find(name)
        if not paths and not before and known:
            from footfall.data.downloads import download

            log.info("Downloading %s.", name)
            download(name, known.origin, known.files, workspace.downloads(name))
            paths = [workspace.downloads(name)]
        named = list(dict.fromkeys(map(workspace.label, paths)))
        source = _source(name, before, named, dict(options), known)
        log.info("Reading and checking %s.", name)
        # New options must suit some of the files, so they count as naming all.
        named = named or [path for path in source.paths if source != before and workspace.path(path).exists()]
        return ingestion.update(workspace, name, source, named, replace=replace)


def list_all(workspace: Workspace) -> list[Dataset]:
    datasets = []
    for name, source in params.load(workspace).datasets.items():
        version, known = versions.current(workspace, name), public.find(name)
        current = version.model_dump(include={"kind", "rows", "groups", "hash"}) if version else {}
        about = {
            "dataset": name,
            "format": source.format,
            "paths": source.paths,
            "terms": known and known.terms,
        }
        datasets.append(
            Dataset.model_validate(about | current | {"versions": versions.kept(workspace, name)})
        )
    return datasets


def source_options(homography: Any = None, scale: float | None = None, **options: Any) -> dict[str, Any]:
    """Those that were given, as params.yaml has them. `homography` is a file, or the matrix itself."""
    if scale is not None:
        if homography is not None or scale <= 0:
            raise UsageError("Give either a --scale above zero or a --homography.")
        options["homography"] = [scale, 0, 0, 0, scale, 0, 0, 0, 1]
    elif homography is not None:
        import numpy as np

        from footfall.data.readers import _text

        if isinstance(homography, str | Path):
            homography = _text.homography(SourceFile(str(homography), Path(homography)))
        options["homography"] = np.ravel(homography).tolist()
    return {key: value for key, value in options.items() if value is not None and value != {}}


def _source(
    name: str, before: Source | None, paths: list[str], given: dict[str, Any], known: public.Public | None
) -> Source:
    """The dataset's source as it was, with these paths and options added."""
    fields: dict[str, Any] = (
        before.model_dump() if before else {"paths": [], **({"format": known.format} if known else {})}
    )
    new = [path for path in dict.fromkeys(paths) if path not in fields["paths"]]
    if not fields["paths"] + new:
        publics = ", ".join(discovery.submodules("data.public"))
        raise UsageError(f"Give the files of {name}. Only these public datasets need no path: {publics}.")
    if "format" not in fields | given:
        raise UsageError(f"Say how to read {name} with --format: {', '.join(discovery.names('format'))}.")
    since, whole = given.pop("since", None), {key: given.pop(key) for key in WHOLE & given.keys()}
    fields["paths"] += new
    if before and new and (changed := [key for key in whole if whole[key] != getattr(before, key)]):
        raise UsageError(
            f"--{changed[0].replace('_', '-')} holds for all of {name}. Add these files under another name, "
            "or change it first with a `data add` that names no files."
        )
    some = paths if before and paths and not set(paths) >= set(before.paths) else []
    if since and (not before or not given):
        raise UsageError(
            "--since says from when other options hold, such as a --homography, for a dataset that exists."
        )
    if before and (since or some):
        source = _overridden(Source.parse(fields | whole, "data add"), given, some, since)
    else:
        source = Source.parse(fields | replaced_by(given) | given | whole, "data add")
    discovery.module_of("format", given.get("format", source.format))
    return source


def _overridden(source: Source, given: dict[str, Any], paths: list[str], since: Any) -> Source:
    """With these options for some paths or from a date. They join an override that has the same scope."""
    given = {key: value for key, value in given.items() if (key, value) != ("format", source.format)}
    if not given:
        return source
    new = Override.parse(given | {"paths": paths, "since": since}, "data add")
    options, others = new.model_dump(exclude={"paths", "since"}, exclude_defaults=True), []
    usual = [source.at(path, math.inf) for path in paths]
    if (
        not since
        and not any(map(source.changes, paths))
        and all(each.updated(options) == each for each in usual)
    ):
        return source
    for each in source.overrides:
        if (each.paths, each.since) == (new.paths, new.since):
            new = each.updated(options)
        else:
            others.append(each)
    return source.model_copy(update={"overrides": [*others, new]})

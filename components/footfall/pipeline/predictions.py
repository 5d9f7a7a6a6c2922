"""Asking a stored model about raw files, and writing its answer as those files were written."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from footfall import params, plugins
from footfall.data import reading, terms, versions
from footfall.data.source import Asked
from footfall.errors import UsageError
from footfall.pipeline import exports
from footfall.records import Record
from footfall.registry import packaging
from footfall.registry.client import Registry
from footfall.workspace import Workspace

POSITION = {"unit", "homography"}  # One that is given replaces both.


class Prediction(Record):
    name: str
    version: int
    rows: int
    out: Path
    plot: Path | None
    notes: list[str]


def predict(
    registry: Registry,
    reference: str,
    paths: Sequence[Path],
    out: Path,
    *,
    options: Mapping[str, Any],
    settings: Mapping[str, Any],
    plot: Path | None = None,
    overwrite: bool = False,
) -> Prediction:
    """`options` are those of a dataset's source, and `settings` those of the task's answer."""
    workspace, entry = registry.workspace, registry.resolve(reference)
    check_paths(workspace, paths, out, plot)
    destination = exports.Destination(workspace, overwrite)
    destination.check(out, *([plot] if plot else []))
    source = _source(workspace, entry.provenance.dataset if entry.provenance else "", paths, options)
    model = packaging.load(registry, entry.name, entry.version, "auto")
    with TemporaryDirectory(dir=workspace.scratch) as scratch:
        asked = reading.read_question(workspace, source, Path(scratch))
    if asked.kind != model.task.kind:
        raise UsageError(f"{entry.name} takes {model.task.kind}, but {source.format} gives {asked.kind}.")
    question = asked.table
    answer = terms.restated(model.predict(question, settings), asked.terms)
    if plot:
        drawing = import_module(plugins.module_name("tasks", model.task.name, "task") + ".answered")
        figure = drawing.draw(terms.restated(question, asked.terms), answer)
        with destination.writing(plot) as file:
            figure.savefig(file, format=plot.suffix[1:].lower(), dpi=100)
    alone = "recording" in question and question["recording"].nunique() == 1
    exports.write(answer.drop(columns=["recording"] * alone), out, destination)
    return Prediction(
        name=entry.name, version=entry.version, rows=len(answer), out=out, plot=plot, notes=list(asked.notes)
    )


def check_paths(workspace: Workspace, paths: Sequence[Path], out: Path, plot: Path | None) -> None:
    """Answers must neither replace the user's files nor be taken in as training data."""
    if absent := [path for path in paths if not path.exists()]:
        raise UsageError(f"{absent[0]} does not exist. Check the path.")
    sources = [
        workspace.path(path) for source in params.load(workspace).datasets.values() for path in source.paths
    ]
    for file, suffixes in ((out, exports.SUFFIXES), (plot, (".png", ".svg", ".pdf"))):
        if file and file.suffix.lower() not in suffixes:
            raise UsageError(f"The name of {file} must end in {', '.join(suffixes)}.")
        for path in (*paths, *sources):
            if file and file.resolve().is_relative_to(path.resolve()):
                raise UsageError(f"{file} would be written among the data in {path}. Choose another place.")


def _source(workspace: Workspace, dataset: str, paths: Sequence[Path], given: Mapping[str, Any]) -> Asked:
    """The dataset's options hold for files of its own format, and its step for all."""
    usual, known = params.load(workspace).datasets.get(dataset), versions.current(workspace, dataset)
    fields = {"step": known.implied.get("step")} if known else {}
    if usual and given.get("format", usual.format) == usual.format:
        fields = (known.implied if known else {}) | usual.model_dump(exclude_defaults=True)
        fields = {
            key: value for key, value in fields.items() if not (key in POSITION and POSITION & set(given))
        }
    elif "format" not in given:
        raise UsageError(
            "This model's dataset is not in params.yaml. Say how to read the files with --format."
        )
    return Asked.parse({**fields, **given, "paths": [str(path.absolute()) for path in paths]}, "predict")

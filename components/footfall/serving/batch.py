"""Asking a stored model about raw files or a DataFrame, and writing its answer as those files were written."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from footfall.config import params
from footfall.config.source import InferenceSource, replaced_by
from footfall.config.workspace import Workspace
from footfall.data import frames, reading, segments
from footfall.data.kinds import Question
from footfall.data.source_units import to_source_units
from footfall.data.store import versions
from footfall.plugins import discovery
from footfall.registry import packaging
from footfall.registry.client import Registry
from footfall.serving import outputs
from footfall.serving.prediction import Prediction
from footfall.system import calls
from footfall.system.errors import UsageError

TABLE_KINDS = ("tracks", "signals")  # Each has a format of its own name, which reads any table.


def predict(
    registry: Registry,
    reference: str,
    data: Sequence[Path] | pd.DataFrame,
    out: Path | None = None,
    *,
    options: Mapping[str, Any] = {},
    settings: Mapping[str, Any] = {},
    plot: Path | None = None,
    overwrite: bool = False,
) -> tuple[pd.DataFrame, Prediction]:
    """`options` are those of a dataset's source, and `settings` those of the task's answer."""
    workspace, entry = registry.workspace, registry.resolve(reference)
    check_paths(workspace, [] if isinstance(data, pd.DataFrame) else data, out, plot)
    destination = outputs.Destination(workspace, overwrite)
    destination.check(*filter(None, (out, plot)))
    model = packaging.load(registry, entry.name, entry.version, "auto")
    question = _read(
        workspace, model.task.kind, entry.provenance.dataset if entry.provenance else "", data, options
    )
    if question.kind != model.task.kind:
        raise UsageError(f"{entry.name} takes {model.task.kind}, but these files hold {question.kind}.")
    answer = to_source_units(model.predict(question.table, settings), question.units)
    if plot:
        figure = model.task.plot_answer(to_source_units(question.table, question.units), answer)
        with destination.writing(plot) as file:
            figure.savefig(file, format=plot.suffix[1:].lower(), dpi=100)
    if "recording" in answer and question.table["recording"].nunique() == 1:
        answer = answer.drop(columns="recording")
    if out:
        outputs.write(answer, out, destination)
    notes = list(question.notes)
    return answer, Prediction(
        name=entry.name, version=entry.version, rows=len(answer), out=out, plot=plot, notes=notes
    )


def _read(
    workspace: Workspace,
    kind: str,
    dataset: str,
    data: Sequence[Path] | pd.DataFrame,
    options: Mapping[str, Any],
) -> Question:
    """A DataFrame is read as a file of its columns would be."""
    with workspace.busy(), TemporaryDirectory(dir=workspace.scratch) as scratch:
        if isinstance(data, pd.DataFrame):
            if kind not in TABLE_KINDS:
                return Question(kind, data, {})
            data, options = [frames.save(data, Path(scratch))], {"format": kind, **options}
        named = segments.date_in(data[0].name if data else "")
        source = _source(workspace, dataset, data, options, time.time() if math.isnan(named) else named)
        question = _question(workspace, source, Path(scratch))
        # Only now is the files' own clock known, and other options may hold for its date.
        if "time" in question.table and (date := question.table["time"].max()) >= segments.CALENDAR:
            dated = _source(workspace, dataset, data, options, date)
            return question if dated == source else _question(workspace, dated, Path(scratch))
        return question


def _question(workspace: Workspace, source: InferenceSource, scratch: Path) -> Question:
    if source.format in discovery.builtin_names("format"):
        return reading.read_question(workspace, source, scratch)
    # A workspace's plug-ins are never imported into a program, which may be using another workspace too.
    env = os.environ | discovery.variables(workspace.root, params.load(workspace).plugins)
    question: Question = calls.call(f"{reading.__name__}:read_question", workspace, source, scratch, env=env)
    return question


def check_paths(workspace: Workspace, paths: Sequence[Path], out: Path | None, plot: Path | None) -> None:
    """Answers must neither replace the user's files nor be taken in as training data."""
    if absent := [path for path in paths if not path.exists()]:
        raise UsageError(f"{absent[0]} does not exist. Check the path.")
    for file, suffixes in ((out, outputs.SUFFIXES), (plot, (".png", ".svg", ".pdf"))):
        if file and file.suffix.lower() not in suffixes:
            raise UsageError(f"The name of {file} must end in {', '.join(suffixes)}.")
        if file:
            outputs.refuse_among_data(workspace, file, *paths)


def _source(
    workspace: Workspace, dataset: str, paths: Sequence[Path], given: Mapping[str, Any], date: float
) -> InferenceSource:
    """The dataset's options for that path and date hold for files of its own format, and its step for all."""
    usual, known = params.load(workspace).datasets.get(dataset), versions.current(workspace, dataset)
    fields = {"step": known.implied.get("step")} if known else {}
    usual = usual and usual.at(workspace.label(paths[0]) if paths else "", date)
    if usual and given.get("format", usual.format) == usual.format:
        implied = known.implied if known and usual.unit in (None, "px") else fields
        fields = implied | usual.model_dump(exclude_defaults=True) | replaced_by(given)
    elif "format" not in given:
        raise UsageError(
            "This model's dataset is not in params.yaml. Say how to read the files with --format."
        )
    return InferenceSource.parse(
        {**fields, **given, "paths": [str(path.absolute()) for path in paths]}, "predict"
    )

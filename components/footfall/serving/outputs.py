"""Writing an answer as CSV, Parquet or JSON."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
import pandas as pd

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.system.errors import UsageError
from footfall.system.files import digest_of, replacing, write_text

SUFFIXES = (".csv", ".parquet", ".json")
FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]")


@dataclass(frozen=True)
class Destination:
    """Without `overwrite`, an answer replaces only an empty file, or an earlier answer that is as it was written."""

    workspace: Workspace
    overwrite: bool

    def check(self, *files: Path) -> None:
        for file in files:
            if file.is_dir():
                raise UsageError(f"{file} is a folder. Name a file.")
            if self.overwrite or not file.exists() or not file.stat().st_size:
                continue
            if not (record := self._record(file)).exists() or record.read_bytes() != digest_of(file).encode():
                raise UsageError(
                    f"{file} exists, and is not an earlier answer of this workspace. "
                    "Choose another name, or replace it with --overwrite."
                )

    @contextmanager
    def writing(self, file: Path) -> Iterator[IO[bytes]]:
        self.check(file)
        with replacing(file) as draft:
            yield draft
            draft.flush()
            digest = digest_of(Path(draft.name))
        write_text(self._record(file), digest)

    def _record(self, file: Path) -> Path:
        path, root = file.resolve(), self.workspace.root
        name = path.relative_to(root) if path.is_relative_to(root) else path
        return self.workspace.state / "answers" / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


def refuse_among_data(workspace: Workspace, file: Path, *inputs: Path) -> None:
    """There it would replace one of the user's files, or be taken in as training data."""
    sources = [
        workspace.path(path) for source in params.load(workspace).datasets.values() for path in source.paths
    ]
    for path in (*inputs, *sources):
        if file.resolve().is_relative_to(path.resolve()):
            raise UsageError(f"{file} would be written among the data in {path}. Choose another place.")


def write(answer: pd.DataFrame, out: Path, destination: Destination) -> None:
    suffix = out.suffix.lower()
    if list(answer) == ["name", "json"]:
        return _documents(answer, out, destination)
    with destination.writing(out) as file:
        if suffix == ".parquet":
            answer.to_parquet(file, index=False)
        elif suffix == ".json":
            file.write(records(answer).encode())
        else:
            as_cells(answer).to_csv(file, index=False)
    return None


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    """For CSV."""
    texts = table.select_dtypes([object, "str", "category"])
    return table.assign(**{name: table[name].map(_cell, na_action="ignore") for name in texts})


def records(answer: pd.DataFrame) -> str:
    return str(
        answer.to_json(
            orient="records", date_format="iso", date_unit="us", double_precision=6, force_ascii=False
        )
    )


def _cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, np.ndarray):
        return json.dumps(value.astype(float).round(4).tolist())
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def _documents(answer: pd.DataFrame, out: Path, destination: Destination) -> None:
    """One document is the file itself. Several go into a folder of its name."""
    if out.suffix.lower() != ".json":
        raise UsageError(f"This export is JSON, so the name of {out} must end in .json.")
    paths = [
        out if len(answer) == 1 else out.with_suffix("") / PurePosixPath(name).name for name in answer["name"]
    ]
    destination.check(*paths)
    for path, text in zip(paths, answer["json"], strict=True):
        with destination.writing(path) as file:
            file.write(text.encode())

"""Writing an answer as CSV, Parquet or JSON."""

import json
import re
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from footfall.errors import UsageError
from footfall.files import replacing, write_text

SUFFIXES = (".csv", ".parquet", ".json")
FORMULA = re.compile(r"(?!-\d+$)\s*[=+\-@]")


def write(answer: pd.DataFrame, out: Path) -> None:
    suffix = out.suffix.lower()
    if list(answer) == ["name", "json"]:
        return _documents(answer, out)
    with replacing(out) as file:
        if suffix == ".parquet":
            answer.to_parquet(file, index=False)
        elif suffix == ".json":
            file.write(records(answer).encode())
        else:
            cells = {
                name: answer[name].map(_cell) for name in answer.select_dtypes([object, "str", "category"])
            }
            answer.assign(**cells).to_csv(file, index=False)
    return None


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


def _documents(answer: pd.DataFrame, out: Path) -> None:
    """One document is the file itself. Several go into a folder of its name."""
    if out.suffix.lower() != ".json":
        raise UsageError(f"This export is JSON, so the name of {out} must end in .json.")
    for name, text in answer.itertuples(index=False):
        write_text(out if len(answer) == 1 else out.with_suffix("") / PurePosixPath(name).name, text)

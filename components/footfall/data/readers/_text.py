"""What the readers of plain text share."""

import io
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from footfall.config.source import SourceFile
from footfall.data import lines
from footfall.data.bad_rows import Places
from footfall.system.errors import DataError


def text_of(file: SourceFile, *, by_line: bool = False) -> str:
    """With `by_line`, a last line that was cut short is left out."""
    try:
        with file.path.open("rb") as content:
            whole = io.BytesIO(content.read(lines.whole_size(file.path) if by_line else None))
        return io.TextIOWrapper(whole, "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise DataError(f"{file.name} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None


def named(files: list[SourceFile], name: str) -> SourceFile:
    matches = [file for file in files if file.path.name.lower() == name]
    if not matches:
        raise DataError(f"{name} is missing. Add the publisher's whole archive or folder.")
    return matches[0]


def stem(file: SourceFile) -> str:
    return str(PurePosixPath(file.name).with_suffix(""))


def by_recording(files: Sequence[SourceFile]) -> dict[str, SourceFile]:
    """Name each file's recording: its name without the suffix, unless an earlier file has taken that."""
    named: dict[str, SourceFile] = {}
    for file in files:
        named[file.name if stem(file) in named else stem(file)] = file
    return named


def lines_in(files: Sequence[SourceFile]) -> Places:
    """For files without a header, which are named by `by_recording`."""
    return lambda recording, rows: lines.places(by_recording(files)[recording], rows)


def numbers(file: SourceFile, columns: Sequence[str], *, by_line: bool = False) -> pd.DataFrame:
    """A table of numbers without a header, separated by tabs or spaces."""
    text = text_of(file, by_line=by_line)
    if not text.strip():
        return pd.DataFrame(columns=columns, dtype=float)
    try:
        return pd.DataFrame(np.loadtxt(io.StringIO(text), ndmin=2, quotechar='"'), columns=columns)
    except ValueError:
        numbered = enumerate(text.split("\n"), 1)
        number, line = next(((n, line) for n, line in numbered if not _fits(line, len(columns))), (1, text))
        raise DataError(
            f"{file.name}, line {number}: expected {len(columns)} numbers ({' '.join(columns)}) between tabs "
            f"or spaces, found {line[:80]!r}. Correct the line, or choose another --format."
        ) from None


def _fits(line: str, count: int) -> bool:
    try:
        return len([float(field) for field in line.partition("#")[0].split()]) in (0, count)
    except ValueError:
        return False


def homography(file: SourceFile) -> np.ndarray:
    matrix: np.ndarray = numbers(file, ["x", "y", "1"]).to_numpy()
    if len(matrix) != 3:
        raise DataError(f"{file.name} has {len(matrix)} rows, but a homography has 3.")
    return matrix


def agents(ids: pd.Series, file: SourceFile) -> pd.Series:
    """Ids that were written as floats, as whole numbers."""
    if not (whole := ids % 1 == 0).all():
        raise DataError(
            f"{file.name}, row {whole.argmin() + 1}: the id {ids[~whole].iloc[0]} is not a whole number. "
            "Check the order of the columns."
        )
    return ids.astype(np.int64)

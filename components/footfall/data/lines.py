"""The lines of a text export: whether the last is whole, and which holds a given row."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from footfall.config.source import SourceFile

TAIL = 2**15  # bytes
COMPARED = 20  # the fewest lines that can show what a whole one looks like
RARE = 0.02


def whole_size(path: Path) -> int:
    """The file's size, without its last line if that was cut short or is still being written.

    Many programs end a file without a line break, so such a line counts as whole if it looks like those above it.
    """
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        file.seek(max(0, size - TAIL))
        *above, last = file.read(min(size, TAIL)).split(b"\n")
    others = [line.strip() for line in above[1:] if line.strip()]
    cut = path.suffix.lower() != ".parquet" and len(others) >= COMPARED and _is_cut(last, others)
    return size - len(last) if cut else size


def _is_cut(line: bytes, others: list[bytes]) -> bool:
    if line.endswith(b"\r") or not (line := line.strip()).strip(b",;\t| ") or line.startswith(b"#"):
        return False
    if others[-1].endswith(b"}"):
        return line.count(b"{") > line.count(b"}")
    mark = next((mark for mark in (b";", b"\t", b"|", b",") if mark in others[-1]), None)
    cells, rows = line.split(mark), [other.split(mark) for other in others]
    if len(cells) < min(map(len, rows)):
        return True
    if (cell := cells[-1]) in (column := [row[-1] for row in rows]) and not _decimals(column[-1]):
        return False
    if not re.fullmatch(rb"\s*[-+]?[\d.,]*", cell):  # A name.
        return any(other.startswith(cell) for other in column) and cell not in column
    if not any(
        map(_decimals, column)
    ):  # A whole number, such as an id. It would be shorter than all the others.
        return len(cell) < min(map(len, column))
    return sum(_decimals(other) <= _decimals(cell) for other in column) < RARE * len(column)


def _decimals(cell: bytes) -> int:
    return len(digits[1]) if (digits := re.search(rb"[.,](\d*)", cell)) else 0


def places(file: SourceFile, rows: Sequence[int], *, after: int = 0, blank: str = "") -> str:
    """The lines that hold these rising rows, as in `a.csv, lines 4, 9`. Those of only `blank` hold none."""
    wanted, numbers, row = set(rows), [], 0
    with file.path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if (
                number > after
                and line.strip(f"{blank} \t\n")
                and (after or not line.lstrip().startswith("#"))
            ):
                numbers += [number] * (row in wanted)
                if (row := row + 1) > rows[-1]:
                    break
    return f"{file.name}, line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"

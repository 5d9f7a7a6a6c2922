"""Tables with a header, as people save them: CSV, TSV or Parquet."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
from pyarrow import compute, parquet
from pyarrow import csv as arrow_csv

from footfall.config.source import SourceFile
from footfall.data import lines
from footfall.data.readers._cells import Table
from footfall.system.errors import DataError

PATTERNS = ("*.csv", "*.tsv", "*.txt", "*.parquet")
HEADER_WITHIN = 50  # lines
MAX_ROWS = 50_000_000  # that are read into memory at once
MAX_FILE_ROWS = 500_000_000  # in a file that is read in pieces
BLOCK_BYTES = 2**24
ROW_BYTES = 25  # in text, by which the blocks of a Parquet file are sized
NAMES, NAME = ("id", "person", "label", "recording"), pa.dictionary(pa.int32(), pa.string())  # never numbers
Choose = Callable[[Sequence[str]], dict[str, str]]  # from a header to {our name: its name}
Needs = Callable[[dict[str, str]], list[str]]  # from those to the names that are missing


class Layout(NamedTuple):
    wanted: dict[str, int]  # each of our columns' number
    width: int
    separator: str
    header_line: int
    first_row: list[str]


def check_size(files: Sequence[SourceFile], most: int) -> None:
    """A text file's rows are estimated from the lines in its middle."""
    rows = 0.0
    for file in files:
        if file.path.suffix.lower() == ".parquet":
            with suppress(pa.ArrowInvalid):  # Reading it will say what is wrong.
                rows += parquet.read_metadata(file.path).num_rows
            continue
        with file.path.open("rb") as content:
            content.seek((size := file.path.stat().st_size) // 2)
            sample = content.read(2**16)
        rows += size * sample.count(b"\n") / max(len(sample), 1)
    if rows > most:
        raise DataError(
            f"{files[0].name if len(files) == 1 else 'These files'} would give about {rows:,.0f} rows, and at most "
            f"{most:,} can be read at once. Export smaller files."
        )


def read_blocks(file: SourceFile, choose: Choose, needs: Needs) -> Iterator[Table]:
    """At least one. The header is the first line in which `choose` finds all that `needs` asks for."""
    try:
        if file.path.suffix.lower() == ".parquet":
            candidates = [(0, "", parquet.read_schema(file.path).names)]
        else:
            with file.path.open(encoding="utf-8-sig") as text:
                numbered = enumerate((line[:100_000] for line in islice(text, HEADER_WITHIN)), 1)
                candidates = [
                    (n, mark, next(csv.reader([line], delimiter=mark)))
                    for n, line in numbered
                    for mark in ",;\t| "
                ]
        closest: tuple[list[str], list[str]] = needs({}), []
        for line, separator, cells in candidates:
            header = [cell.strip().strip('"') for cell in cells]
            try:
                chosen = choose(header)
            except DataError as ambiguity:
                raise DataError(f"{file.name}: {ambiguity}.") from None
            if not (missing := needs(chosen)):
                below = [row for n, mark, row in candidates if n > line and mark == separator and any(row)]
                others = [name for name in header if name and name not in chosen.values()]
                wanted, first_row = {ours: header.index(name) for ours, name in chosen.items()}, 0
                layout = Layout(wanted, len(header), separator, line, below[0] if below else [])
                for columns in (_text_blocks if separator else _parquet_blocks)(file, layout):
                    yield Table(file, columns, chosen, others, separator, line, first_row)
                    first_row += len(next(iter(columns.values())))
                return
            closest = (missing, header) if len(missing) < len(closest[0]) or not closest[1] else closest
    except UnicodeDecodeError:
        raise DataError(f"{file.name} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (pa.ArrowInvalid, csv.Error) as error:
        cause = "it is not UTF-8 text. Save it as CSV UTF-8" if "UTF8" in str(error) else str(error)[:200]
        raise DataError(f"{file.name} cannot be read as a table: {cause}.") from None
    missing, header = closest
    raise DataError(
        f"{file.name} has no column for {' or '.join(missing)} among {', '.join(header)[:200] or 'none'}. "
        f"Add a header, or name it with --columns {missing[0]}=NAME."
    )


def _parquet_blocks(file: SourceFile, layout: Layout) -> Iterator[dict[str, Any]]:
    with parquet.ParquetFile(file.path, pre_buffer=False) as content:
        size = min(BLOCK_BYTES // ROW_BYTES, content.metadata.num_rows)
        for batch in content.iter_batches(size) if size else [content.read()]:
            yield {ours: pa.table(batch).column(number) for ours, number in layout.wanted.items()}


def _text_blocks(file: SourceFile, layout: Layout) -> Iterator[dict[str, Any]]:
    start, size = 0, lines.whole_size(file.path)
    with file.path.open("rb") as text, pa.OSFile(str(file.path)) as content:
        while start < size:
            end = size
            if size - start > 1.5 * BLOCK_BYTES:
                end = min(size, text.seek(start + BLOCK_BYTES) + len(text.readline()))
            yield _parsed(
                partial(content.get_stream, start, end - start), layout, 0 if start else layout.header_line
            )
            start = end


def _parsed(stream: Callable[[], Any], layout: Layout, skip: int) -> dict[str, Any]:
    wanted, width, separator, _, first_row = layout

    def parsed(types: dict[str, Any], **options: Any) -> dict[str, Any]:
        arrow_table = arrow_csv.read_csv(
            stream(),
            arrow_csv.ReadOptions(
                skip_rows=skip, column_names=list(map(str, range(width))), block_size=2**22
            ),
            arrow_csv.ParseOptions(
                delimiter=separator,
                invalid_row_handler=lambda row: "error" if row.text.strip(f"{separator} \t") else "skip",
            ),
            arrow_csv.ConvertOptions(
                column_types={str(wanted[ours]): kind for ours, kind in types.items()},
                include_columns=sorted(set(map(str, wanted.values()))),
                null_values=[""],
                strings_can_be_null=True,
                **options,
            ),
        )
        return {ours: arrow_table[str(number)] for ours, number in wanted.items()}

    stamped = {ours for ours, number in wanted.items() if ":" in "".join(first_row[number : number + 1])}
    plain_types = {
        ours: NAME if ours in NAMES else pa.string() if ours in stamped else pa.float64() for ours in wanted
    }
    # Arrow parses plain numbers on all cores. Any others are read as text.
    for mark in ".," if separator == ";" else ".":
        with suppress(pa.ArrowInvalid):
            columns = parsed(plain_types, decimal_point=mark)
            break
    else:
        columns = parsed(dict.fromkeys(wanted, pa.string()))
    columns = {ours: _trimmed(column) for ours, column in columns.items()}
    if all(column.null_count for column in columns.values()):
        filled = reduce(compute.or_, (column.is_valid() for column in columns.values()))
        columns = {ours: column.filter(filled) for ours, column in columns.items()}
    return columns


def _trimmed(column: Any) -> Any:
    padding = ' \t"\u00a0'
    if column.type == NAME:
        if all(compute.utf8_trim(part.dictionary, padding) == part.dictionary for part in column.chunks):
            return column
    elif column.type != pa.string():
        return column
    trimmed = compute.utf8_trim(column.cast(pa.string()), padding)
    return compute.if_else(compute.equal(trimmed, ""), None, trimmed)

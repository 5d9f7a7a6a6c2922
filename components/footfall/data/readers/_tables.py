"""Tables with a header, as people save them: CSV, TSV or Parquet."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet
from pyarrow import csv as arrow_csv

from footfall.data.source import SourceFile
from footfall.errors import DataError, UsageError

PATTERNS = ("*.csv", "*.tsv", "*.txt", "*.parquet")
HEADER_WITHIN = 50  # lines
MOST_ROWS = 50_000_000  # in a dataset, which is read whole into memory
NAMES, NAME = ("id", "person", "label", "recording"), pa.dictionary(pa.int32(), pa.string())  # never numbers
NOTHING = ("na", "n/a", "#n/a", "nan", "null", "none")
BRACKETS = re.compile(r"[(\[](.*)[)\]]")
Choose = Callable[[Sequence[str]], dict[str, str]]  # from a header to {our name: its name}


def plain(name: str) -> str:
    """`Track ID` and `track_id` are one name. A unit in brackets is no part of it."""
    return re.sub(r"[\W_]+", "", BRACKETS.sub("", name).lower())


def recognise(
    header: Sequence[str], usual: Mapping[str, Sequence[str]], given: Mapping[str, str]
) -> dict[str, str]:
    """Each of our columns that the header has. Earlier `usual` names win; `given` ones override them."""
    found = {}
    for ours, names in usual.items():
        exact = [name for name in header if name == given.get(ours)]
        wanted = [plain(given[ours])] if ours in given else names
        for matches in (exact, *([name for name in header if plain(name) == key] for key in wanted)):
            if len(matches) > 1:
                raise DataError(
                    f"both {matches[0]!r} and {matches[1]!r} could be {ours}. Choose with --columns {ours}=NAME"
                )
            if matches and (ours in given or matches[0] not in given.values()):
                found[ours] = matches[0]
                break
    return found


def check_columns(given: Mapping[str, str], known: Sequence[str]) -> None:
    if unknown := [key for key in given if key not in known]:
        raise UsageError(f"--columns takes {', '.join(known)}, not {unknown[0]!r}.")


def check_size(files: Sequence[SourceFile]) -> None:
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
    if rows > MOST_ROWS:
        raise DataError(
            f"These tables hold about {rows:,.0f} rows, and a dataset may hold {MOST_ROWS:,}. "
            "Export them at a lower rate, or make several datasets."
        )


@dataclass(frozen=True)
class Table:
    """The chosen columns under our names. Those that are not plain numbers are text, trimmed, and null where empty."""

    file: SourceFile
    columns: dict[str, Any]
    names: dict[str, str]  # as the header has them
    others: list[str]
    separator: str = ""
    header_line: int = 0

    def place(self, row: int) -> str:
        if not self.separator:
            return f"{self.file.name}, row {row + 1}"
        with self.file.path.open(encoding="utf-8-sig") as lines:
            filled = (
                n
                for n, line in enumerate(lines, 1)
                if n > self.header_line and line.strip(f'{self.separator}" \t\n')
            )
            return f"{self.file.name}, line {next(islice(filled, row, None), '?')}"

    def refuse(self, ours: str, row: int, remedy: str) -> DataError:
        value = self.columns[ours][row].as_py()
        return DataError(
            f"{self.place(row)}: {self.names[ours]} is {'empty' if value is None else repr(value)}. {remedy}"
        )

    def unit(self, ours: str) -> str | None:
        """As in `x (cm)` or `time_ms`."""
        found = BRACKETS.search(self.names[ours]) or re.search(
            r"[_ ](mm|cm|m|ft|px|ms|s)$", self.names[ours].lower()
        )
        return found[1].strip().lower() if found else None

    def text(self, ours: str, *, required: bool = True) -> pd.Series:
        """Categories. Whole numbers lose the `.0` that a spreadsheet or a float column gave them."""
        column = self.columns[ours]
        if required and column.null_count:
            raise self.refuse(
                ours, compute.index(column.is_null(), True).as_py(), "Fill it in, or remove the row."
            )
        values = column.to_pandas(strings_to_categorical=True).astype("category").cat
        tidy = pd.Index(values.categories).astype(str).str.normalize("NFKC").str.strip("\0 ")
        merged, names = pd.factorize(tidy.str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True))
        return pd.Series(
            pd.Categorical.from_codes(np.append(merged, -1).astype(values.codes.dtype)[values.codes], names)
        )

    def numbers(self, *ours: str) -> np.ndarray:
        """[rows, columns], NaN where empty. These columns together show which mark is the decimal one."""
        texts = [name for name in ours if pa.types.is_string(self.columns[name].type)]
        marked = [
            name for name in texts if compute.any(compute.match_substring(self.columns[name], ",")).as_py()
        ]
        comma = bool(marked) and self._decimal_comma(texts, marked[0])
        return np.stack([self._number(name, comma, bool(marked)) for name in ours]).T

    def _decimal_comma(self, texts: list[str], marked: str) -> bool:
        def decimal(
            mark: str,
        ) -> bool:  # It is, unless just three digits follow it and one to three come before.
            sure = rf"[{mark}](\d{{0,2}}|\d{{4,}}|\d+[eE].*)$|^[-+]?(0?|\d{{4,}}|.*[^\d{mark}+-].*)[{mark}]\d{{3}}$"
            return any(
                compute.any(compute.match_substring_regex(self.columns[name], sure)).as_py() for name in texts
            )

        comma, point = decimal(","), decimal(".")
        if comma == point and (comma or self.separator != ";"):
            row = compute.index(compute.match_substring(self.columns[marked], ","), True).as_py()
            raise self.refuse(
                marked, row, "Is that comma a decimal mark? Save all numbers alike, without thousands marks."
            )
        return comma or not point

    def _number(self, ours: str, comma: bool, marked: bool) -> np.ndarray:
        column = self.columns[ours]
        if marked and pa.types.is_string(column.type):
            thousands = "." if comma else ","
            grouped = compute.match_substring_regex(
                column, rf"^[-+]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([.,]\d*)?$"
            )
            column = compute.if_else(grouped, compute.replace_substring(column, thousands, ""), column)
            column = compute.replace_substring(column, ",", ".") if comma else column
        try:
            return np.asarray(column.cast(pa.float64(), safe=False).to_numpy())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            text = column.to_pandas().astype(str).str.replace("\N{MINUS SIGN}", "-")
            values = pd.to_numeric(text, errors="coerce")
            if (wrong := values.isna() & text.notna() & ~text.str.lower().isin(NOTHING)).any():
                raise self.refuse(ours, int(wrong.argmax()), "It should be a number.") from None
            return np.asarray(values, np.float64)


def read_table(file: SourceFile, choose: Choose, needs: Callable[[dict[str, str]], list[str]]) -> Table:
    """The header is the first line in which `choose` finds all that `needs` asks for."""
    try:
        if file.path.suffix.lower() == ".parquet":
            candidates = [(0, "", parquet.read_schema(file.path).names)]
        else:
            with file.path.open(encoding="utf-8-sig") as text:
                lines = enumerate((line[:100_000] for line in islice(text, HEADER_WITHIN)), 1)
                candidates = [
                    (n, mark, next(csv.reader([line], delimiter=mark)))
                    for n, line in lines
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
                return _body(file, chosen, header, separator, line, below[0] if below else [])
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


def _body(
    file: SourceFile,
    chosen: dict[str, str],
    header: list[str],
    separator: str,
    line: int,
    first_row: list[str],
) -> Table:
    others = [name for name in header if name and name not in chosen.values()]
    wanted = {ours: header.index(name) for ours, name in chosen.items()}
    if not separator:
        found = parquet.read_table(file.path)
        return Table(file, {ours: found.column(number) for ours, number in wanted.items()}, chosen, others)

    def parsed(types: dict[str, Any], **options: Any) -> dict[str, Any]:
        found = arrow_csv.read_csv(
            file.path,
            arrow_csv.ReadOptions(
                skip_rows=line, column_names=list(map(str, range(len(header)))), block_size=2**23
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
        return {ours: found[str(number)] for ours, number in wanted.items()}

    stamped = {ours for ours, number in wanted.items() if ":" in "".join(first_row[number : number + 1])}
    plain_types = {
        ours: NAME if ours in NAMES else pa.string() if ours in stamped else pa.float64() for ours in wanted
    }
    for mark in ".," if separator == ";" else ".":
        with suppress(
            pa.ArrowInvalid
        ):  # Arrow parses plain numbers on all cores. Any others are read as text.
            columns = parsed(plain_types, decimal_point=mark)
            break
    else:
        columns = parsed(dict.fromkeys(wanted, pa.string()))
    columns = {ours: _trimmed(column) for ours, column in columns.items()}
    if all(column.null_count for column in columns.values()):
        filled = reduce(compute.or_, (column.is_valid() for column in columns.values()))
        columns = {ours: column.filter(filled) for ours, column in columns.items()}
    return Table(file, columns, chosen, others, separator, line)


def _trimmed(column: Any) -> Any:
    padding = ' \t"\u00a0'
    if column.type == NAME:
        if all(compute.utf8_trim(part.dictionary, padding) == part.dictionary for part in column.chunks):
            return column
    elif column.type != pa.string():
        return column
    trimmed = compute.utf8_trim(column.cast(pa.string()), padding)
    return compute.if_else(compute.equal(trimmed, ""), None, trimmed)

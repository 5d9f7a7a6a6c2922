"""A table's cells as names and numbers, with the line of any that is neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from footfall.config.source import SourceFile
from footfall.data import lines
from footfall.data.readers._headers import BRACKETS
from footfall.system.errors import DataError

NOTHING = ("na", "n/a", "#n/a", "nan", "null", "none")


@dataclass(frozen=True)
class Table:
    """The chosen columns under our names. Those that are not plain numbers are text, trimmed, and null where empty."""

    file: SourceFile
    columns: dict[str, Any]
    names: dict[str, str]  # as the header has them
    others: list[str]
    separator: str = ""
    header_line: int = 0
    first_row: int = 0  # in its file, of which it may be one block

    def places(self, rows: Sequence[int]) -> str:
        """Of rising rows of the file."""
        if not self.separator:
            return f"{self.file.name}, row{'s' * (len(rows) > 1)} {', '.join(str(row + 1) for row in rows)}"
        return lines.places(self.file, rows, after=self.header_line, blank=f'{self.separator}"')

    def refuse(self, ours: str, row: int, remedy: str) -> DataError:
        value, place = self.columns[ours][row].as_py(), self.places([self.first_row + row])
        cell = "empty" if value is None else repr(value)
        return DataError(f"{place}: {self.names[ours]} is {cell}. {remedy}")

    def unit(self, ours: str) -> str | None:
        """As in `x (cm)` or `time_ms`."""
        match = BRACKETS.search(self.names[ours]) or re.search(
            r"[_ ](mm|cm|m|ft|px|ms|s)$", self.names[ours].lower()
        )
        return match[1].strip().lower() if match else None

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
        parsed = np.empty((len(ours), len(self.columns[ours[0]])))
        for name, row in zip(ours, parsed, strict=True):
            np.concatenate([row[:0], *self._parts(name, comma, bool(marked))], out=row)
        return parsed.T

    def _decimal_comma(self, texts: list[str], marked: str) -> bool:
        def decimal(mark: str) -> bool:
            """It is, unless just three digits follow it and one to three come before."""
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

    def _parts(self, ours: str, comma: bool, marked: bool) -> list[np.ndarray]:
        column = self.columns[ours]
        if marked and pa.types.is_string(column.type):
            thousands = "." if comma else ","
            grouped = compute.match_substring_regex(
                column, rf"^[-+]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([.,]\d*)?$"
            )
            column = compute.if_else(grouped, compute.replace_substring(column, thousands, ""), column)
            column = compute.replace_substring(column, ",", ".") if comma else column
        try:
            return [
                part.to_numpy(zero_copy_only=False) for part in column.cast(pa.float64(), safe=False).chunks
            ]
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            text = column.to_pandas().astype(str).str.replace("\N{MINUS SIGN}", "-")
            values = pd.to_numeric(text, errors="coerce")
            if (wrong := values.isna() & text.notna() & ~text.str.lower().isin(NOTHING)).any():
                raise self.refuse(ours, int(wrong.argmax()), "It should be a number.") from None
            return [np.asarray(values, np.float64)]

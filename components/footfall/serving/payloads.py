"""The bodies of MLflow's scoring protocol, as tables. A small body cannot unfold into a large table."""

import io
import json
from typing import Any

import pandas as pd

from footfall.system.errors import DataError

MAX_BYTES = 64 * 2**20
MAX_VALUES = 5_000_000  # in a request, and in its answer
MAX_COLUMNS = 256
TABLES = ("dataframe_split", "dataframe_records", "instances", "inputs")


class TooLarge(DataError):
    def __init__(self, limit: str) -> None:
        super().__init__(f"{limit}. Ask about less at once, or use `footfall predict`.")


def parse(body: bytes, media_type: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table and its options."""
    try:
        return (_from_csv(body), {}) if media_type == "text/csv" else _from_json(body)
    except KeyError as key:
        raise DataError(f"dataframe_split has no {key}.") from None
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise DataError(f"The request is not a table: {str(error).strip().rstrip('.')}.") from None


def _from_csv(body: bytes) -> pd.DataFrame:
    header = body.lstrip().partition(b"\n")[0]
    _check_shape(max(body.count(b"\n"), body.count(b"\r")), header.count(b",") + 1)
    _check_shape(body.count(b","), 1)
    names = dict.fromkeys(("id", "recording", "clip", "name", "label"), str)
    return pd.read_csv(io.BytesIO(body), dtype=names, keep_default_na=False, na_values=[""])


def _from_json(body: bytes) -> tuple[pd.DataFrame, dict[str, Any]]:
    _check_shape(sum(map(body.count, (b",", b"[", b"{"))), 1)
    document = json.loads(body)
    if not isinstance(document, dict) or len(keys := [key for key in TABLES if key in document]) != 1:
        raise ValueError(f"it needs exactly one of {', '.join(TABLES)}")
    rows, columns = document[keys[0]], None
    if keys[0] == "dataframe_split":
        rows, columns = rows["data"], rows["columns"]
    if isinstance(rows, dict | list):  # Short rows are filled up to the longest.
        inner = [
            each
            for each in (rows.values() if isinstance(rows, dict) else rows)
            if isinstance(each, dict | list)
        ]
        names = {name for each in inner if isinstance(each, dict) for name in each}
        longest = max([len(names), *map(len, inner), 1])
        if isinstance(rows, dict):
            _check_shape(longest, len(rows))
        else:
            _check_shape(len(rows), max(longest, len(columns or ())))
    return pd.DataFrame(rows, columns=columns), dict(document.get("params") or {})


def _check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLarge(f"A request may have {MAX_COLUMNS} columns")
    if rows * columns > MAX_VALUES:
        raise TooLarge(f"A request may hold {MAX_VALUES:,} values")

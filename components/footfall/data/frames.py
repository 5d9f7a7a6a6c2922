"""A DataFrame as a source file."""

import hashlib
from pathlib import Path

import pandas as pd

from footfall.system.errors import DataError
from footfall.system.files import replacing


def save(frame: pd.DataFrame, folder: Path) -> Path:
    """The file is named after its content. A named index counts as columns."""
    named = [name for name in frame.index.names if name and name not in frame.columns]
    table = (frame.reset_index(named) if named else frame).rename(columns=str)
    if table.columns.has_duplicates:
        raise DataError(f"The column {table.columns[table.columns.duplicated()][0]} is there twice.")
    mixed = [
        name for name in table.select_dtypes(object, exclude="str") if table[name].map(type).nunique() > 1
    ]
    try:
        content = table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise DataError(f"The DataFrame is not a plain table: {error}") from None
    if not (path := folder / f"frame-{hashlib.sha256(content).hexdigest()[:12]}.parquet").exists():
        with replacing(path) as file:
            file.write(content)
    return path

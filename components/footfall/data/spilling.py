"""Regrouping a table that may not fit in memory, whatever the order of its rows.

Each block is sorted by a key and put on disk. A piece is then gathered from all the blocks that have any of its keys.
"""

from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

ALL = range(-(2**62), 2**62)


class Piece(NamedTuple):
    rows: pd.DataFrame
    keys: range  # its own, without the margin


def regrouped(
    blocks: Iterator[pd.DataFrame],
    key_of: Callable[[pd.DataFrame], NDArray[np.int64]],
    size: int,
    *,
    every: int = 1,
    margin: int = 0,
) -> Iterator[Piece]:
    """Pieces of about `size` rows. Each begins at a multiple of `every`, and has `margin` more keys on both sides."""
    first = list(islice(blocks, 2))
    if len(first) == 1:
        yield Piece(first.pop(), ALL)
        return
    with TemporaryDirectory() as folder:
        spilled = {}
        for number, rows in enumerate(chain(first, blocks)):
            if len(rows):
                file = Path(folder, str(number))
                spilled[file] = _spill(rows, key_of(rows), file)
        if not spilled:
            yield Piece(rows, ALL)
            return
        del first, rows
        for low, high in pairwise(_edges(pd.concat(spilled.values()), size, every)):
            slices = [_slice(file, counts, low - margin, high + margin) for file, counts in spilled.items()]
            yield Piece(pa.concat_tables(filter(None, slices)).to_pandas(split_blocks=True), range(low, high))


def _spill(rows: pd.DataFrame, key: NDArray[np.int64], file: Path) -> pd.Series:
    """Write the rows in order of key, and return the number that each key has."""
    if (key[1:] < key[:-1]).any():
        order = np.argsort(key, kind="stable")
        rows, key = rows.take(order), key[order]
    table = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
    names = pa.dictionary(pa.int32(), pa.large_string())
    schema = pa.schema([(f.name, names if pa.types.is_dictionary(f.type) else f.type) for f in table.schema])
    with pa.ipc.new_file(str(file), schema) as writer:
        writer.write(table.cast(schema))
    starts = np.flatnonzero(np.append(True, key[1:] != key[:-1]))
    return pd.Series(np.diff(starts, append=len(key)), key[starts])


def _edges(counts: pd.Series, size: int, every: int) -> list[int]:
    """The keys at which pieces of about equal size begin. A run of keys goes with the piece that holds its middle."""
    runs = counts.groupby(counts.index // every * every).sum()
    piece = ((runs.cumsum() - runs / 2) / runs.sum() * max(1, round(runs.sum() / size))).astype(int)
    return [ALL.start, *runs.index[piece.diff() > 0], ALL.stop]


def _slice(file: Path, counts: pd.Series, low: int, high: int) -> pa.Table | None:
    start, end = (counts.to_numpy()[: counts.index.searchsorted(key)].sum() for key in (low, high))
    return pa.ipc.open_file(pa.memory_map(str(file))).read_all()[start:end] if end > start else None

"""Cutting a table of tracks that may not fit in memory into stretches of time, whatever the order of its rows.

Each block is sorted and put on disk. A piece is then gathered from all the blocks that have rows in its stretch.
"""

from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from footfall.data import bad_rows, splits

CYCLE = len(splits.CYCLE)  # Pieces end where the splits' cycle does, so no window is lost between them.
REACH = CYCLE * 2**28  # time blocks on either side of a file's middle


class Piece(NamedTuple):
    """Its rows go a time block beyond its stretch on each side, so that resampling sees across its ends."""

    rows: pd.DataFrame
    holds: Callable[[pd.Series, pd.Series], NDArray[np.bool_]] | None = None  # of recordings and times


def in_time_order(blocks: Iterator[pd.DataFrame], size: int) -> Iterator[Piece]:
    """Pieces of about `size` rows. The blocks have a `recording` and a `time`."""
    first = list(islice(blocks, 2))
    if len(first) == 1 or not (middle := first[0]["time"].to_numpy()).size:
        yield Piece(first[0] if len(first) == 1 else pd.concat([*first, *blocks]))
        return
    numbers, zero = dict[str, int](), int(bad_rows.usual(middle) / splits.BLOCK_SECONDS) // CYCLE * CYCLE

    def key_of(recording: pd.Series, time: pd.Series) -> NDArray[np.int64]:
        """It rises with the recording, and with the time block."""
        names = recording.astype("category").cat
        base = np.array([numbers.setdefault(name, len(numbers)) for name in names.categories]) * 4 * REACH
        block = splits.block_of(time.to_numpy()).clip(zero - REACH, zero + REACH) - zero
        return np.asarray(base[names.codes] + block)

    with TemporaryDirectory() as folder:
        spilled = {}
        for number, rows in enumerate(chain(first, blocks)):
            if len(rows):
                file = Path(folder, str(number))
                spilled[file] = _spill(rows, key_of(rows["recording"], rows["time"]), file)
        del first, middle
        for low, high in pairwise(_edges(pd.concat(spilled.values()), size)):
            slices = [_slice(file, counts, low - 1, high + 1) for file, counts in spilled.items()]

            def holds(recording: pd.Series, time: pd.Series, low: int = low, high: int = high) -> Any:
                return (low <= (key := key_of(recording, time))) & (key < high)

            yield Piece(pa.concat_tables(filter(None, slices)).to_pandas(), holds)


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


def _edges(counts: pd.Series, size: int) -> list[int]:
    """The keys at which pieces of about equal size begin. A cycle goes with the piece that holds its middle."""
    cycles = counts.groupby(counts.index // CYCLE * CYCLE).sum()
    piece = ((cycles.cumsum() - cycles / 2) / cycles.sum() * max(1, round(cycles.sum() / size))).astype(int)
    return [-(2**62), *cycles.index[piece.diff() > 0], 2**62]


def _slice(file: Path, counts: pd.Series, low: int, high: int) -> pa.Table | None:
    start, end = (counts.to_numpy()[: counts.index.searchsorted(key)].sum() for key in (low, high))
    return pa.ipc.open_file(pa.memory_map(str(file))).read_all()[start:end] if end > start else None

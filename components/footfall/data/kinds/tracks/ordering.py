"""The order of a table of tracks: by recording and agent, which are sorted categories of text, and by time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    recording, agent = (table[name].cat for name in ("recording", "agent"))
    track = recording.codes.to_numpy(np.int64) * len(agent.categories) + agent.codes.to_numpy()
    track = track.astype(np.min_scalar_type(track.max(initial=0)))  # NumPy sorts 16 bits by radix.
    rows = np.argsort(track, kind="stable")
    ordered = table.take(rows).reset_index(drop=True)
    time = ordered["time"].to_numpy()
    if (
        continues(ordered)[1:] & ~(time[1:] >= time[:-1])
    ).any():  # Most files list each agent in order of time.
        return ordered.take(np.lexsort([time, track[rows]])).reset_index(drop=True)
    return ordered


def continues(table: pd.DataFrame) -> NDArray[np.bool_]:
    """For each row of a sorted table, whether the row above is the same agent's."""
    same = np.ones(len(table), bool)
    same[:1] = False
    for column in ("recording", "agent"):
        codes = table[column].array.codes
        same[1:] &= codes[1:] == codes[:-1]
    return same


def united(parts: Sequence[pd.Categorical]) -> pd.Categorical:
    """End to end, as sorted categories of text. As values they would be as many strings as there are rows."""
    texts = [part.categories.astype(str) for part in parts]
    merged, names = pd.factorize(texts[0].append(texts[1:]), sort=True)
    own = np.split(merged.astype(np.int32), np.cumsum(list(map(len, texts))))
    codes = [new[part.codes] for new, part in zip(own, parts, strict=False)]
    return pd.Categorical.from_codes(np.concatenate(codes), names, validate=False)


def tidied(column: pd.Series) -> pd.Categorical:
    """As sorted categories of text, with none unused."""
    values = column.astype("category").array
    (used := np.zeros(len(values.categories) + 1, bool))[values.codes] = True  # The last stands for none.
    text = values.categories.astype(str)
    names = text[used[:-1]].sort_values()
    if len(names) == len(text) and text.is_monotonic_increasing:
        return pd.Categorical.from_codes(values.codes, text, validate=False)
    codes = np.append(names.get_indexer(text), -1).astype(values.codes.dtype)
    return pd.Categorical.from_codes(codes[values.codes], names, validate=False)

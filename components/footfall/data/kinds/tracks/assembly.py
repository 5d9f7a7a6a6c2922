"""From what a reader found to canonical tracks: units, duplicates, step, groups and splits."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from footfall.data import splits
from footfall.data.kinds.tracks.data import Tracks, digests
from footfall.data.kinds.tracks.resampling import gaps, native_steps, resample
from footfall.data.kinds.tracks.units import metres_from, project
from footfall.data.source import Source
from footfall.data.terms import Terms
from footfall.errors import DataError

WALKING_STEP = 0.4  # seconds; the literature's step for pedestrians
FIRST = ("recording", "agent", "time", "x", "y", "filled")
SHORT = 100_000  # rows; a recording of more is no snippet


def assemble(
    recordings: Mapping[str, pd.DataFrame] | pd.DataFrame,
    source: Source,
    *,
    unit: str = "m",
    step: float = WALKING_STEP,
    uneven: bool = False,
    scene: dict[str, Any] | None = None,
    split_of: Callable[[str], str] = splits.split_of_name,
    terms: Mapping[str, Terms] = {},
) -> Tracks:
    """Join recordings with the columns agent, time (seconds), x and y (in `unit`), and any others.

    They come by name, or as one table with a `recording` column. Recordings of one `game` share a split.
    `unit` and `step` are the format's defaults; tracks are never made finer than they came.
    `uneven` says that the format allows any timestamps, so that they are resampled and not reported.
    `terms` say how the reader has converted each recording already.
    """
    joined = (
        recordings
        if isinstance(recordings, pd.DataFrame)
        else pd.concat(_named(recordings), ignore_index=True)
    )
    table = _named_by_text(joined.assign(filled=joined.get("filled", False))).astype(
        dict.fromkeys(FIRST[2:5], float)
    )
    table = in_order(table[[*FIRST, *sorted(set(table) - set(FIRST))]])
    if not np.array_equal(matrix := metres_from(source, unit), np.eye(3)):
        table[["x", "y"]] = project(table[["x", "y"]].to_numpy(np.float64), matrix)
    if source.asking:  # A model resamples back from the last moment, so that none is lost.
        own = {name: terms.get(name, Terms()) for name in table["recording"].cat.categories}
        whole = {name: replace(t, to_metres=matrix @ t.to_metres) for name, t in own.items()}
        return Tracks(table, step, terms=whole)
    native = native_steps(table, gap := gaps(table))
    times = table.groupby("recording", observed=True)["time"]
    # A snippet would vanish at the format's step.
    snippet = (
        len(table) < SHORT * len(native)
        and (times.max() - times.min()).max() < 3 * step
        and native.notna().any()
    )
    step = source.step or float(np.nanmax([0 if snippet else step, *native]))
    if source.step and native.max() > 1.05 * step:
        raise DataError(
            f"{native.idxmax()} has a row every {native.max():g} s, so a step of {step:g} s would invent "
            "positions. Leave --step out, or make it larger."
        )
    notes = []
    if (uneven or (native < step - 1e-4).any()) and _can_resample(table, gap, native, uneven):
        rows, table = len(table), resample(table, step)
        if len(table) != rows:
            notes.append(f"{rows:,} rows became {len(table):,} at a step of {step:g} s.")
        if bridged := table["filled"].sum():
            notes.append(f"{bridged:,} positions bridge short gaps. They are inputs only, never scored.")
    # Rounding, and adding zero to -0.0, gives one hash to the same tracks in any unit.
    table = table.assign(**{name: table[name].to_numpy().round(6) + 0.0 for name in ("time", "x", "y")})

    content = digests(table, "recording") if len(native) > 1 else pd.Series()
    for copy, digest in content[content.duplicated()].items():
        notes.append(f"{copy} is identical to {content.index[content == digest][0]} and counts once.")
    if content.duplicated().any():
        table = table[table["recording"].isin(content.drop_duplicates().index)]
    return Tracks(
        _grouped(_named_by_text(table), split_of if source.split_by == "recording" else None),
        step,
        scene or {},
        tuple(notes),
        homography=source.homography,
    )


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Sort by recording and agent, which are sorted categories, and by time."""
    time, keys = table["time"], [table[name].cat.codes.to_numpy() for name in ("agent", "recording")]
    rows = np.lexsort(keys if time.is_monotonic_increasing else [time.to_numpy(), *keys])
    return table.take(rows).reset_index(drop=True)


def _named_by_text(table: pd.DataFrame) -> pd.DataFrame:
    """Recordings and agents as sorted categories of text, with none unused."""
    names = {}
    for column in ("recording", "agent"):
        values = table[column].astype("category").cat
        (used := np.zeros(len(values.categories) + 1, bool))[values.codes] = True  # The last stands for none.
        text = values.categories.astype(str)
        names[column] = values.rename_categories(text).cat.set_categories(text[used[:-1]].sort_values())
    return table.assign(**names).reset_index(drop=True)


def _named(recordings: Mapping[str, pd.DataFrame]) -> list[pd.DataFrame]:
    """The recordings with their names and agents as shared categories, which concatenate cheaply."""
    for name, rows in recordings.items():
        if rows.empty:
            raise DataError(f"{name} has no rows. Remove it, or export it again.")
    agents = [rows["agent"].astype("category") for rows in recordings.values()]
    agents = [column.cat.rename_categories(column.cat.categories.astype(str)) for column in agents]
    everyone = pd.Index(np.concatenate([column.cat.categories for column in agents])).unique()
    names = pd.CategoricalDtype(list(recordings))
    return [
        rows.assign(
            recording=pd.Categorical.from_codes(np.full(len(rows), number), dtype=names),
            agent=column.cat.set_categories(everyone),
        )
        for number, (rows, column) in enumerate(zip(recordings.values(), agents, strict=True))
    ]


def _can_resample(table: pd.DataFrame, gap: np.ndarray, native: pd.Series, uneven: bool) -> bool:
    """Faulty rows are left as they are, for the contract to show."""
    if not all(np.isfinite(table[name].to_numpy()).all() for name in ("time", "x", "y")) or (gap == 0).any():
        return False
    if uneven:
        return True
    steps = gap / native.to_numpy()[table["recording"].cat.codes]
    return not (abs(steps - steps.round()) >= 0.01).any()


def _grouped(table: pd.DataFrame, split_of: Callable[[str], str] | None) -> pd.DataFrame:
    recording, names = table["recording"].cat.codes.to_numpy(np.int64), table["recording"].cat.categories
    if split_of:
        whole = table.get("game", table["recording"]).cat.remove_unused_categories().cat
        number, groups = whole.codes.to_numpy(np.int64), list(whole.categories)
        split = [split_of(name) for name in groups]
    else:
        block = splits.block_of(np.nan_to_num(table["time"].to_numpy(), posinf=0, neginf=0))
        block_number, blocks = pd.factorize(block, sort=True)
        number, pairs = pd.factorize(recording * len(blocks) + block_number, sort=True)
        owner, own_block = names[pairs // len(blocks)], blocks[pairs % len(blocks)]
        groups = [f"{n}@{b * splits.BLOCK_SECONDS:.0f}s" for n, b in zip(owner, own_block, strict=True)]
        split = list(splits.split_of_block(own_block))
    codes = pd.Categorical(split, splits.SPLITS).codes[number]
    return table.assign(
        group=pd.Categorical.from_codes(number, groups), split=pd.Categorical.from_codes(codes, splits.SPLITS)
    )

"""From what a reader found to canonical tracks: units, duplicates, step, groups and splits."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from footfall.config.source import Source
from footfall.data import splits
from footfall.data.kinds.tracks.data import Tracks, digests
from footfall.data.kinds.tracks.resampling import gaps, native_steps, recording_starts, resample
from footfall.data.kinds.tracks.units import metres_from, project
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError

WALKING_STEP = 0.4  # seconds; the literature's step for pedestrians
FIRST = ("recording", "agent", "time", "x", "y", "filled")


def assemble_tracks(
    recordings: Mapping[str, pd.DataFrame] | pd.DataFrame,
    source: Source,
    *,
    unit: str = "m",
    step: float = WALKING_STEP,
    uneven: bool = False,
    scene: dict[str, Any] | None = None,
    split_of: Callable[[str], str] = splits.split_of_name,
    units: Mapping[str, SourceUnits] = {},
) -> Tracks:
    """Join recordings with the columns agent, time (seconds), x and y (in `unit`), and any others.

    They come as one table or as several by name, which a `recording` column overrides.
    Recordings of one `game` share a split.
    `unit` and `step` are the format's defaults; tracks are never made finer than they came.
    `uneven` says that the format allows any timestamps, so that they are resampled and not reported.
    `units` say how the reader has converted each recording already.
    """
    joined = recordings if isinstance(recordings, pd.DataFrame) else _joined(recordings)
    table = _named_by_text(joined.assign(filled=joined.get("filled", False)))
    table = table.astype({"time": float, "x": float, "y": float})
    table = in_order(table[[*FIRST, *sorted(set(table) - set(FIRST))]])
    if not np.array_equal(matrix := metres_from(source, unit), np.eye(3)):
        table[["x", "y"]] = project(table[["x", "y"]].to_numpy(np.float64), matrix)
    if source.for_inference:  # A model resamples back from the last moment, so that none is lost.
        own = {name: units.get(name, SourceUnits()) for name in table["recording"].cat.categories}
        whole = {name: replace(t, to_metres=matrix @ t.to_metres) for name, t in own.items()}
        return Tracks(table, step, units=whole)
    native = native_steps(table, gap := gaps(table))
    step = source.step or float(np.nanmax([0 if _snippets(table, native, step) else step, *native]))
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

    if len(native) > 1:
        table, copies = _without_copies(table)
        notes += copies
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


def _joined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Categories are joined as codes: as values they would be as many strings as there are rows."""
    recordings, agents = [], []
    for name, rows in tables.items():
        if rows.empty:
            raise DataError(f"{name} has no rows. Remove it, or export it again.")
        recordings.append(
            rows["recording"].array if "recording" in rows else pd.Categorical([name]).repeat(len(rows))
        )
        agents.append(pd.Categorical(rows["agent"]))
    rest = (rows.drop(columns=["recording", "agent"], errors="ignore") for rows in tables.values())
    return pd.concat(rest, ignore_index=True).assign(recording=_united(recordings), agent=_united(agents))


def _united(parts: list[pd.Categorical]) -> pd.Categorical:
    if len(parts) == 1:
        return parts[0]
    merged, names = pd.factorize(np.concatenate([part.categories.astype(str) for part in parts]))
    own = np.split(merged.astype(np.int32), np.cumsum([len(part.categories) for part in parts]))
    return pd.Categorical.from_codes(
        np.concatenate([new[p.codes] for new, p in zip(own, parts, strict=False)]), names
    )


def _snippets(table: pd.DataFrame, native: pd.Series, step: float) -> bool:
    """Whether all recordings are so short that they would vanish at the format's step."""
    times = np.split(table["time"].to_numpy(), recording_starts(table)[1:])
    return bool(native.notna().any()) and all(own.max() < own.min() + 3 * step for own in times)


def _without_copies(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Identical recordings count once, with a note for each."""
    first, notes = dict[str, str](), []
    for name, digest in digests(table, "recording").items():
        if first.setdefault(digest, name) != name:
            notes.append(f"{name} is identical to {first[digest]} and counts once.")
    return table[table["recording"].isin(first.values())] if notes else table, notes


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

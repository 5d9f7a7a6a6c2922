"""From what a reader found to canonical tracks: units, duplicates, step, groups and splits."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from footfall.config.source import Source
from footfall.data import splits
from footfall.data.bad_rows import Places
from footfall.data.kinds.tracks.data import Tracks, digests
from footfall.data.kinds.tracks.impossible import without_impossible
from footfall.data.kinds.tracks.ordering import in_order, tidied, united
from footfall.data.kinds.tracks.resampling import gaps, native_steps, recording_starts, resample
from footfall.data.kinds.tracks.units import metres_from, project
from footfall.data.source_units import SourceUnits
from footfall.system.errors import DataError, Mismatch

WALKING_STEP = 0.4  # seconds; the literature's step for pedestrians
TELLING = 0.05  # A recording with less than this share of the longest one's rows has no say in the step.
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
    screen: bool = True,
    places: Places | None = None,
) -> Tracks:
    """Join recordings with the columns agent, time (seconds), x and y (in `unit`), and any others.

    They come as one table or as several by name, which a `recording` column overrides.
    Recordings of one `game` share a split.
    `unit` and `step` are the format's defaults; tracks are never made finer than they came.
    `uneven` says that the format allows any timestamps, so that they are resampled and not reported.
    `units` say how the reader has converted each recording already.
    With `screen`, impossible rows become gaps. `places` turns their numbers, in a `row` column, into lines.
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
        return Tracks(table.drop(columns="row", errors="ignore"), step, units=whole)
    table, notes = without_impossible(table, places) if screen else (table, [])
    table = _named_by_text(table) if notes else table
    table = table.drop(columns="row", errors="ignore")
    native = native_steps(table, gap := gaps(table))
    sizes = np.diff(recording_starts(table), append=len(table))
    telling = native[sizes >= TELLING * sizes.max()]
    step = source.step or float(np.nanmax([0 if _snippets(table, native, step) else step, *telling]))
    if telling.max() > 1.05 * step:
        raise Mismatch(
            f"{telling.idxmax()} has a row every {telling.max():g} s, so a step of {step:g} s would invent "
            "positions. Check the unit of time, or add it to a dataset with a larger --step."
        )
    if (uneven or (native < step - 1e-4).any()) and _can_resample(table, gap, native, uneven):
        table = _named_by_text(resample(table, step))
        if (native < step - 1e-4).any():
            notes.append(
                f"Rows came {1 / native.min():.3g} times a second, and were resampled to a step of {step:g} s."
            )
        if table["filled"].any():
            notes.append("Short gaps were bridged. Those positions are inputs only, and are never scored.")
    # Rounding, and adding zero to -0.0, gives one hash to the same tracks in any unit.
    table = table.assign(**{name: table[name].to_numpy().round(6) + 0.0 for name in ("time", "x", "y")})

    if len(native) > 1:
        table, copies = _without_copies(table)
        table, notes = _named_by_text(table), notes + copies
    rules = {"recording": split_of, "hash": splits.split_of_name}
    return Tracks(
        _grouped(table, rules.get(source.split_by or "time")),
        step,
        scene or {},
        tuple(notes),
        unit=source.unit or ("px" if source.homography else unit),
        homography=source.homography,
    )


def _named_by_text(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(recording=tidied(table["recording"]), agent=tidied(table["agent"])).reset_index(
        drop=True
    )


def _joined(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    recordings, agents = [], []
    for name, rows in tables.items():
        if rows.empty:
            raise DataError(f"{name} has no rows. Remove it, or export it again.")
        recordings.append(
            rows["recording"].array if "recording" in rows else pd.Categorical([name]).repeat(len(rows))
        )
        agents.append(pd.Categorical(rows["agent"]))
    if len(tables) == 1:
        return rows.assign(recording=recordings[0])
    rest = (rows.drop(columns=["recording", "agent"], errors="ignore") for rows in tables.values())
    return pd.concat(rest, ignore_index=True).assign(recording=united(recordings), agent=united(agents))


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
        block = splits.block_of(table["time"].to_numpy())
        block_number, blocks = pd.factorize(block, sort=True)
        number, pairs = pd.factorize(recording * len(blocks) + block_number, sort=True)
        owner, own_block = names[pairs // len(blocks)], blocks[pairs % len(blocks)]
        groups = [f"{n}@{b * splits.BLOCK_SECONDS:.0f}s" for n, b in zip(owner, own_block, strict=True)]
        split = list(splits.split_of_block(own_block))
    codes = pd.Categorical(split, splits.SPLITS).codes[number]
    return table.assign(
        group=pd.Categorical.from_codes(number, groups), split=pd.Categorical.from_codes(codes, splits.SPLITS)
    )

"""Decoding videos, once, into clips."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from footfall.config.source import Source, SourceFile
from footfall.data.kinds.clips import contract
from footfall.data.kinds.clips.data import Clips
from footfall.data.pictures import ImageStore, encode, unreadable_notes
from footfall.data.video import decoding
from footfall.system.errors import DataError, UsageError

STEP = 0.12  # seconds between the frames that are kept


class Wanted(NamedTuple):
    """A clip: the frames of a file from `first` to before `end`, counted from 0."""

    file: SourceFile
    name: str
    label: str
    group: str
    split: str
    first: int = 0
    end: float = np.inf
    stride: int = 20


def size_of(source: Source) -> tuple[int, int]:
    if not (size := re.fullmatch(r"(\d{2,4})x(\d{2,4})", str(source.options.get("size", "160x120")))):
        raise UsageError("The option size is WIDTHxHEIGHT, such as 160x120.")
    return int(size[1]), int(size[2])


def in_colour(wanted: Sequence[Wanted], source: Source) -> Clips:
    width, height = size_of(source)

    def pictures(file: SourceFile) -> Iterator[tuple[int, np.ndarray]]:
        every = max(1, round((source.step or STEP) * (source.fps or decoding.describe(file)[0])))
        return decoding.frames(file, width, height, every)

    return assemble(wanted, pictures, {"width": width, "height": height, "channels": 3}, source.step or STEP)


def assemble(
    wanted: Sequence[Wanted],
    pictures: Callable[[SourceFile], Iterator[tuple[int, np.ndarray]]],
    about: dict[str, int],
    step: float,
) -> Clips:
    store, rows, faults, notes = ImageStore(), dict[str, dict[str, object]](), [], []

    def stored(clip: Wanted, digest: Any) -> Iterator[np.ndarray]:
        for number, picture in pictures(clip.file):
            if number >= clip.end:
                break
            if number >= clip.first:
                store.add(content := encode(picture))
                digest.update(content)
                yield picture

    for clip in wanted:
        first, digest = len(store), hashlib.sha256()
        try:
            if not (measured := contract.statistics(stored(clip, digest)))["frames"]:
                raise DataError(f"{clip.name} has no frames.")
        except DataError as fault:
            faults.append(str(fault))
            store.forget_from(first)
            continue
        if twin := rows.get(key := digest.hexdigest()[:16]):
            notes.append(f"{clip.name} is identical to {twin['name']} and counts once.")
            store.forget_from(first)
            continue
        labels = {field: getattr(clip, field) for field in ("name", "label", "group", "split", "stride")}
        rows[key] = labels | measured | {"first": first, "digest": key}
    notes += unreadable_notes(faults, len(wanted))
    return Clips(pd.DataFrame(rows.values()), store, about, tuple(notes), step)

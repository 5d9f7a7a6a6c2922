"""From a reader's recordings to canonical signals."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from footfall.data import splits
from footfall.data.kinds.signals.data import Signals
from footfall.system.errors import DataError


class Recording(NamedTuple):
    name: str
    person: str
    samples: np.ndarray  # [samples, channels], at the dataset's rate
    labelled: Sequence[tuple[int, int, str]]  # start, end and label
    truth: Sequence[tuple[int, int]] = ()
    time: float = 0.0
    native_rate: float | None = None
    missing: float = 0.0


def assemble_signals(
    given: Iterable[Recording],
    rate: float,
    channels: Sequence[str],
    *,
    dense: bool,
    split_of: Callable[[str], str] = splits.split_of_name,
    notes: Sequence[str] = (),
) -> Signals:
    kept: dict[bytes, Recording] = {}
    copies = []
    for recording in given:
        if not len(recording.samples):
            raise DataError(f"{recording.name} has no rows. Remove it, or export it again.")
        # Rounding, and adding zero to -0.0, gives one hash to the same signal in any unit.
        samples = (np.round(recording.samples, 6) + 0.0).astype(np.float32)
        if (
            twin := kept.setdefault(samples.tobytes(), recording._replace(samples=samples))
        ).name != recording.name:
            if [label for *_, label in twin.labelled] != [label for *_, label in recording.labelled]:
                raise DataError(
                    f"{recording.name} is identical to {twin.name}, but labelled differently. Keep one."
                )
            copies.append(f"{recording.name} is identical to {twin.name} and counts once.")
    recordings = sorted(kept.values(), key=lambda recording: recording.person)
    ends = np.cumsum([len(recording.samples) for recording in recordings])
    starts = np.append(0, ends[:-1])
    table = pd.DataFrame(
        [
            (r.name, r.person, split_of(r.person), r.time, r.native_rate or rate, r.missing)
            for r in recordings
        ],
        columns=["name", "person", "split", "time", "native_rate", "missing"],
    ).assign(start=starts, end=ends)

    def stretches(field: str, *extra: str) -> pd.DataFrame:
        rows = [
            (row, starts[row] + start, starts[row] + end, *rest)
            for row, recording in enumerate(recordings)
            for start, end, *rest in getattr(recording, field)
        ]
        whole = dict.fromkeys(("recording", "start", "end"), np.int64)
        return pd.DataFrame(rows, columns=[*whole, *extra]).astype(whole | dict.fromkeys(extra, str))

    everything = np.concatenate([recording.samples for recording in recordings])
    remarks = (*notes, *copies[:10], *([f"So do {len(copies) - 10} more."] if len(copies) > 10 else []))
    return Signals(
        everything,
        table,
        stretches("labelled", "label"),
        stretches("truth"),
        rate,
        list(channels),
        dense,
        remarks,
    )

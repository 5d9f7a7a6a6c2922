"""Signals as a stored model is given them: a table of time (seconds) and channels, perhaps by `recording`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from footfall.data.kinds.signals import contract, resampling
from footfall.data.validation.checks import Limits, require
from footfall.system.errors import DataError

UNITS = "seconds, and accelerations in g"


class Segments(NamedTuple):
    """The stretches that were recorded without a gap, end to end at the model's rate."""

    samples: np.ndarray
    table: pd.DataFrame  # recording (an index into `names`); start and end, in `samples`; time, of the first
    names: np.ndarray


def segments(
    table: pd.DataFrame, rate: float, channels: Sequence[str], shortest: float, limits: Limits
) -> Segments:
    """What meets the contract of signals. SignalWindows of under `shortest` seconds count as part of a gap."""
    if missing := [column for column in ("time", *channels) if column not in table]:
        raise DataError(
            f"Signals need the columns time, {', '.join(channels)}. Missing: {', '.join(missing)}."
        )
    numbers = table[["time", *channels]].apply(pd.to_numeric, errors="coerce").astype(float)
    if table.empty or (numbers.isna() & table[numbers.columns].notna()).any(axis=None):
        raise DataError("Signals need at least two rows, and numbers for the time and the channels.")
    recording, names = pd.factorize(
        table.get("recording", np.zeros(len(table))), sort=True, use_na_sentinel=False
    )
    values = numbers.to_numpy()
    parts = np.split(values[np.lexsort([values[:, 0], recording])], np.bincount(recording).cumsum()[:-1])
    titles = np.array(list(map(str, names)) if "recording" in table else ["the recording"])

    signals, rows = [], []
    for number, (title, part) in enumerate(zip(titles, parts, strict=True)):
        for time, own in _recorded(title, part[:, 0], part[:, 1:], rate, shortest, limits):
            signals.append(resampling.resample(title, time, own, rate).samples)
            rows.append((number, len(signals[-1]), time[0]))
    spans = pd.DataFrame(rows, columns=["recording", "size", "time"])
    spans = spans.assign(end=spans["size"].cumsum(), start=spans["size"].cumsum() - spans["size"])
    with np.errstate(all="ignore"):  # The checks report what is not finite.
        samples, starts = (
            np.concatenate(signals, dtype=np.float32),
            spans.groupby("recording")["start"].min().to_numpy(),
        )
        require(
            {"name": titles, "mean_g": contract.mean_g(samples, starts, channels)},
            [contract.IN_G],
            limits,
            UNITS,
        )
        require(
            contract.channel_statistics(samples, starts, titles, channels), contract.CHANNELS, limits, UNITS
        )
    return Segments(samples, spans, np.asarray(names))


def _recorded(
    name: str, time: np.ndarray, values: np.ndarray, rate: float, shortest: float, limits: Limits
) -> list[tuple[np.ndarray, np.ndarray]]:
    resampling.check(name, time)
    native = resampling.native_rate(time)
    require({"name": [name], "rate": [native], "rate_ratio": [native / rate]}, [contract.RATE], limits, UNITS)
    stretches = [
        (time[rows], values[rows])
        for rows in resampling.unbroken(time, values)
        if len(rows) > 1 and time[rows[-1]] - time[rows[0]] + 1.5 / native >= shortest
    ]
    if not stretches:
        raise DataError(
            f"The model needs {shortest:.3g} s of all channels without a gap, and {name} has less."
        )
    return stretches

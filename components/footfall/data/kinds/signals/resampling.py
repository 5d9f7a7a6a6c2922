"""Bringing a recording to a regular rate."""

from typing import NamedTuple

import numpy as np

from footfall.system.errors import DataError

GAP = 0.25  # seconds without a sample
EMPTIEST = 10  # A recording may last this many times what its samples cover; more is a wrong timestamp.
MAX_ADDED = 100_000  # samples that resampling may add, beyond doubling them


class Resampled(NamedTuple):
    samples: np.ndarray
    rows: np.ndarray  # for each sample, the row at or just before it
    native_rate: float
    missing: float  # the share of its time that is interpolated across gaps


def native_rate(time: np.ndarray) -> float:
    """Of sorted times. The mean over ordinary steps, since timestamps are often rounded."""
    steps = np.diff(time)
    return float(1 / steps[steps <= 2.5 * np.median(steps)].mean())


def check(name: str, time: np.ndarray) -> None:
    if len(time) < 2 or not np.isfinite(time).all():
        raise DataError(f"{name} needs at least two rows, each with a finite time.")
    if not (steps := np.diff(time)).all():
        raise DataError(
            f"{name} has two rows at time {time[steps.argmin()]:.15g}. Give times finer than the rate, "
            "and tell recordings apart with a `recording` column."
        )


def longest_step(native: float) -> float:
    """In seconds. A longer time without a sample is a gap."""
    return max(GAP, 2.5 / native)


def unbroken(time: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
    """The rows of each stretch in which no channel has a gap."""
    limit, recorded = longest_step(native_rate(time)), np.ones(len(time), bool)
    for known in np.isfinite(values).T:
        if not known.all():
            before = np.maximum.accumulate(np.where(known, time, time[0]))
            after = np.minimum.accumulate(np.where(known, time, time[-1])[::-1])[::-1]
            recorded &= after - before <= limit
    rows = np.flatnonzero(recorded)
    return np.split(rows, np.flatnonzero(np.diff(time[rows]) > limit) + 1) if len(rows) else []


def resample(name: str, time: np.ndarray, values: np.ndarray, rate: float) -> Resampled:
    """`time` is sorted; `values` is [rows, channels] with NaN where a sensor gave nothing."""
    check(name, time)
    time, native = (time - time[0]).round(6), native_rate(time)
    if time[-1] > EMPTIEST * len(time) / native:
        row = int(np.diff(time).argmax())
        raise DataError(
            f"{name} stops for {time[row + 1] - time[row]:.0f} s after {time[row]:.1f} s. Make two recordings of it."
        )
    if time[-1] * rate > 2 * len(time) + MAX_ADDED:
        raise DataError(
            f"{name} has {native:.3g} samples a second, which is far too few for {rate:g}. Check the unit of time."
        )
    grid = (np.arange(int(time[-1] * rate + 1e-3) + 1) / rate).round(6)
    if np.array_equal(grid, time) and np.isfinite(values).all():
        return Resampled(values, np.arange(len(time)), native, 0.0)
    channels, missing = [], 0.0
    for column in values.T:
        known = np.isfinite(column)
        if not known.any():
            raise DataError(
                f"{name} has a channel without any value. Choose others with --columns channels=A+B+C."
            )
        at, value = time[known], column[known]
        steps = np.diff(at, prepend=0, append=time[-1])
        missing = max(missing, steps[steps > longest_step(native)].sum() / time[-1])
        if native > 1.5 * rate:  # Each sample is a mean over its period, or faster movement would alias.
            area = np.append(0, np.cumsum(np.diff(at) * (value[1:] + value[:-1]) / 2))
            low, high = np.clip([grid - 0.5 / rate, grid + 0.5 / rate], at[0], at[-1])
            mean = (np.interp(high, at, area) - np.interp(low, at, area)) / np.maximum(high - low, 1e-12)
            channels.append(np.where(high > low, mean, np.interp(grid, at, value)))
        else:
            channels.append(np.interp(grid, at, value))
    return Resampled(np.stack(channels, axis=1), np.searchsorted(time, grid + 1e-6) - 1, native, missing)

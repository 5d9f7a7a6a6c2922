"""A tracker's exports, of any size."""

import numpy as np
import pyarrow as pa
from pyarrow import csv

DAY, NEW_YEAR = 86400, 1798761600


def walks(rows, rate=2.5, seed=0, start=0.0):
    """Walks of 40 s with about 50 people in view, in order of time as a tracker writes them."""
    random, length = np.random.default_rng(seed), int(40 * rate)
    people = rows // length
    tick = np.sort(random.integers(0, int(people * rate * 0.8), people))[:, None] + np.arange(length)
    velocity = 1.3 * np.exp(
        2j * np.pi * random.random((people, 1))
        + 1j * random.normal(0, 0.05, (people, 1)) * np.arange(length) / rate
    )
    at = random.uniform(0, 30, (people, 1)) + velocity.cumsum(axis=1) / rate
    columns = {
        "time": start + tick / rate,
        "id": np.arange(people).repeat(length),
        "x": at.real,
        "y": at.imag,
    }
    order = np.argsort(tick.ravel(), kind="stable")
    return pa.table({name: values.ravel().round(3)[order] for name, values in columns.items()})


def write_day(folder, number, rows=200_000):
    folder.mkdir(exist_ok=True)
    csv.write_csv(walks(rows, seed=number, start=NEW_YEAR + number * DAY), folder / f"day-{number:04d}.csv")


def write_long(file, rows, rate=2.5):
    """One file. Past ten million rows it is several days, so that this process need not hold it."""
    each = min(rows, 10_000_000)
    with csv.CSVWriter(file, walks(1000).schema) as writer:
        for number in range(rows // each):
            writer.write(walks(each, rate, number, number * DAY))

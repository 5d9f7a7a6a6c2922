"""`data add` on ten million rows, against pandas.read_csv."""

import itertools

import numpy as np
import pandas as pd

from _stack import command, new_workspace
from _timing import race, report


def write(file, rows, rate):
    """Straight walks of 40 s, in order of time as a tracker writes them."""
    random, length = np.random.default_rng(0), int(40 * rate)
    people = rows // length
    time = (np.sort(random.integers(0, int(people * rate * 0.8), people))[:, None] + np.arange(length)) / rate
    velocity = 1.3 * np.exp(2j * np.pi * random.random((people, 1)))
    at = random.uniform(0, 30, (people, 1)) + velocity * np.arange(length) / rate
    columns = {"time": time, "id": np.arange(people).repeat(length), "x": at.real, "y": at.imag}
    table = pd.DataFrame({name: values.ravel().round(3) for name, values in columns.items()})
    table.sort_values("time", kind="stable").to_csv(file, index=False)


with new_workspace() as workspace:
    names = (f"hall{number}" for number in itertools.count())

    def add(file):
        return lambda: command(workspace, "data", "add", next(names), file, "--format", "tracks")()

    tiny, large = workspace.root / "tiny.csv", workspace.root / "large.csv"
    write(tiny, 10_000, 25)
    for rate in (25, 2.5):
        write(large, 10_000_000, rate)
        start_up, whole, parsing = race(add(tiny), add(large), lambda: pd.read_csv(large), rounds=3)
        detail = f"{whole:.1f} s, of which {start_up:.1f} s start up; read_csv {parsing:.1f} s"
        report(
            f"data add, 10M rows at {rate:g} Hz: past start-up, against read_csv",
            f"{(whole - start_up) / parsing:.1f}x",
            detail,
        )

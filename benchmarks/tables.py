"""`data add` on ten million rows, against pandas.read_csv."""

import itertools

import numpy as np
import pandas as pd

from _exports import write_long
from _stack import command, new_workspace
from _timing import race, report


def write_signals(file, rows, rate):
    """Recordings of a minute, of 40 people and four labels."""
    random, (recording, sample) = np.random.default_rng(0), np.divmod(np.arange(rows), 60 * rate)
    about = {
        "person": recording % 40,
        "recording": recording,
        "label": recording // 3 % 4,
        "time": sample / rate,
    }
    pd.DataFrame(about | {f"acc_{axis}": random.normal(0, 0.5, rows).round(3) for axis in "xyz"}).to_csv(
        file, index=False
    )


with new_workspace() as workspace:
    names = (f"hall{number}" for number in itertools.count())

    def add(file, kind):
        return lambda: command(workspace, "data", "add", next(names), file, "--format", kind)()

    tiny, large = workspace.root / "tiny.csv", workspace.root / "large.csv"
    write_long(tiny, 10_000, 25)
    for kind, write, rate in (
        ("tracks", write_long, 25),
        ("tracks", write_long, 2.5),
        ("signals", write_signals, 50),
    ):
        write(large, 10_000_000, rate)
        start_up, whole, parsing = race(
            add(tiny, "tracks"), add(large, kind), lambda: pd.read_csv(large), rounds=3
        )
        detail = f"{whole:.1f} s, of which {start_up:.1f} s start up; read_csv {parsing:.1f} s"
        what = f"data add, 10M rows of {kind} at {rate:g} Hz: past start-up, against read_csv"
        report(what, f"{(whole - start_up) / parsing:.1f}x", detail)

"""What signals must be like before anything is trained on them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from footfall.data.contracts import Check, Suite, between, has_rows
from footfall.data.kinds.signals.data import MOST_G, Signals, vectors

SLOWEST, FASTEST = 5, 5000  # samples a second


def suites(signals: Signals) -> Iterator[Suite]:
    recordings, samples = signals.recordings, signals.samples
    starts, sizes = recordings["start"].to_numpy(), (recordings["end"] - recordings["start"]).to_numpy()
    pulls = [
        np.add.reduceat(np.linalg.norm(samples[:, first : first + 3], axis=1), starts, dtype=np.float64)
        / sizes
        for first in vectors(signals.channels, "acc")
    ]
    yield Suite(
        recordings.assign(
            rate=recordings["native_rate"].astype(float),
            enough=recordings["native_rate"] / signals.rate,
            mean_g=np.max([np.zeros(len(sizes)), *pulls], axis=0),
            labels=np.bincount(signals.labelled["recording"], minlength=len(sizes)),
        ),
        [
            Check("there are recordings", "Check the export.", has_rows()),
            Check(
                f"each recording has {SLOWEST} to {FASTEST} samples a second, and at least half of {signals.rate:g}",
                "Time looks like milliseconds or frames: name its column `time (ms)`, or give --fps. "
                "If the sensor is slow, give a longer --step.",
                [*between("rate", SLOWEST, FASTEST), *between("enough", 0.5)],
            ),
            Check(
                "at most 5% of a recording is gaps", "Make two recordings of it.", between("missing", 0, 0.05)
            ),
            Check(
                "accelerations are finite, and in g",
                "They look like m/s². Give --unit m/s2.",
                between("mean_g", 0, MOST_G),
            ),
            Check("each recording has a label", "Label it, or leave it out.", between("labels", 1)),
        ],
        ("name", "person", "rate", "missing", "mean_g"),
    )

    low, high = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    at_limit = (samples == np.repeat(low, sizes, axis=0)) | (samples == np.repeat(high, sizes, axis=0))
    pinned = np.add.reduceat(at_limit, starts, dtype=np.int64) / np.maximum(sizes, 100)[:, None]
    channels = pd.DataFrame(
        {
            "name": recordings["name"].to_numpy().repeat(len(signals.channels)),
            "channel": np.tile(signals.channels, len(sizes)),
            "range": (high - low).ravel().astype(float),
            # A coarse sensor at rest sits at its few values too, so only a wide range counts as saturation.
            "at_limit": np.where(high - low > 0.5, pinned, 0).ravel(),
        }
    )
    yield Suite(
        channels,
        [
            Check(
                "every channel varies, and is finite", "The sensor was off or stuck.", between("range", 1e-9)
            ),
            Check(
                "no channel sits at its limit",
                "The sensor saturated. Record with a wider range.",
                between("at_limit", 0, 0.1),
            ),
        ],
        list(channels),
    )

    labels = signals.labelled[["label"]].drop_duplicates()
    labels["spellings"] = labels.groupby(labels["label"].str.casefold())["label"].transform("size")
    yield Suite(
        labels,
        [
            Check("there are at least two labels", "Add recordings of another activity.", has_rows(2)),
            Check(
                "each label is spelled one way", "Two labels differ only in case.", between("spellings", 1, 1)
            ),
        ],
        ["label"],
    )

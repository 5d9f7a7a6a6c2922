"""What signals must be like before anything is trained on them."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from footfall.data.kinds.signals.data import MAX_G, Signals, vectors
from footfall.data.validation.checks import Between, Check, HasRows, TableChecks, check

SLOWEST, FASTEST = 5, 5000  # samples a second


RATE = Check(
    "each recording has a sensor's rate, and enough of the dataset's",
    "Time looks like milliseconds or frames: name its column `time (ms)`, or give --fps. "
    "If the sensor is slow, give a longer --step.",
    [Between("rate", SLOWEST, FASTEST), Between("rate_ratio", 0.5)],
)
IN_G = Check(
    "accelerations are finite, and in g",
    "They look like m/s². Give --unit m/s2.",
    [Between("mean_g", 0, MAX_G)],
)
CHANNELS = [
    Check("every channel varies, and is finite", "The sensor was off or stuck.", [Between("range", 1e-9)]),
    Check(
        "no channel sits at its limit",
        "The sensor saturated. Record with a wider range.",
        [Between("at_limit", 0, 0.1)],
    ),
]


def mean_g(samples: np.ndarray, starts: np.ndarray, channels: Sequence[str]) -> np.ndarray:
    """The mean size of acceleration in each of the recordings that begin at `starts`."""
    sums = [
        np.add.reduceat(np.linalg.norm(samples[:, first : first + 3], axis=1), starts, dtype=np.float64)
        for first in vectors(channels, "acc")
    ]
    return np.asarray(np.max([np.zeros(len(starts)), *sums], axis=0) / np.diff(starts, append=len(samples)))


def channel_statistics(
    samples: np.ndarray, starts: np.ndarray, names: np.ndarray, channels: Sequence[str]
) -> pd.DataFrame:
    """A row for each channel of each recording."""
    sizes = np.diff(starts, append=len(samples))
    low, high = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    at_limit = (samples == np.repeat(low, sizes, axis=0)) | (samples == np.repeat(high, sizes, axis=0))
    pinned = np.add.reduceat(at_limit, starts, dtype=np.int64) / np.maximum(sizes, 100)[:, None]
    return pd.DataFrame(
        {
            "name": [f"{channel} of {name}" for name in names for channel in channels],
            "range": (high - low).ravel().astype(float),
            # A coarse sensor at rest sits at its few values too, so only a wide range counts as saturation.
            "at_limit": np.where(high - low > 0.5, pinned, 0).ravel(),
        }
    )


def label_tables(names: Collection[str]) -> Iterator[TableChecks]:
    labels = pd.DataFrame({"label": sorted(names)})
    labels["spellings"] = labels.groupby(labels["label"].str.casefold())["label"].transform("size")
    yield TableChecks(
        "labels",
        labels,
        [
            Check("there are at least two labels", "Add recordings of another activity.", [HasRows(2)]),
            Check(
                "each label is spelled one way",
                "Two labels differ only in case.",
                [Between("spellings", 1, 1)],
            ),
        ],
        ["label"],
    )


@check("signals", name="signals", on_labels=label_tables)
def tables(signals: Signals) -> Iterator[TableChecks]:
    recordings, samples, starts = signals.recordings, signals.samples, signals.recordings["start"].to_numpy()
    yield TableChecks("samples", pd.DataFrame(samples, columns=signals.channels, copy=False), [])
    yield TableChecks(
        "sessions",
        recordings.assign(
            rate=recordings["native_rate"].astype(float),
            rate_ratio=recordings["native_rate"] / signals.rate,
            mean_g=mean_g(samples, starts, signals.channels),
            labels=np.bincount(signals.labelled["recording"], minlength=len(starts)),
        ),
        [
            Check("there are recordings", "Check the export.", [HasRows()]),
            RATE,
            Check(
                "little of a recording is gaps",
                "Make two recordings of it.",
                [Between("missing", 0, 0.05)],
            ),
            IN_G,
            Check("each recording has a label", "Label it, or leave it out.", [Between("labels", 1)]),
        ],
        ("name", "person", "rate", "missing", "mean_g"),
    )
    channels = channel_statistics(samples, starts, recordings["name"].to_numpy(), signals.channels)
    yield TableChecks("channels", channels, CHANNELS, list(channels))

"""How far the new groups of a dataset lie from those that a champion was trained on."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from footfall.config.workspace import Workspace
from footfall.data.window import Window
from footfall.system.records import Record

MAX_VALUES = 200_000  # of a feature, evenly spread, are enough


class Drift(Record):
    """The Kolmogorov-Smirnov distance: 0 for one distribution, 1 for two that do not overlap.

    It comes without a p-value, because neighbouring rows are far from independent.
    """

    feature: str
    before: float  # medians
    after: float
    distance: float


def measure(
    workspace: Workspace, dataset: str, old_address: str, new_address: str, arrivals: Mapping[str, datetime]
) -> tuple[int, list[Drift]]:
    """The number of new groups, and their drift."""
    import numpy as np
    from scipy.stats import ks_2samp

    from footfall.data.store import selection

    old, new = (
        selection.select(workspace, dataset, each, arrivals, Window()) for each in (old_address, new_address)
    )
    arrived = replace(new, segments=new.segments[~new.segments["digest"].isin(old.segments["digest"])])
    if arrived.segments.empty:
        return 0, []
    before, drifts = old.sample.features(old.sample.names("train")), []
    after = arrived.sample.features(arrived.segments["group"].unique())
    for feature in before:
        if len(before[feature]) and len(after.get(feature, ())):
            a, b = (values[:: len(values) // MAX_VALUES + 1] for values in (before[feature], after[feature]))
            distance = ks_2samp(a, b, method="asymp").statistic
            drifts.append(Drift(feature=feature, before=np.median(a), after=np.median(b), distance=distance))
    return arrived.segments["group"].nunique(), drifts

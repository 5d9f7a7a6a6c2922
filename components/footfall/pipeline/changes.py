"""Why a job is being retrained, and how far its data has drifted."""

import numpy as np

from footfall.data import kinds, snapshots
from footfall.data.versions import Version
from footfall.errors import DataError
from footfall.jobs import Job
from footfall.pipeline.outcomes import Drifted
from footfall.registry.client import Registry

MOST = 200_000  # values of a feature, evenly spread, are enough


def describe(registry: Registry, job: Job, data: Version) -> tuple[list[str], list[Drifted]]:
    """What has changed since this job last ran, and the drift from the champion's training data."""
    earlier = registry.versions(job.name, job=job.key()) or registry.versions(job.name, model=job.model)
    if earlier and earlier[0].provenance:
        then, now = earlier[0].provenance.fingerprint.model_dump(), job.fingerprint(data.hash).model_dump()
        changed = " and ".join(part for part in now if now[part] != then[part]) or "nothing"
        changes = [f"Changed since v{earlier[0].version}: {changed}."]
    else:
        changes = [f"This is the first {job.model} on {job.dataset}."]

    champion = registry.champion(job.name)
    trained = registry.version(job.name, champion).provenance if champion else None
    if not trained or trained.fingerprint.data == data.hash:
        return changes, []
    try:
        old = kinds.load(snapshots.snapshot(registry.workspace, job.dataset, trained.address))
    except DataError:
        return [*changes, f"Drift is unknown, because the data of v{champion} is gone."], []
    new = snapshots.load(registry.workspace, job.dataset, data.address)
    arrived = new.groups.index[~new.groups["digest"].isin(old.groups["digest"])]
    changes.append(f"{len(arrived)} of {len(new.groups)} groups are new to the champion, v{champion}.")
    return changes, drift(old.features(old.names("train")), new.features(arrived))


def drift(before: dict[str, np.ndarray], after: dict[str, np.ndarray]) -> list[Drifted]:
    """The Kolmogorov-Smirnov distance: 0 for one distribution, 1 for two that do not overlap.

    It comes without a p-value, because neighbouring rows are far from independent.
    """
    from scipy.stats import ks_2samp  # slow to import, and needed only for new data

    found = []
    for feature in before:
        if len(before[feature]) and len(after.get(feature, ())):
            a, b = (values[:: len(values) // MOST + 1] for values in (before[feature], after[feature]))
            distance = ks_2samp(a, b, method="asymp").statistic
            found.append(Drifted(feature=feature, before=np.median(a), after=np.median(b), distance=distance))
    return found

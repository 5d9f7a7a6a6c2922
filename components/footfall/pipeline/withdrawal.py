"""`data forget`: withdrawing data on purpose, and saying which models learned from it."""

import json
from collections.abc import Iterator, Sequence

import pandas as pd

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data import segments
from footfall.data.store import forgetting, ingestion, ledger, remote, tombstones, versions
from footfall.data.store.naming import stretches_named
from footfall.data.store.retention import Holdings
from footfall.pipeline.results import Learner, Withdrawal
from footfall.registry.client import Registry
from footfall.system.errors import UsageError


def forget(
    workspace: Workspace, dataset: str, names: Sequence[str], labels: Sequence[str], has_registry: bool
) -> Withdrawal:
    """`labels` are the `names` as paths of params.yaml. The dataset may be one that was removed."""
    if not versions.kept(workspace, dataset):
        params.load(workspace).source(dataset)
    with ingestion.turn(workspace, dataset):
        forgetting.finish(workspace, dataset)
        before, known = versions.current(workspace, dataset), ledger.load(workspace, dataset)
        everything = forgetting.all_segments(holdings := Holdings(workspace, dataset))
        meant = {
            name: stretches_named(name, label, everything, known)
            for name, label in zip(names, labels, strict=True)
        }
        if unknown := [name for name in names if not meant[name]]:
            raise UsageError(
                f"{dataset} has no data of the file, recording or person {unknown[0]}, so nothing was forgotten. "
                f"See `footfall data show {dataset} --files`."
            )
        stretches = sorted({each for own in meant.values() for each in own})
        table = everything[segments.within(everything, stretches)]
        recordings = set(table["recording"].unique())
        arrived = (
            [before.arrivals[part] for part in set(table["id"]) & before.arrivals.keys()] if before else []
        )
        whole = len(arrived) == table["id"].nunique() > 0
        since = min(arrived).timestamp() if whole else 0.0
        models = (
            list(_learners(Registry(workspace), dataset, table, since)) if has_registry and recordings else []
        )
        if recordings:
            forgetting.begin(holdings, everything, list(tombstones.of(table, stretches, known)))
            forgetting.finish(workspace, dataset)
            remote.push(workspace, dataset)
        after = versions.current(workspace, dataset)
    rows = before.rows - after.rows if before and after else 0
    return Withdrawal(dataset=dataset, rows=rows, recordings=sorted(recordings), models=models)


def _learners(registry: Registry, dataset: str, table: pd.DataFrame, since: float) -> Iterator[Learner]:
    """Each version records the groups that it and its ancestors have seen. None from before the data can have."""
    groups, digests = set(table["group"]), set(segments.as_text(table["digest"]))
    champions = {model.name: model.champion for model in registry.models()}
    for entry in sorted(registry.all_versions(), key=lambda entry: (entry.name, entry.version)):
        own = entry.provenance and entry.provenance.dataset == dataset and entry.created >= since * 1000
        if own and (folder := registry.location(entry)):
            for path in (path for path in registry.artifacts.sizes(folder) if path.endswith("/seen.json")):
                seen = json.loads(registry.artifacts.read(f"{folder}/{path}"))
                if not groups.isdisjoint(seen["groups"]) or not digests.isdisjoint(seen["digests"]):
                    yield Learner(
                        name=entry.name,
                        version=entry.version,
                        champion=champions[entry.name] == entry.version,
                    )

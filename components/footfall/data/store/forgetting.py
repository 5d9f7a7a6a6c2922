"""Withdrawing recordings from every version of a dataset, and deleting them.

The list of what to forget is written first. If this is then killed, the next forget, ingest or gc finishes it.
"""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from footfall.config.workspace import Workspace
from footfall.data import segments
from footfall.data.store import composition, ledger, publishing, remote, snapshots, versions
from footfall.data.store.drafts import Draft
from footfall.data.store.ledger import Forgotten, Ledger
from footfall.data.store.manifests import Part
from footfall.data.store.publishing import Update
from footfall.data.store.retention import Holdings
from footfall.data.store.snapshots import Snapshot
from footfall.data.store.versions import Version
from footfall.data.summary import summarise
from footfall.system.errors import DataError
from footfall.system.files import write_text
from footfall.system.locks import locked


def all_segments(holdings: Holdings) -> pd.DataFrame:
    """Of every part, each with its part's `id` and its `place` there."""
    tables = [
        snapshots.segments_of(holdings.workspace, holdings.dataset, *each).assign(
            id=name, place=lambda own: own.index
        )
        for name, each in holdings.parts().items()
    ]
    return pd.concat(tables or [snapshots.no_segments().assign(id="")], ignore_index=True)


def begin(holdings: Holdings, table: pd.DataFrame, forgotten: list[Forgotten]) -> None:
    """From here on they are as good as gone. So first, each part that must be written again has to be whole."""
    workspace, dataset = holdings.workspace, holdings.dataset
    doomed = segments.within(table, [(each.recording, each.span) for each in forgotten])
    rest = table[~doomed & table["id"].isin(table["id"][doomed])]
    for address, part in map(holdings.parts().__getitem__, rest["id"].unique()):
        if not Snapshot(workspace, dataset, address, holdings.manifests[address]).is_whole(part):
            others = ", ".join(rest["recording"][rest["id"] == part.id].unique())
            raise DataError(
                "That data shares a part with other data, and the part is damaged or has not been pulled. "
                f"Get it with `dvc pull`, or forget these recordings with it: {others}."
            )
    write_text(ledger.unfinished(workspace, dataset), Ledger(forgotten=forgotten).model_dump_json())


def finish(workspace: Workspace, dataset: str) -> None:
    """Each version that has any of the data is deleted. What only it held besides goes into a successor."""
    if not (file := ledger.unfinished(workspace, dataset)).exists():
        return
    forgotten, holdings = (
        Ledger.model_validate_json(file.read_bytes()).forgotten,
        Holdings(workspace, dataset),
    )
    table = all_segments(holdings)
    doomed = segments.within(table, [(each.recording, each.span) for each in forgotten])
    known = _without(ledger.load(workspace, dataset), forgotten, table[~doomed])
    with TemporaryDirectory(dir=workspace.scratch) as scratch:
        successors = _Successors(holdings, table[~doomed], set(table["id"][doomed]), Path(scratch))
        successors.publish(known)
    with locked(workspace.lock("data")):
        remote.delete(workspace, (holdings := Holdings(workspace, dataset)).doomed(successors.affected))
        holdings.drop(successors.affected)
    _delete_other_copies(workspace, dataset, {name for each in forgotten for name in each.files})
    file.unlink()


def _without(known: Ledger, forgotten: list[Forgotten], left: pd.DataFrame) -> Ledger:
    """Each file keeps only the recordings of which something that it gave is `left`."""
    names, remaining, entries = {each.recording for each in forgotten}, segments.Stretches(left), {}
    for file, entry in known.entries.items():
        lost = {
            name for name in entry.gave.keys() & names if not len(remaining.rows([(name, entry.gave[name])]))
        }
        fields = {
            "gave": {name: span for name, span in entry.gave.items() if name not in lost},
            "holds": {name: span for name, span in entry.holds.items() if name not in lost},
            "shares": [name for name in entry.shares if name not in lost],
        }
        entries[file] = entry.model_copy(update=fields)
    earlier = [each for each in known.forgotten if each not in forgotten]
    return known.model_copy(update={"entries": entries, "forgotten": earlier + forgotten})


def _delete_other_copies(workspace: Workspace, dataset: str, files: set[str]) -> None:
    """Of the `files` that had the data, only DataFrames go. They are the workspace's own, and not the user's."""
    for folder in (workspace.state / "fetched" / dataset, workspace.scratch / dataset):
        shutil.rmtree(folder, ignore_errors=True)
    for file in map(workspace.path, files):
        if file.parent == workspace.frames(dataset):
            file.unlink(missing_ok=True)
    workspace.picture(dataset).unlink(missing_ok=True)


class _Successors:
    """Versions with only the segments that are `left`. A `tainted` part is written again, once for all its versions."""

    def __init__(self, holdings: Holdings, left: pd.DataFrame, tainted: set[str], scratch: Path) -> None:
        self.holdings, self.table, self.tainted, self.scratch = holdings, left, tainted, scratch
        self.places, self.drafts = left.groupby("id").indices, dict[str, list[Draft]]()
        versions_parts = (
            (address, {part.id for part in own.parts}) for address, own in holdings.manifests.items()
        )
        self.affected = [address for address, ids in versions_parts if ids & tainted]
        self.safe = set(holdings.parts(without=self.affected))

    def publish(self, known: Ledger) -> None:
        workspace, dataset = self.holdings.workspace, self.holdings.dataset
        known = known.model_copy(update={"deleted": sorted({*known.deleted, *self.affected})})
        ledger.save(workspace, dataset, known)
        if (current := versions.current(workspace, dataset)) and current.address in self.affected:
            publishing.publish(workspace, self.of(current.address, current, known.units()), known)
            self.safe |= {part.id for part in self.parts(current.address)[0]}
        for address in self.affected:
            if not self.safe.issuperset(own := {part.id for part in self.parts(address)[0]}):
                like = Version.blank(
                    dataset, self.holdings.records.get(address, {}).get("added", datetime.now(UTC))
                )
                update = self.of(address, like, set())
                publishing.store(
                    workspace, Update(update.version.model_copy(update={"added": like.added}), update.files)
                )
                self.safe |= own

    def parts(self, address: str) -> tuple[list[Part], list[Draft]]:
        parts, new = [], []
        for part in self.holdings.manifests[address].parts:
            if part.id not in self.tainted:
                parts.append(part)
                continue
            for draft in self._rewritten(address, part):
                if not (masked := draft.segments["place"].isin(part.without)).all():
                    parts.append(draft.part.model_copy(update={"without": list(masked.index[masked])}))
                    new.append(draft)
        return parts, new

    def of(self, address: str, like: Version, units: set[str]) -> Update:
        manifest, (parts, new) = self.holdings.manifests[address], self.parts(address)
        live = [
            self._own(part).loc[lambda own, part=part: ~own["place"].isin(part.without)]
            for part in manifest.parts
        ]
        table = pd.concat(live or [self.table[:0]], ignore_index=True)
        inherited = {
            d.part.id: like.arrivals[old]
            for old in self.drafts.keys() & like.arrivals.keys()
            for d in self.drafts[old]
        }
        fields = {"kind": manifest.kind, "arrivals": like.arrivals | inherited, "changes": [], "notes": []}
        like = like.model_copy(
            update=fields | {"summary": summarise(table, manifest.kind, manifest.facts, units)}
        )
        return composition.compose(like, manifest.facts, parts, new, table, self.scratch)

    def _own(self, part: Part) -> pd.DataFrame:
        return self.table.iloc[self.places.get(part.id, [])]

    def _rewritten(self, address: str, part: Part) -> list[Draft]:
        if part.id not in self.drafts:
            manifest = self.holdings.manifests[address].model_copy(
                update={"parts": [part.model_copy(update={"without": []})]}
            )
            alone = Snapshot(self.holdings.workspace, self.holdings.dataset, address, manifest)
            self.drafts[part.id] = composition.rewritten(
                alone, self._own(part).drop(columns="id").assign(part=0), self.scratch
            )
        return self.drafts[part.id]

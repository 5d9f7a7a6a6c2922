"""Withdrawing recordings from every version of a dataset, and deleting them.

The list of what to forget is written first. If this is then killed, the next forget, ingest or gc finishes it.
"""

import shutil
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from footfall.config.workspace import Workspace
from footfall.data.store import composition, ledger, publishing, remote, snapshots, versions
from footfall.data.store.drafts import Draft
from footfall.data.store.ledger import Forgotten, Ledger
from footfall.data.store.manifests import Part
from footfall.data.store.publishing import Update
from footfall.data.store.retention import Holdings
from footfall.data.store.snapshots import Snapshot
from footfall.data.store.versions import Version
from footfall.data.summary import summarise
from footfall.system.files import write_text
from footfall.system.locks import locked

MARKS = 16  # segments of a recording, by which a copy of it is known


def all_segments(holdings: Holdings) -> pd.DataFrame:
    """Of every part, each with its part's `id` and its `place` there."""
    parts = {part.id: (address, part) for address, own in holdings.manifests.items() for part in own.parts}
    tables = [
        snapshots.segments_of(holdings.workspace, holdings.dataset, *each).assign(
            id=name, place=lambda own: own.index
        )
        for name, each in parts.items()
    ]
    return pd.concat(tables or [snapshots.no_segments().assign(id="")], ignore_index=True)


def begin(workspace: Workspace, dataset: str, table: pd.DataFrame, known: Ledger) -> None:
    """`table` has the segments to forget. From here on they are as good as gone."""
    files: dict[str, dict[str, str]] = {}
    for file, entry in known.entries.items():
        for name in entry.recordings:  # Where a file holds other data by now, its head says nothing of this.
            files.setdefault(name, {})[file] = entry.head if name in entry.holds else ""
    forgotten = []
    for name, own in table.groupby("recording"):
        some = own.iloc[:: len(own) // MARKS + 1]
        marks = sorted({*some["content"].tolist(), *some["head"].tolist()})
        about = {"recording": name, "subject": own["subject"].iloc[0], "end": own["end"].max()}
        forgotten.append(Forgotten(**about, files=files.get(name, {}), marks=marks))
    write_text(ledger.unfinished(workspace, dataset), Ledger(forgotten=forgotten).model_dump_json())


def finish(workspace: Workspace, dataset: str) -> None:
    """Each version that has any of the recordings is deleted. What only it held besides goes into a successor."""
    if not (file := ledger.unfinished(workspace, dataset)).exists():
        return
    forgotten, holdings = (
        Ledger.model_validate_json(file.read_bytes()).forgotten,
        Holdings(workspace, dataset),
    )
    names, table = {each.recording for each in forgotten}, all_segments(holdings)
    tainted = set(table["id"][table["recording"].isin(names)])
    affected = [
        address for address, own in holdings.manifests.items() if any(p.id in tainted for p in own.parts)
    ]
    current, known = (
        versions.current(workspace, dataset),
        _without(ledger.load(workspace, dataset), forgotten),
    )
    with TemporaryDirectory(dir=workspace.scratch) as scratch:
        successors = _Successors(holdings, table, names, Path(scratch))
        if current and current.address in affected:
            units = {entry.unit for entry in known.entries.values() if entry.recordings}
            publishing.publish(workspace, update := successors.of(current.address, current, units), known)
            current = update.version
        clean = {
            part.id
            for a, own in Holdings(workspace, dataset).manifests.items()
            if a not in affected
            for part in own.parts
        }
        for address in affected:
            if not clean.issuperset(own := {part.id for part in successors.parts(address)[0]}):
                added = holdings.records.get(address, {}).get("added", datetime.now(UTC))
                blank = Version.blank(dataset, added)
                update = successors.of(address, blank, set())
                publishing.store(
                    workspace, Update(update.version.model_copy(update={"added": blank.added}), update.files)
                )
                clean |= own
    ledger.save(workspace, dataset, known)
    with locked(workspace.lock("data")):
        remote.delete(workspace, Holdings(workspace, dataset).doomed(affected))
        Holdings(workspace, dataset).drop(affected)
    for folder in (workspace.state / "fetched" / dataset, workspace.scratch / dataset):
        shutil.rmtree(folder, ignore_errors=True)
    for name in {
        name for each in forgotten for name in each.files
    }:  # DataFrames, which only the workspace has
        if (frame := workspace.path(name)).parent == workspace.frames(dataset):
            frame.unlink(missing_ok=True)
    workspace.picture(dataset).unlink(missing_ok=True)
    file.unlink()


def _without(known: Ledger, forgotten: list[Forgotten]) -> Ledger:
    names, entries = {each.recording for each in forgotten}, {}
    for file, entry in known.entries.items():
        holds = {name: start for name, start in entry.holds.items() if name not in names}
        earlier = [name for name in entry.earlier if name not in names]
        entries[file] = entry.model_copy(update={"holds": holds, "earlier": earlier})
    again = [each for each in known.forgotten if each not in forgotten]
    return known.model_copy(update={"entries": entries, "forgotten": again + forgotten})


class _Successors:
    """Versions without some recordings. A part that has any is written again, once for all its versions."""

    def __init__(
        self, holdings: Holdings, table: pd.DataFrame, names: Collection[str], scratch: Path
    ) -> None:
        self.holdings, self.scratch = holdings, scratch
        self.tainted = set(table["id"][table["recording"].isin(names)])
        self.table = table[~table["recording"].isin(names)]
        self.places = self.table.groupby("id").indices
        self.drafts = dict[str, list[Draft]]()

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

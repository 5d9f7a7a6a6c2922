"""The first step of an ingest: reading what is new. quarantine.py validates it, and merging.py joins it to the rest."""

import pickle
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from footfall.config.source import Source, covers
from footfall.config.workspace import Workspace
from footfall.data import reading, segments
from footfall.data.reader import find_reader
from footfall.data.splits import SPLITS
from footfall.data.store import inventory, ledger, objects, snapshots, versions
from footfall.data.store.items import Item, Scan
from footfall.data.store.ledger import Ledger
from footfall.data.store.snapshots import Snapshot
from footfall.data.store.staging import Staged, Stager
from footfall.data.store.versions import Version

# The options that can change a dataset's facts.
DECIDING = ("format", "step", "split_by", "columns", "options")


@dataclass
class Intake:
    """What reading found. It waits in the scratch folder for the next steps."""

    workspace: Workspace
    dataset: str
    source: Source
    named: Sequence[str]  # the paths that `data add` was given
    folder: Path
    before: Version | None  # that the new data adds to
    known: Ledger
    scan: Scan
    unchanged: set[str]  # files
    staged: Staged

    @property
    def stored(self) -> Snapshot | None:
        return (
            snapshots.open_version(self.workspace, self.dataset, self.before.address) if self.before else None
        )

    @property
    def checks_changed(self) -> bool:
        return self.known.checks not in ("", inventory.checks(self.workspace, self.dataset))

    def staying(self) -> pd.DataFrame | None:
        """The stored segments, less those of the files that have just been read again."""
        if not self.stored:
            return None
        own, entries = self.stored.segments, self.known.entries
        if not entries:  # Without a ledger, recordings go by their names.
            return own[~own["recording"].isin(self.staged.segments()["recording"])]
        again = (self.staged.entries.keys() - self.staged.faults.keys()) & entries.keys()
        return own[~segments.within(own, [each for name in again for each in entries[name].holds.items()])]


def load(folder: Path) -> Intake:
    intake: Intake = pickle.loads((folder / "intake").read_bytes())
    return intake


def read(
    workspace: Workspace,
    dataset: str,
    source: Source,
    named: Sequence[str],
    replace: bool,
    folder: Path,
    invalid: Sequence[str] = (),
) -> bool:
    """Read what is new into drafts, and say whether there is anything to validate.

    `invalid` are items that have failed validation, and must not settle the step or the rate.
    """
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    tempfile.tempdir = str(folder)  # for decoded video, and tables that do not fit in memory
    reading.check_options(find_reader(source.format), source)
    before, known = None if replace else versions.current(workspace, dataset), ledger.load(workspace, dataset)
    # Naming a file that was forgotten takes it back.
    forgotten = [each for each in known.forgotten if not any(path in each.files for path in named)]
    known = (
        known.model_copy(update={"forgotten": forgotten})
        if before
        else Ledger(forgotten=forgotten, deleted=known.deleted)
    )

    scan, last = Scan(workspace, source), inventory.signatures(workspace, dataset) if before else {}
    now = scan.signatures(known, inventory.checks(workspace, dataset))
    doubted = {file for entry in known.entries.values() if entry.is_doubted for file in entry.files}
    asked = {file for file in doubted if any(covers(path, file) for path in named)}
    unchanged = {file for file in now if now[file] == last.get(file)} - asked

    stager = Stager(source, known, scan.stamps, folder, invalid)
    if before:
        stager.stored, was = (
            snapshots.open_version(workspace, dataset, before.address),
            before.source or source,
        )
        stager.binding = all(getattr(was, key) == getattr(source, key) for key in DECIDING)
    staged = _staged(stager, scan.items(unchanged, folder))
    intake = Intake(workspace, dataset, stager.source, named, folder, before, known, scan, unchanged, staged)
    _restore(intake)
    (folder / "intake").write_bytes(pickle.dumps(intake))
    return bool(staged.drafts) or intake.checks_changed


def _staged(stager: Stager, items: list[Item]) -> Staged:
    """The rule that splits games is chosen from all of the first ones, and is then kept in params.yaml."""
    if stager.source.split_by or not (choose := find_reader(stager.source.format).choose_split):
        return stager.stage(items)
    likely = "recording" if len(items) >= len(SPLITS) else choose([])
    stager.source = stager.source.model_copy(update={"split_by": likely})
    staged = stager.stage(items)
    if not staged.drafts or (rule := choose(staged.segments()["subject"].unique())) == likely:
        return staged
    stager.source = stager.source.model_copy(update={"split_by": rule})
    return stager.stage(items)


def _restore(intake: Intake) -> None:
    """A stored file that is missing or damaged is put back, if reading has just made the same again."""
    wanted = intake.stored.manifest.objects() if intake.stored else set()
    for draft in intake.staged.drafts:
        for name, md5 in wanted.intersection(draft.part.files.items()):
            if not objects.is_whole(objects.path(intake.workspace, intake.dataset, name, md5), md5):
                objects.add(intake.workspace, intake.dataset, name, md5, draft.folder / name)

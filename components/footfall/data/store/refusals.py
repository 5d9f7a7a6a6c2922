"""When an ingest fails as a whole, and leaves its dataset as it was."""

from pathlib import Path

import pandas as pd

from footfall.config.source import covers
from footfall.data import reading
from footfall.data.reader import find_reader
from footfall.data.store import objects, snapshots
from footfall.data.store.intake import Intake
from footfall.data.store.ledger import Ledger
from footfall.data.store.snapshots import Snapshot
from footfall.data.store.staging import essential
from footfall.data.validation.findings import ValidationFailed
from footfall.system.errors import DataError


def require_good_data(read: Intake, known: Ledger) -> None:
    """A first ingest needs some, and so does a `data add` among the paths that it names."""
    paths, faults = read.named or ([] if read.before else read.source.paths), read.staged.faults
    followed = read.before.source.paths if read.before and read.before.source else []
    entries = {name: entry for name, entry in known.entries.items() if entry.present} | read.staged.entries
    names = set[str]()
    for path in paths:
        own = {name for name, entry in entries.items() if any(covers(path, file) for file in entry.files)}
        if not own and not read.workspace.path(path).exists():
            raise DataError(f"{path} does not exist. Check the path.")
        if not own and path not in followed and not any(covers(path, file) for file in read.scan.companions):
            raise reading.nothing_in(path, find_reader(read.source.at(path, 0).format))
        names |= own
    if not names and not read.before:
        raise reading.nothing_in(paths[0], find_reader(read.source.format))
    if names and names <= faults.keys():
        fault = faults[first := min(names)]
        is_named = isinstance(fault, ValidationFailed) or Path(first).stem in str(fault)
        raise fault if is_named else type(fault)(f"{first}: {fault}")


def usable_segments(read: Intake, new: pd.DataFrame) -> pd.DataFrame:
    """The stored segments that the next version can keep. Any others must be among the `new` ones."""
    if not (stored := read.stored):
        return snapshots.no_segments()
    if _is_stored_otherwise(read, stored):
        _require_all_sources(read)
        return stored.segments[:0]
    parts = [] if read.unchanged else stored.manifest.parts  # They are checked only where all is read again.
    is_damaged = stored.segments["part"].isin(
        [n for n, part in enumerate(parts) if not stored.is_whole(part)]
    )
    damaged = stored.segments[is_damaged]
    if len(lost := damaged["recording"][~damaged["digest"].isin(new["digest"])]):
        raise objects.Missing(
            f"The stored data of {lost.iloc[0]} has not been pulled or is damaged, and its source has gone. "
            f"Get it with `dvc pull`, or give it up with `footfall data forget {read.dataset} RECORDING`."
        )
    return stored.segments[~is_damaged] if len(damaged) else stored.segments


def _is_stored_otherwise(read: Intake, stored: Snapshot) -> bool:
    was = (read.before and read.before.source) or read.source
    if (was.split_by or "time") != (read.source.split_by or "time"):
        return True
    staged, manifest = read.staged, stored.manifest
    step_is_other = not staged.kind and was.step != read.source.step
    return step_is_other or bool(
        staged.kind and (staged.kind, essential(staged.facts)) != (manifest.kind, essential(manifest.facts))
    )


def _require_all_sources(read: Intake) -> None:
    if (staying := read.staying()) is not None and (len(staying) or not read.staged.drafts):
        name = staying["recording"].iloc[0] if len(staying) else "its data"
        raise DataError(
            f"These options change how all of {read.dataset} is stored, but {name} cannot be read again: "
            "its file has gone, or is bad. Go back to the earlier options, or start again with --replace."
        )

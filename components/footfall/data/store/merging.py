"""The last step of an ingest: from the drafts that passed to the next version, and its ledger."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from footfall.config.source import covers
from footfall.data import reading, segments
from footfall.data.reader import find_reader
from footfall.data.store import composition, drafts, intake, inventory, objects, snapshots, wording
from footfall.data.store.drafts import Draft
from footfall.data.store.intake import Intake
from footfall.data.store.ledger import Entry, Ledger
from footfall.data.store.publishing import Merged, Update
from footfall.data.store.reconciliation import Outcome, Reconciliation, stem_of
from footfall.data.store.selection import with_dates
from footfall.data.store.staging import essential
from footfall.data.store.versions import Change, Quarantined, Version
from footfall.data.summary import summarise
from footfall.data.validation.findings import ValidationFailed, Verdict, describe_failures
from footfall.system.errors import DataError


def merge(folder: Path, verdict: Verdict) -> Merged:
    """It raises where the ingest as a whole has failed."""
    read = intake.load(folder)
    staged, before = read.staged, read.before
    if verdict.failed_in_store:
        raise ValidationFailed(read.dataset, verdict.failed_in_store)
    staged.faults |= {
        file: ValidationFailed(read.dataset, findings) for file, findings in verdict.failed.items()
    }
    known, gone = _with_presence(read)
    _require_good_data(read, known)

    offered = staged.segments() if staged.drafts else snapshots.no_segments().assign(file="")
    new = offered[~_is_forgotten(offered, read)]
    stored = _usable(read, new)
    dates = (
        with_dates(read.stored, before.arrivals)["date"][stored.index] if read.stored and before else np.nan
    )
    reconciled = Reconciliation(stored.assign(date=dates), new, known, staged.entries)
    outcomes = {}
    for file, outcome in reconciled.run(staged.partial).items():
        if isinstance(outcome, DataError):
            staged.faults[file] = outcome
        else:
            outcomes[file] = outcome
    _require_good_data(read, known)
    known = _with_outcomes(known, read, outcomes)

    changes = [change for file in sorted(outcomes) if (change := outcomes[file].change(file))]
    changes += [Change(file=file, what="forgotten") for file in offered.drop(new.index)["file"].unique()]
    like = _described(read, known, verdict, changes + gone)
    live = stored[reconciled.live[: len(stored)]]
    new = new.assign(date=reconciled.date[len(stored) :]).iloc[[row - len(stored) for row in reconciled.name]]
    new = new.assign(name=list(reconciled.name.values()))[reconciled.live[list(reconciled.name)]].sort_index()
    same = read.stored and new.empty and len(live) == len(read.stored.segments)
    if (
        before
        and read.stored
        and same
        and (staged.facts or read.stored.manifest.facts) == read.stored.manifest.facts
    ):
        update, table, facts = Update(like), live, read.stored.manifest.facts
    else:
        update, table = _next_version(read, like, live, new)
        facts = staged.facts
    summary = summarise(
        table, like.kind, facts, {entry.unit for entry in known.entries.values() if entry.recordings}
    )
    update = Update(update.version.model_copy(update={"summary": summary}), update.files)
    return Merged(
        update,
        known,
        inventory.Sighting(read.scan.stamps, read.scan.code, read.scan.signatures(known, known.checks)),
    )


def _with_presence(read: Intake) -> tuple[Ledger, list[Change]]:
    """The ledger, knowing which of its files are still there, and the changes of those that have just gone."""
    entries, gone = {}, []
    for name, entry in read.known.entries.items():
        if name in read.staged.entries or not read.unchanged.isdisjoint(entry.files):
            entries[name] = entry.model_copy(update={"present": True})
        elif entry.recordings:
            entries[name] = entry.model_copy(update={"present": False, "reason": None})
            gone += [Change(file=name, what="gone")] * entry.present
    return read.known.model_copy(update={"entries": entries}), gone


def _require_good_data(read: Intake, known: Ledger) -> None:
    """A first ingest needs some, and so does a `data add` among the paths that it names."""
    staged, paths = read.staged, read.named if read.before else read.named or read.source.paths
    entries = {name: entry for name, entry in known.entries.items() if entry.present} | staged.entries
    for path in paths:
        if not any(covers(path, file) for entry in entries.values() for file in entry.files):
            if not read.workspace.path(path).exists():
                raise DataError(f"{path} does not exist. Check the path.")
            if not read.before or not read.before.source or path not in read.before.source.paths:
                _require_companions(read, path)
    own = [
        name for name, entry in entries.items() if any(covers(p, file) for p in paths for file in entry.files)
    ]
    if own and all(name in staged.faults for name in own):
        fault = staged.faults[first := min(own)]
        unnamed = not isinstance(fault, ValidationFailed) and Path(first).stem not in str(fault)
        raise type(fault)(f"{first}: {fault}") if unnamed else fault
    if not own and not read.before:
        raise reading.nothing_in(paths[0], find_reader(read.source.format))


def _require_companions(read: Intake, path: str) -> None:
    reader = find_reader(read.source.at(path, 0).format)
    if not any(covers(path, label) for label in read.scan.companions):
        raise reading.nothing_in(path, reader)


def _is_forgotten(new: pd.DataFrame, read: Intake) -> np.ndarray:
    """A recording is known again by its content, or by its name in a file that begins as it did."""
    until = dict[tuple[str, str], float]()
    marks = {mark: each.end for each in read.known.forgotten for mark in each.marks}
    for column in ("content", "head"):
        for file, name, mark in new.loc[
            new[column].isin(np.array(list(marks), np.uint64)), ["file", "recording", column]
        ].itertuples(index=False):
            until[file, name] = max(marks[mark], until.get((file, name), -np.inf))
    for each in read.known.forgotten:
        for file, head in each.files.items():
            if file in read.staged.entries and read.staged.entries[file].head == head:
                key = file, stem_of(each.recording)
                until[key] = max(each.end, until.get(key, -np.inf))
    if not until:
        return np.zeros(len(new), bool)
    return np.asarray(
        new["start"] <= pd.Series(until).reindex(pd.MultiIndex.from_frame(new[["file", "recording"]])).array
    )


def _usable(read: Intake, new: pd.DataFrame) -> pd.DataFrame:
    """The stored segments that the next version can keep."""
    if not read.before or not (stored := read.stored):
        return snapshots.no_segments()
    staged, was = read.staged, read.before.source or read.source
    other_split = staged.kind and (was.split_by or "time") != (read.source.split_by or "time")
    if other_split or (
        staged.kind
        and (staged.kind, essential(staged.facts)) != (stored.manifest.kind, essential(stored.manifest.facts))
    ):
        earlier = [name for entry in read.known.entries.values() for name in entry.earlier]
        staying = read.staying()
        if lost := [
            *(() if staying is None else staying["recording"].unique()),
            *stored.segments["recording"][stored.segments["recording"].isin(earlier)],
        ]:
            raise DataError(
                f"These options change how all of {read.dataset} is stored, but {lost[0]} cannot be read again: "
                "its file has gone, or is bad. Go back to the earlier options, or start again with --replace."
            )
        return stored.segments[:0]
    damaged = (
        []
        if read.unchanged
        else [n for n, part in enumerate(stored.manifest.parts) if not stored.is_whole(part)]
    )
    lost_rows = stored.segments["part"].isin(damaged)
    if (missing := stored.segments[lost_rows & ~stored.segments["digest"].isin(new["digest"])]).size:
        raise objects.Missing(
            f"The stored data of {missing['recording'].iloc[0]} has not been pulled or is damaged, and its source has "
            f"gone. Get it with `dvc pull`, or give it up with `footfall data forget {read.dataset} RECORDING`."
        )
    return stored.segments[~lost_rows]


def _with_outcomes(known: Ledger, read: Intake, outcomes: dict[str, Outcome]) -> Ledger:
    entries = dict(known.entries)
    for name, entry in read.staged.entries.items():
        before = entries.get(name, Entry(files=[], head="", tail="", arrived=entry.arrived))
        if fault := read.staged.faults.get(name):
            reason = describe_failures(fault.findings) if isinstance(fault, ValidationFailed) else str(fault)
            files = sorted({*before.files, *entry.files})
            entries[name] = before.model_copy(update={"reason": reason.removeprefix("- "), "files": files})
            continue
        holds = outcomes.get(name, Outcome()).holds
        earlier = [recording for recording in before.recordings if recording not in holds]
        files = sorted({*before.files, *entry.files})
        entries[name] = entry.model_copy(update={"holds": holds, "earlier": earlier, "files": files})
    return known.model_copy(
        update={"entries": entries, "checks": inventory.checks(read.workspace, read.dataset)}
    )


def _described(read: Intake, known: Ledger, verdict: Verdict, changes: list[Change]) -> Version:
    """The version as it was, with all that this ingest has to say."""
    staged, changed = read.staged, {change.file for change in changes if change.added or change.removed}
    before = read.before or Version.blank(read.dataset, datetime.now(UTC))
    notes = wording.abridged(note for file in sorted(changed) for note in staged.notes[file])
    fields = {
        "kind": staged.kind or before.kind,
        "source": read.source,
        "implied": before.implied | staged.implied,
        "changes": changes,
        "quarantined": [
            Quarantined(file=name, reason=entry.reason)
            for name, entry in known.entries.items()
            if entry.reason
        ],
        "absent": [path for path in read.source.paths if not read.workspace.path(path).exists()],
        "notes": notes + reading.left_out_notes(read.scan.left_out),
    }
    checked = {"findings": verdict.passed, "limits": verdict.limits} if verdict.passed else {}
    return before.model_copy(update=fields | checked)


def _next_version(
    read: Intake, like: Version, live: pd.DataFrame, new: pd.DataFrame
) -> tuple[Update, pd.DataFrame]:
    """`new` has the `name` that each segment's recording takes."""
    stored, migrated = read.stored, list[Draft]()
    if stored and stored.manifest.format == 1:
        migrated = composition.rewritten(stored, live, read.folder)
        like = like.model_copy(
            update={"arrivals": like.arrivals | {each.part.id: like.added for each in migrated}}
        )
    parts = composition.remaining(stored, live) if stored and not migrated else []
    added = [_as_stored(read.staged.drafts[number], own, read.folder) for number, own in new.groupby("part")]
    table = pd.concat(
        [live, *(draft.segments for draft in added)][live.empty and bool(added) :], ignore_index=True
    )
    facts = read.staged.facts
    return composition.compose(
        like, facts, parts + [each.part for each in migrated + added], migrated + added, table, read.folder
    ), table


def _as_stored(draft: Draft, own: pd.DataFrame, scratch: Path) -> Draft:
    """Only these of its segments, under their new names. Mostly that is the draft as it is."""
    other = own[own["recording"] != own["name"]]
    names = dict(zip(other["recording"], other["name"], strict=True))
    if (
        not names
        and len(own) == len(draft.segments)
        and np.array_equal(own["date"], draft.segments["date"], equal_nan=True)
    ):
        return draft
    data = draft.load(own)
    own = own.assign(recording=own["name"]).drop(columns="name")
    if names:
        data = data.renamed(names)
        placed = own.drop(columns=["group", "split"]).merge(
            data.segments[[*segments.KEY, "group", "split"]], on=segments.KEY
        )
        own = placed[own.columns]
    return drafts.write(data, own, scratch)

"""The last step of an ingest: from the drafts that passed to the next version, and its ledger."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from footfall.data import reading, segments
from footfall.data.store import (
    bookkeeping,
    composition,
    drafts,
    intake,
    inventory,
    refusals,
    snapshots,
    tombstones,
    wording,
)
from footfall.data.store.attribution import Attribution
from footfall.data.store.catalogue import Catalogue
from footfall.data.store.drafts import Draft
from footfall.data.store.intake import Intake
from footfall.data.store.ledger import Ledger
from footfall.data.store.manifests import Part
from footfall.data.store.publishing import Merged, Update
from footfall.data.store.reconciliation import Outcome, reconcile
from footfall.data.store.selection import with_dates
from footfall.data.store.versions import Change, Quarantined, Version
from footfall.data.summary import summarise
from footfall.data.validation.findings import ValidationFailed, Verdict
from footfall.system.errors import DataError


def merge(folder: Path, verdict: Verdict) -> Merged:
    """It raises where the ingest as a whole has failed."""
    read = intake.load(folder)
    if verdict.failed_in_store:
        raise ValidationFailed(read.dataset, verdict.failed_in_store)
    faults = read.staged.faults
    faults |= {file: ValidationFailed(read.dataset, findings) for file, findings in verdict.failed.items()}
    known, gone = bookkeeping.with_presence(read)
    refusals.require_good_data(read, known)

    offered = read.staged.segments()
    is_forgotten = tombstones.covering(offered, known, read.staged.entries)
    owners = Attribution(_catalogue(read, offered[~is_forgotten]), known)
    results = dict(reconcile(owners, known, read.staged))
    faults |= {file: result for file, result in results.items() if isinstance(result, DataError)}
    refusals.require_good_data(read, known)
    outcomes = {file: result for file, result in sorted(results.items()) if isinstance(result, Outcome)}
    known = bookkeeping.with_outcomes(known, read, outcomes).model_copy(update={"series": owners.series})

    changes = [change for file, outcome in outcomes.items() if (change := outcome.change(file))]
    changes += [Change(file=file, what="forgotten") for file in offered["file"][is_forgotten].unique()]
    like = _described(read, known, verdict, changes + gone)
    update = _next_version(read, like, known.units(), *owners.table.result())
    signatures = read.scan.signatures(known, known.checks)
    return Merged(update, known, inventory.Sighting(read.scan.stamps, read.scan.code, signatures))


def _catalogue(read: Intake, new: pd.DataFrame) -> Catalogue:
    stored = refusals.usable_segments(read, new)
    if read.stored and read.before:  # A correction inherits the date, which may be that of arrival.
        stored = stored.assign(date=with_dates(read.stored, read.before.arrivals)["date"][stored.index])
    return Catalogue(stored, new)


def _described(read: Intake, known: Ledger, verdict: Verdict, changes: list[Change]) -> Version:
    """The version as it was, with all that this ingest has to say."""
    staged, changed = (
        read.staged,
        {change.file for change in changes if change.what not in ("copy", "gone", "forgotten")},
    )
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
    read: Intake, like: Version, units: set[str], live: pd.DataFrame, new: pd.DataFrame
) -> Update:
    """`live` are the stored segments that stay. `new` has the `name` that each segment's recording takes."""
    stored, parts, written, tables = read.stored, list[Part](), list[Draft](), []
    facts = read.staged.facts or (stored.manifest.facts if stored else {})
    if stored:
        tables.append(live := stored.segments.loc[live.index])
        if new.empty and len(live) == len(stored.segments) and facts == stored.manifest.facts:
            return Update(like.model_copy(update={"summary": summarise(live, like.kind, facts, units)}))
        if stored.manifest.format == 1:
            written = composition.rewritten(stored, live, read.folder)
            like = like.model_copy(
                update={"arrivals": like.arrivals | {each.part.id: like.added for each in written}}
            )
        else:
            parts = composition.remaining(stored, live)
    for number, own in new.groupby("part"):
        written.append(_as_stored(read.staged.drafts[number], own, read.folder))
        tables.append(written[-1].segments)
    table = pd.concat([own for own in tables if len(own)] or [snapshots.no_segments()], ignore_index=True)
    like = like.model_copy(update={"summary": summarise(table, like.kind, facts, units)})
    return composition.compose(
        like, facts, parts + [each.part for each in written], written, table, read.folder
    )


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

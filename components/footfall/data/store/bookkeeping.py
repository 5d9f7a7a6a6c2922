"""Keeping the ledger through an ingest."""

from collections.abc import Mapping

from footfall.data.store import inventory
from footfall.data.store.intake import Intake
from footfall.data.store.ledger import Entry, Ledger, widest
from footfall.data.store.reconciliation import Outcome
from footfall.data.store.versions import Change
from footfall.data.validation.findings import ValidationFailed, describe_failures


def with_presence(read: Intake) -> tuple[Ledger, list[Change]]:
    """The ledger, knowing which of its files are still there, and the changes of those that have just gone."""
    entries, gone = {}, []
    for name, entry in read.known.entries.items():
        if name in read.staged.entries or not read.unchanged.isdisjoint(entry.files):
            entries[name] = entry.model_copy(update={"present": True})
        elif entry.gave:
            entries[name] = entry.model_copy(update={"present": False, "reason": None})
            gone += [Change(file=name, what="gone")] * entry.present
    return read.known.model_copy(update={"entries": entries}), gone


def with_outcomes(known: Ledger, read: Intake, outcomes: Mapping[str, Outcome]) -> Ledger:
    """A file that was refused keeps the entry of its last good state, and gains a reason."""
    entries = dict(known.entries)
    for name, entry in read.staged.entries.items():
        before = entries.get(name, Entry.blank())
        files = sorted({*before.files, *entry.files})
        if fault := read.staged.faults.get(name):
            reason = describe_failures(fault.findings) if isinstance(fault, ValidationFailed) else str(fault)
            entries[name] = before.model_copy(update={"reason": reason.removeprefix("- "), "files": files})
            continue
        outcome, gave = outcomes.get(name, Outcome()), dict(before.gave)
        for recording, span in (*outcome.adopted.items(), *outcome.shares.items(), *outcome.holds.items()):
            gave[recording] = widest(span, gave.get(recording, span))
        fields = {"files": files, "holds": outcome.holds, "shares": sorted(outcome.shares), "gave": gave}
        entries[name] = entry.model_copy(update=fields)
    return known.model_copy(
        update={"entries": entries, "checks": inventory.checks(read.workspace, read.dataset)}
    )

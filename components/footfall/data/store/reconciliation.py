"""How the files that were just read relate to what is stored. docs/store.md has the rules in words.

A recording is known first by its content, whatever its file is called, and then by its file's name and its times.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from footfall.data.segments import CALENDAR, stem_of
from footfall.data.store.attribution import Attribution
from footfall.data.store.catalogue import NONE, Rows
from footfall.data.store.ledger import ALWAYS, Entry, Ledger, Span
from footfall.data.store.staging import Staged
from footfall.data.store.versions import Change
from footfall.system.errors import DataError

VERBS = (
    "corrected",
    "shortened",
    "grown",
    "reused",
    "new",
    "copy",
)  # The first that holds is said of a file.


@dataclass
class Outcome:
    """Of one file."""

    holds: dict[str, Span] = field(default_factory=dict)  # as in its entry
    shares: dict[str, Span] = field(default_factory=dict)
    adopted: dict[str, Span] = field(default_factory=dict)  # recordings of its name that had no file
    verbs: set[str] = field(default_factory=set)
    added: int = 0  # rows
    removed: int = 0
    repeated: int = 0

    def change(self, file: str) -> Change | None:
        rows = {"added": self.added, "removed": self.removed, "repeated": self.repeated}
        verbs = [verb for verb in VERBS if verb in self.verbs]
        return Change.model_validate({"file": file, "what": verbs[0], **rows}) if verbs else None


def reconcile(
    owners: Attribution, known: Ledger, staged: Staged
) -> Iterator[tuple[str, Outcome | DataError]]:
    """Bring each new file into the catalogue of `owners`.

    Files with stored content go first, so that one that was renamed frees its old name for another.
    """
    table = owners.table
    stored = {file for file, own in table.files.items() if any(map(table.twins, own.values()))}
    for file in sorted(
        table.files, key=lambda own: (own not in stored, own not in known.entries, len(own), own)
    ):
        owners.pending.remove(file)
        try:
            yield file, _File(file, known.entries.get(file, Entry.blank()), staged, owners).reconcile()
        except DataError as conflict:
            yield file, conflict


class _File:
    def __init__(self, name: str, before: Entry, staged: Staged, owners: Attribution) -> None:
        self.name, self.before, self.owners, self.table = name, before, owners, owners.table
        self.is_partial = name in staged.partial
        # The same bytes were read again, with other options or by a newer reader.
        self.is_reread = (before.head, before.tail) == (staged.entries[name].head, staged.entries[name].tail)
        self.recordings = self.table.files[name]
        self.twins = {recording: self.table.twins(rows) for recording, rows in self.recordings.items()}
        self.own = owners.correctable(name, before)
        self.own |= dict.fromkeys(self._relabelled(), ALWAYS)
        self.outcome = Outcome(adopted=owners.namesakes(name))

    def reconcile(self) -> Outcome:
        by_stem, taken = defaultdict[str, list[str]](list), set(chain(*self.twins.values()))
        for stored in self.own:
            by_stem[stem if (stem := stem_of(stored)) in self.recordings else ""].append(stored)
        for name, rows in self.recordings.items():
            by_content = (
                twin for twin in self.twins[name] if twin in self.own and twin not in self.outcome.holds
            )
            candidates = (stored for stored in chain(by_stem[name], by_stem[""]) if stored not in taken)
            by_times = (stored for stored in candidates if self._is_earlier_state(stored, rows))
            if target := next(chain(by_content, by_times), None):
                taken.add(target)
            self._take(name, rows, target)
        self._drop_what_was_taken_out()
        self.owners.update(self.name, self.before, self.outcome.holds, self.outcome.shares)
        return self.outcome

    def _is_earlier_state(self, stored: str, rows: Rows) -> bool:
        follows = (self.is_reread and stored in self.before.holds) or self.table.follows(stored, rows)
        return follows and not self.owners.was_rotated(stored, self.name)

    def _take(self, name: str, rows: Rows, target: str | None) -> None:
        """`target` is the recording's earlier state in the store, if it has one."""
        outcome, related = self.outcome, [*self.twins[name], target] if target else self.twins[name]
        others = [each for each in self.owners.with_series(related, rows) if each != target]
        if not len(rest := self._beyond(others, rows)):
            if any(each not in self.before.holds and each not in self.before.shares for each in others):
                outcome.verbs.add("copy")
            if len(others) == 1:  # It may be the same file under a new name.
                outcome.holds[others[0]] = outcome.shares.pop(others[0])
            return
        if target:
            self._revise(target, rest)
        else:
            self._replace(target := self.owners.unused(name), NONE, rest)
            outcome.verbs.add("reused" if self.before.gave else "new")
        if others:
            self.owners.join_series(target, others)
        outcome.holds[target] = self.table.span(rest)

    def _beyond(self, others: list[str], new: Rows) -> Rows:
        """The segments that add something to these recordings of other files. Those that they outdo are dropped."""
        table, span = self.table, self.table.span(new)
        for other in others:
            old = table.recordings[other]
            differing = new[~np.isin(table.content[new], table.content[old])]
            # Once a recording's own file has gone, a later export may correct it. Its two ends may be cut short.
            inner = differing[(span[0] < table.start[differing]) & (table.end[differing] < span[1])]
            rest, beaten = table.contest(old, differing, NONE if self.owners.holders[other] else inner)
            self.outcome.repeated += int(table.size[new].sum() - table.size[rest].sum())
            self.outcome.shares[other], new = span, rest
            self._replace(other, beaten, NONE)
        return new

    def _revise(self, target: str, new: Rows) -> None:
        """The file's present content replaces what it had, except at an end that was only cut off."""
        table, old, (start, end) = self.table, self.table.recordings[target], self.table.span(new)
        is_known, had = table.same(new, old), self.own[target]
        goes_on = end > min(had[1], table.end[old].max())
        stays = table.same(old, new) | (table.start[old] < had[0]) | (table.start[old] > had[1])

        has_one_clock = is_known.any() or start >= CALENDAR
        if has_one_clock and (goes_on or is_known[1:].all()) and not self.is_reread:
            stays |= table.start[old] < start
        only_the_end_differs = (~stays).any() and (table.end[old[~stays]] > end).all()
        is_shortened = is_known.any() and is_known[:-1].all() and only_the_end_differs and not self.is_reread
        if is_shortened or self.is_partial:
            stays |= table.end[old] > end

        fresh, beaten = table.contest(old[stays], new[~is_known])
        going = np.append(old[~stays], beaten)
        if len(going) and not goes_on:  # A correction does not make its data any newer.
            table.date[fresh[np.isnan(table.date[fresh])]] = table.date[going].max()
        if is_shortened:
            self.outcome.verbs.add("shortened")
        if len(going) or len(fresh):
            begins_alike = is_known.any() or table.head[new[0]] == table.head[old[0]] or self.is_partial
            was_completed = begins_alike and (table.slot[going] == table.slot[old].max()).all()
            self.outcome.verbs.add("grown" if goes_on and (was_completed or not len(going)) else "corrected")
        self._replace(target, going, fresh)

    def _drop_what_was_taken_out(self) -> None:
        """A file that is corrected may lose a recording. One that is reused or cut short withdraws none."""
        outcome = self.outcome
        is_revised = not outcome.holds.keys().isdisjoint(self.own) and "reused" not in outcome.verbs
        if self.is_partial or not (is_revised or self.is_reread):
            return
        for name in (
            (self.before.holds.keys() & self.own.keys()) - outcome.holds.keys() - outcome.shares.keys()
        ):
            if not self.owners.was_rotated(name, self.name):
                self._replace(name, self.table.within(name, self.own[name]), NONE)
                outcome.verbs.add("corrected")

    def _relabelled(self) -> list[str]:
        """Another file's recordings that this one labels differently. That corrects them if the other has gone."""
        table, twins = self.table, []
        for name, (new, *_) in self.recordings.items():
            if (twin := next(iter(self.twins[name]), None)) and twin not in self.own:
                old = table.recordings[twin][0]
                if table.content[old] == table.content[new] and table.labels[old] != table.labels[new]:
                    if self.owners.holders[twin]:
                        raise DataError(f"{name} is identical to {twin}, but labelled differently. Keep one.")
                    twins.append(twin)
        return twins

    def _replace(self, name: str, going: Rows, coming: Rows) -> None:
        self.table.replace(name, going, coming)
        self.outcome.added += int(self.table.size[coming].sum())
        self.outcome.removed += int(self.table.size[going].sum())

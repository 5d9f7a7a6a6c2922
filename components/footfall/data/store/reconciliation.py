"""How the files that were just read relate to what is stored. docs/store.md has the rules in words.

A recording is known first by its content, whatever its file is called, and then by its file's name and its times.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np
import pandas as pd

from footfall.data.segments import CALENDAR, stem_of
from footfall.data.store.catalogue import NONE, Catalogue, Rows
from footfall.data.store.ledger import ALWAYS, Entry, Ledger, Span
from footfall.data.store.versions import Change
from footfall.system.errors import DataError


@dataclass
class Outcome:
    """Of one file. `holds` and `shares` are as in its entry."""

    holds: dict[str, Span] = field(default_factory=dict)
    shares: dict[str, Span] = field(default_factory=dict)
    adopted: dict[str, Span] = field(
        default_factory=dict
    )  # recordings of its name that no file was known to have given
    verbs: set[str] = field(default_factory=set)
    added: int = 0
    removed: int = 0
    repeated: int = 0

    def change(self, file: str) -> Change | None:
        what = next(
            (
                verb
                for verb in ("corrected", "shortened", "grown", "reused", "new", "copy")
                if verb in self.verbs
            ),
            None,
        )
        rows = {"added": self.added, "removed": self.removed, "repeated": self.repeated}
        return Change.model_validate({"file": file, "what": what, **rows}) if what else None


class Reconciliation:
    def __init__(
        self, stored: pd.DataFrame, new: pd.DataFrame, known: Ledger, entries: Mapping[str, Entry]
    ) -> None:
        """`known` says which files are present now. `entries` are those of the new segments' files."""
        self.table, self.known, self.entries = Catalogue(stored, new), known, entries
        self.pending = set(self.table.files)
        # For each recording, the files that hold it now, of which the first may correct it; and those that repeat it.
        self.holders, self.sharers = defaultdict[str, list[str]](list), defaultdict[str, set[str]](set)
        for file, entry in known.entries.items():
            if entry.present:
                self._claim(file, entry.holds, entry.shares)
        # Those of a version from 0.1.0, or from before a ledger was lost. They go by their own names.
        self.unattributed = set(self.table.recordings).difference(
            *(entry.gave for entry in known.entries.values())
        )
        self.series = dict(known.series)
        self.reserved = {each.recording for each in known.forgotten}

    def run(self, partial: Collection[str]) -> dict[str, Outcome | DataError]:
        """Files with stored content go first, so that one that was renamed frees its old name for another."""
        stored = {file for file, own in self.table.files.items() if any(map(self.table.twins, own.values()))}
        outcomes: dict[str, Outcome | DataError] = {}
        for file in sorted(
            self.pending, key=lambda f: (f not in stored, f not in self.known.entries, len(f), f)
        ):
            self.pending.remove(file)
            try:
                outcomes[file] = self._file(file, file in partial)
            except DataError as conflict:
                outcomes[file] = conflict
        return outcomes

    def _file(self, file: str, partial: bool) -> Outcome:
        entry, recordings, outcome = self.entries[file], self.table.files[file], Outcome()
        before = self.known.entries.get(file, Entry.blank())
        # The same bytes were read again, with other options or by a newer reader.
        reread = (before.head, before.tail) == (entry.head, entry.tail)
        for name in self.unattributed.intersection(recordings):
            if len(rows := self.table.recordings[name]):
                outcome.adopted[name] = self.table.span(rows)
        twins = {name: self.table.twins(rows) for name, rows in recordings.items()}
        own = self._own(file, before)
        own |= dict.fromkeys(self._relabelled(file, twins, own), ALWAYS)

        by_stem, taken = defaultdict[str, list[str]](list), set(chain(*twins.values()))
        for name in own:
            by_stem[stem if (stem := stem_of(name)) in recordings else ""].append(name)
        for name, rows in recordings.items():
            earlier_states = (
                each
                for each in chain(by_stem[name], by_stem[""])
                if each not in taken
                if (reread and each in before.holds) or self.table.follows(each, rows)
                if self._is_alone(each, file)
            )
            mine = (twin for twin in twins[name] if twin in own and twin not in outcome.holds)
            target = next(chain(mine, earlier_states), None)
            others = [
                each
                for each in self._with_series([*twins[name], *filter(None, [target])], rows)
                if each != target
            ]
            if not len(rest := self._beyond(others, rows, outcome)):
                outcome.verbs |= set() if {*before.holds, *before.shares}.issuperset(others) else {"copy"}
                if len(others) == 1:  # It may be the same file under a new name.
                    outcome.holds[others[0]] = outcome.shares.pop(others[0])
                continue
            if target:
                self._revise(target, rest, own[target], partial, reread, outcome)
            else:
                self._replace(target := self._unused(name), NONE, rest, outcome)
                outcome.verbs.add("reused" if before.gave else "new")
            self._continues(target, others)
            taken.add(target)
            outcome.holds[target] = self.table.span(rest)

        revised = reread or (not outcome.holds.keys().isdisjoint(own) and "reused" not in outcome.verbs)
        for name in before.holds.keys() - outcome.holds.keys() - outcome.shares.keys():
            if revised and not partial and name in own and self._is_alone(name, file):
                self._replace(
                    name, self.table.within(name, own[name]), NONE, outcome
                )  # The correction took it out.
                outcome.verbs.add("corrected")
        for name in {*before.holds, *before.shares} - outcome.holds.keys():
            self.holders[name] = [other for other in self.holders[name] if other != file]
            self.sharers[name].discard(file)
        self._claim(file, outcome.holds, outcome.shares)
        return outcome

    def _with_series(self, names: list[str], rows: Rows) -> list[str]:
        """With the others of their series that have any of these times, though no whole segment may be the same."""
        firsts = {self.series[name] for name in names if name in self.series}
        related = (name for name, first in self.series.items() if first in firsts) if firsts else ()
        slot, stored = self.table.slot, self.table.recordings
        meeting = (name for name in related if np.isin(slot[stored.get(name, NONE)], slot[rows]).any())
        return list(dict.fromkeys([*names, *meeting]))

    def _continues(self, name: str, others: list[str]) -> None:
        if others:
            firsts = {self.series.get(each, each) for each in (name, *others)}
            joined = [name, *others, *(each for each, first in self.series.items() if first in firsts)]
            self.series |= dict.fromkeys(joined, self.series.get(others[0], others[0]))

    def _beyond(self, twins: list[str], new: Rows, outcome: Outcome) -> Rows:
        """The segments that add something to these recordings of other files. Those that they outdo are dropped."""
        table, span = self.table, self.table.span(new)
        for twin in twins:
            old = table.recordings[twin]
            differing = new[~np.isin(table.content[new], table.content[old])]
            # Once a recording's own file has gone, a later export may correct it. Its two ends may be cut short.
            decisive = differing[(span[0] < table.start[differing]) & (table.end[differing] < span[1])]
            rest, beaten = table.contest(old, differing, NONE if self.holders[twin] else decisive)
            outcome.repeated += int(table.size[new].sum() - table.size[rest].sum())
            outcome.shares[twin], new = span, rest
            self._replace(twin, beaten, NONE, outcome)
        return new

    def _revise(
        self, target: str, new: Rows, held: Span, partial: bool, reread: bool, outcome: Outcome
    ) -> None:
        """The file's present content replaces what it `held`.

        Its start may have been rotated away, and its end may have been cut off. Neither withdraws anything.
        """
        table, (start, end) = self.table, self.table.span(new)
        old = table.recordings[target]
        same_old, same_new = table.same(old, new), table.same(new, old)
        later, one_clock = end > min(held[1], table.end[old].max()), same_new.any() or start >= CALENDAR
        stays = same_old | (table.start[old] < held[0]) | (table.start[old] > held[1])
        if one_clock and (later or same_new[1:].all()) and not reread:
            stays |= table.start[old] < start
        lost = old[~stays]
        cut_off = same_new.any() and same_new[:-1].all() and len(lost) and table.end[lost].min() > end
        if partial or (cut_off and not reread):
            stays |= table.end[old] > end
            outcome.verbs |= {"shortened"} if cut_off else set()
        fresh, beaten = table.contest(old[stays], new[~same_new])
        going = np.append(old[~stays], beaten)
        if len(going) and not later:  # A correction does not make its data any newer.
            table.date[fresh] = np.where(
                np.isnan(table.date[fresh]), table.date[going].max(), table.date[fresh]
            )
        if len(going) or len(fresh):
            only_the_end = (table.slot[going] == table.slot[old].max()).all()
            continued = (
                same_new.any() or table.head[new[0]] == table.head[old[0]] or partial or not len(going)
            )
            outcome.verbs.add("grown" if later and only_the_end and continued else "corrected")
        self._replace(target, going, fresh, outcome)

    def _replace(self, name: str, going: Rows, coming: Rows, outcome: Outcome) -> None:
        self.table.replace(name, going, coming)
        outcome.added += int(self.table.size[coming].sum())
        outcome.removed += int(self.table.size[going].sum())

    def _claim(self, file: str, holds: Collection[str], shares: Collection[str]) -> None:
        for name in holds:
            self.holders[name] += [file] * (file not in self.holders[name])
        for name in shares:
            self.sharers[name].add(file)

    def _own(self, file: str, before: Entry) -> dict[str, Span]:
        """The stored recordings that this file may correct, newest first, with the times that it had of each."""
        given = (
            before.gave
            | before.holds
            | dict.fromkeys(self.unattributed.intersection(self.table.files[file]), ALWAYS)
        )
        return {
            name: span
            for name, span in reversed(given.items())
            if len(self.table.recordings.get(name, ())) and name not in before.shares
            if self.holders[name][:1] in ([], [file])
        }

    def _relabelled(self, file: str, twins: Mapping[str, list[str]], own: Collection[str]) -> Iterator[str]:
        """Another file's recordings that this one labels differently. That corrects them if the other has gone."""
        for name, rows in self.table.files[file].items():
            if (twin := next(iter(twins[name]), None)) and twin not in own:
                old, new = self.table.recordings[twin][0], rows[0]
                if (
                    self.table.content[old] == self.table.content[new]
                    and self.table.labels[old] != self.table.labels[new]
                ):
                    if self.holders[twin]:
                        raise DataError(f"{name} is identical to {twin}, but labelled differently. Keep one.")
                    yield twin

    def _is_alone(self, name: str, file: str) -> bool:
        """With a clock from zero, a recording that another file still has was rotated there, and not corrected."""
        others = {*self.holders[name], *self.sharers[name]} - {file}
        return others <= self.pending or bool(
            (self.table.start[self.table.recordings[name]] >= CALENDAR).all()
        )

    def _unused(self, name: str) -> str:
        names = chain([name], (f"{name}#{number}" for number in count(2)))
        return next(each for each in names if each not in self.table.recordings and each not in self.reserved)

"""Which files the stored recordings belong to, while an ingest changes that."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain, count

import numpy as np

from footfall.data.segments import CALENDAR
from footfall.data.store.catalogue import NONE, Catalogue, Rows
from footfall.data.store.ledger import ALWAYS, Entry, Ledger, Span


class Attribution:
    def __init__(self, table: Catalogue, known: Ledger) -> None:
        self.table, self.series = table, dict(known.series)
        self.pending = set(table.files)  # They have changed, and may no longer have what they had.
        # For each recording, the files that hold it now, of which the first may correct it; and those that repeat it.
        self.holders, self.sharers = defaultdict[str, list[str]](list), defaultdict[str, set[str]](set)
        for file, entry in known.entries.items():
            if entry.present:
                self.update(file, Entry.blank(), entry.holds, entry.shares)
        attributed = {name for entry in known.entries.values() for name in entry.gave}
        self.unattributed = (
            table.recordings.keys() - attributed
        )  # They are from 0.1.0, or the ledger was lost.
        self.reserved = {each.recording for each in known.forgotten}

    def update(self, file: str, before: Entry, holds: Collection[str], shares: Collection[str]) -> None:
        for name in {*before.holds, *before.shares}.difference(holds):
            self.holders[name] = [other for other in self.holders[name] if other != file]
            self.sharers[name].discard(file)
        for name in holds:
            if file not in self.holders[name]:
                self.holders[name].append(file)
        for name in shares:
            self.sharers[name].add(file)

    def namesakes(self, file: str) -> dict[str, Span]:
        """Recordings without a file go by their names. These have a name that this file gives."""
        stored = {
            name: self.table.recordings[name]
            for name in self.unattributed.intersection(self.table.files[file])
        }
        return {name: self.table.span(rows) for name, rows in stored.items() if len(rows)}

    def correctable(self, file: str, before: Entry) -> dict[str, Span]:
        """The stored recordings that a file may correct, newest first, with the times that it had of each."""
        given = before.gave | before.holds | dict.fromkeys(self.namesakes(file), ALWAYS)
        return {
            name: span
            for name, span in reversed(given.items())
            if len(self.table.recordings.get(name, NONE)) and name not in before.shares
            if self.holders[name][:1] in ([], [file])
        }

    def was_rotated(self, name: str, file: str) -> bool:
        """Whether a recording has moved on to another file. With a clock from zero, that looks like a correction."""
        others = {*self.holders[name], *self.sharers[name]} - {file}
        return (
            not others <= self.pending
            and not (self.table.start[self.table.recordings[name]] >= CALENDAR).all()
        )

    def with_series(self, names: list[str], rows: Rows) -> list[str]:
        """With the others of their series that have any of these times, though no whole segment may be the same."""
        firsts = {self.series[name] for name in names if name in self.series}
        related = (name for name, first in self.series.items() if first in firsts) if firsts else ()
        slot, stored = self.table.slot, self.table.recordings
        meeting = (name for name in related if np.isin(slot[stored.get(name, NONE)], slot[rows]).any())
        return list(dict.fromkeys([*names, *meeting]))

    def join_series(self, name: str, others: list[str]) -> None:
        firsts = {self.series.get(each, each) for each in (name, *others)}
        joined = [name, *others, *(each for each, first in self.series.items() if first in firsts)]
        self.series |= dict.fromkeys(joined, self.series.get(others[0], others[0]))

    def unused(self, name: str) -> str:
        names = chain([name], (f"{name}#{number}" for number in count(2)))
        return next(each for each in names if each not in self.table.recordings and each not in self.reserved)

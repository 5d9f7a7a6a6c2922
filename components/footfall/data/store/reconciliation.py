"""How the files that were just read relate to what is stored. docs/store.md has the rules in words.

A recording is known first by its content, whatever its file is called, and then by its file's name and its times.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, count

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.segments import CALENDAR
from footfall.data.store.ledger import Entry, Ledger
from footfall.data.store.versions import Change
from footfall.system.errors import DataError

Rows = NDArray[np.int64]
NONE: Rows = np.zeros(0, np.int64)
SHARED = 0.2  # Two recordings are one if this share of their rows is identical, where their times overlap.
COLUMNS = [
    "recording",
    "slot",
    "split",
    "subject",
    "labels",
    "start",
    "end",
    "rows",
    "digest",
    "content",
    "head",
    "date",
]


@dataclass
class Outcome:
    """Of one file."""

    holds: dict[str, float] = field(default_factory=dict)  # as an entry has them
    verbs: set[str] = field(default_factory=set)
    added: int = 0
    removed: int = 0

    def change(self, file: str) -> Change | None:
        order = ("corrected", "grown", "reused", "new", "copy")
        what = next((verb for verb in order if verb in self.verbs), None)
        fields = {"file": file, "what": what, "added": self.added, "removed": self.removed}
        return Change.model_validate(fields) if what else None


class Reconciliation:
    """The stored segments and then the new ones lie end to end. In the end, `live` says which the next version has,
    and `name` under which recording."""

    def __init__(
        self, stored: pd.DataFrame, new: pd.DataFrame, known: Ledger, entries: Mapping[str, Entry]
    ) -> None:
        """`known` says which files are present now. `entries` are those of the new segments' files."""
        table = pd.concat([stored[COLUMNS], new[COLUMNS]], ignore_index=True)
        self.known, self.entries = known, entries
        self.slot, self.start, self.end, self.size, self.digest, self.content, self.head = (
            table[name].to_numpy() for name in ("slot", "start", "end", "rows", "digest", "content", "head")
        )
        self.split, self.subject, self.labels = (table[name].array for name in ("split", "subject", "labels"))
        self.date, self.live = table["date"].to_numpy(copy=True), np.arange(len(table)) < len(stored)
        self.name: dict[int, str] = {}  # of the new segments that are live
        self.recordings: dict[str, Rows] = dict(stored.groupby("recording", sort=False).indices)
        self.files = defaultdict[str, dict[str, Rows]](dict)
        for (file, name), rows in new.groupby(["file", "recording"], sort=False).indices.items():
            self.files[file][name] = (rows + len(stored))[np.argsort(self.start[rows + len(stored)])]

        self.repeated = np.zeros(len(table), bool)
        for name in ("content", "head"):
            again = table[name].iloc[len(stored) :]
            rows = np.flatnonzero(table[name].isin(again))
            self.repeated[rows] |= table[name].iloc[rows].duplicated(keep=False).to_numpy()
        self.holders = defaultdict[int, set[str]](set)  # the recordings that have a repeated hash
        for name, rows in self.recordings.items():
            self._index(name, rows)
        self.claims = defaultdict[str, list[str]](list)  # the files that hold a recording now
        for file, entry in known.entries.items():
            for name in entry.holds if entry.present else ():
                self.claims[name].append(file)
        # Those of a version from 0.1.0, or from before a ledger was lost. They go by their own names.
        self.unattributed = set(self.recordings).difference(
            *(entry.recordings for entry in known.entries.values())
        )
        self.pending = set(self.files)

    def run(self, partial: Collection[str]) -> dict[str, Outcome | DataError]:
        """Files with stored content go first, so that one that was renamed frees its old name for another."""
        outcomes: dict[str, Outcome | DataError] = {}
        known = {file: any(self._twins(rows) for rows in own.values()) for file, own in self.files.items()}
        for file in sorted(
            self.files, key=lambda file: (not known[file], file not in self.known.entries, len(file), file)
        ):
            self.pending.remove(file)
            try:
                outcomes[file] = self._file(file, file in partial)
            except DataError as conflict:
                outcomes[file] = conflict
        return outcomes

    def _file(self, file: str, partial: bool) -> Outcome:
        before, entry, outcome = self.known.entries.get(file), self.entries[file], Outcome()
        held, own = before.holds if before else {}, self._own(file)
        # The same bytes were read again, with other options or by a newer reader.
        reread = bool(before and (before.head, before.tail) == (entry.head, entry.tail))
        twins = {name: self._twins(rows) for name, rows in self.files[file].items()}
        own |= dict.fromkeys(self._relabelled(file, twins, own))

        by_stem, taken = defaultdict[str, list[str]](list), {names[0] for names in twins.values() if names}
        for name in own:
            by_stem[stem if (stem := stem_of(name)) in self.files[file] else ""].append(name)
        for name, rows in self.files[file].items():
            earlier_states = (
                each
                for each in chain(by_stem[name], by_stem[""])
                if each not in taken
                and self._is_alone(each, file)
                and self._follows(each, rows, reread and each in held)
            )
            target = next(chain(twins[name], earlier_states), None)
            if not target:
                target = self._unused(name)
                self._replace(target, NONE, rows, outcome)
                outcome.verbs.add("reused" if before and before.recordings else "new")
            elif target in own and target not in outcome.holds:
                self._revise(target, rows, held.get(target, -np.inf), partial, reread, outcome)
            elif self._merge(twins[name], rows, outcome):
                outcome.verbs.add("grown")
            elif target not in held:
                outcome.verbs.add("copy")
            taken.add(target)
            outcome.holds.setdefault(target, float(self.start[rows[0]]))

        revised = reread or (not outcome.holds.keys().isdisjoint(own) and "reused" not in outcome.verbs)
        for name in held.keys() - outcome.holds.keys():
            if revised and not partial and name in own and self._is_alone(name, file):
                self._replace(name, self.recordings[name], NONE, outcome)  # The correction took it out.
                outcome.verbs.add("corrected")
            self.claims[name] = [other for other in self.claims[name] if other != file]
        for name in outcome.holds:
            self.claims[name] += [file] * (file not in self.claims[name])
        return outcome

    def _own(self, file: str) -> dict[str, None]:
        """The stored recordings that this file may correct, newest first. Of several copies, the first one may."""
        before = self.known.entries.get(file)
        given = [*(before.recordings if before else ()), *self.unattributed.intersection(self.files[file])]
        stored = (name for name in reversed(given) if name in self.recordings)
        return dict.fromkeys(name for name in stored if self.claims[name][:1] in ([], [file]))

    def _unused(self, name: str) -> str:
        names = chain([name], (f"{name}#{number}" for number in count(2)))
        return next(each for each in names if each not in self.recordings)

    def _revise(
        self, target: str, new: Rows, began: float, partial: bool, reread: bool, outcome: Outcome
    ) -> None:
        """The file's present content replaces its earlier content, which `began` at that time.

        Its start may have been rotated away, and its end may have been cut off. Neither withdraws anything.
        """
        old = self.recordings[target]
        same_old, same_new = self._same(old, new), self._same(new, old)
        later = self.end[new].max() > self.end[old].max()
        one_clock = same_new.any() or self.start[new[0]] >= CALENDAR
        rotated = one_clock and (later or same_new[1:].all()) and not reread
        stays = same_old | (
            self.start[old] < (self.start[new[0]] if rotated else began if one_clock else -np.inf)
        )
        if partial:
            stays |= self.end[old] > self.end[new].max()
        fresh, beaten = self._contest(old[stays], new[~same_new])
        going = np.append(old[~stays], beaten)
        if not later and len(going):  # A correction does not make its data any newer.
            self.date[fresh] = np.where(np.isnan(self.date[fresh]), self.date[going].max(), self.date[fresh])
        if len(going) or len(fresh):
            at_end = np.isin(self.slot[going], self.slot[old].max()).all()
            known = same_new.any() or self.head[new[0]] == self.head[old[0]] or not len(going)
            outcome.verbs.add("grown" if later and at_end and known else "corrected")
        self._replace(target, going, fresh, outcome)

    def _merge(self, twins: list[str], new: Rows, outcome: Outcome) -> bool:
        """Another file has this recording already. Only what it lacks is added, and says whether there was any."""
        old = np.concatenate([self.recordings[twin] for twin in twins])
        fresh, beaten = self._contest(old, new[~np.isin(self.content[new], self.content[old])])
        for twin in twins:
            self._replace(
                twin,
                np.intersect1d(beaten, self.recordings[twin]),
                fresh if twin == twins[0] else NONE,
                outcome,
            )
        return bool(len(fresh))

    def _contest(self, old: Rows, new: Rows) -> tuple[Rows, Rows]:
        """Of two segments in one slot, the longer wins. It gives the new ones that win, and the old that lose."""
        if not len(new) or not len(old):
            return new, NONE
        best = pd.DataFrame({"end": self.end[old], "size": self.size[old]}).groupby(self.slot[old]).max()
        end, size = best.reindex(self.slot[new]).to_numpy(float).T
        wins = ~((self.end[new] < end) | ((self.end[new] == end) & (self.size[new] <= size)))
        return new[wins], old[np.isin(self.slot[old], self.slot[new[wins]])]

    def _replace(self, name: str, going: Rows, coming: Rows, outcome: Outcome) -> None:
        self.live[going], self.live[coming] = False, True
        self.name.update(dict.fromkeys(coming.tolist(), name))
        rows = np.append(self.recordings.get(name, NONE), coming)
        self.recordings[name] = rows[self.live[rows]]
        self._index(name, coming)
        outcome.added += int(self.size[coming].sum())
        outcome.removed += int(self.size[going].sum())

    def _same(self, rows: Rows, others: Rows) -> NDArray[np.bool_]:
        def keys(own: Rows) -> Iterable[tuple[int, int, str, str]]:
            return zip(
                self.digest[own].tolist(),
                self.slot[own].tolist(),
                self.subject[own],
                self.split[own],
                strict=True,
            )

        theirs = set(keys(others))
        return np.array([key in theirs for key in keys(rows)], bool)

    def _index(self, name: str, rows: Rows) -> None:
        for key in self._keys(rows[self.repeated[rows]]):
            self.holders[key].add(name)

    def _keys(self, rows: Rows) -> list[int]:
        return [*self.content[rows].tolist(), *self.head[rows].tolist()]

    def _twins(self, rows: Rows) -> list[str]:
        """The recordings that share content with these segments, the most first."""
        shares = Counter[str]()
        for name in sorted(
            {name for key in self._keys(rows[self.repeated[rows]]) for name in self.holders.get(key, ())}
        ):
            if len(old := self.recordings[name]):
                equal = np.isin(self.content[rows], self.content[old])
                shared = equal | np.isin(self.head[rows], self.head[old])
                meeting = shared | np.isin(self.slot[rows], self.slot[old])
                if (size := self.size[rows[shared]].sum()) and size >= SHARED * self.size[
                    rows[meeting]
                ].sum():
                    shares[name] = size + self.size[rows[equal]].sum()
        return [name for name, _ in shares.most_common()]

    def _follows(self, name: str, new: Rows, reread: bool) -> bool:
        """Whether these segments are a later state of a recording: of the same subject, at much the same times."""
        if not len(old := self.recordings[name]) or reread:
            return bool(len(old))
        labels = set(self.labels[old[0]].split("\n")) & set(self.labels[new[0]].split("\n"))
        starts, ends = (
            [self.start[own].min() for own in (old, new)],
            [self.end[own].max() for own in (old, new)],
        )
        overlap, shorter = min(ends) - max(starts), np.subtract(ends, starts).min()
        return bool(labels and self.subject[old[0]] == self.subject[new[0]] and overlap >= shorter / 2)

    def _is_alone(self, name: str, file: str) -> bool:
        """Whether no other file is known to have the recording as it is stored."""
        return all(other == file or other in self.pending for other in self.claims[name])

    def _relabelled(self, file: str, twins: Mapping[str, list[str]], own: Collection[str]) -> Iterator[str]:
        """Another file's recordings that this one labels differently. That corrects them if the other has gone."""
        for name, rows in self.files[file].items():
            if (twin := next(iter(twins[name]), None)) and twin not in own:
                old, new = self.recordings[twin][0], rows[0]
                if self.content[old] == self.content[new] and self.labels[old] != self.labels[new]:
                    if self.claims[twin]:
                        raise DataError(f"{name} is identical to {twin}, but labelled differently. Keep one.")
                    yield twin


def stem_of(name: str) -> str:
    """The name that a recording had in its file."""
    stem, mark, number = name.rpartition("#")
    return stem if mark and number.isdigit() else name

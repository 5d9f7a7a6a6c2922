"""The stored segments and the new ones end to end, as arrays, with the comparisons that reconciling them needs."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data.store.ledger import Span

Rows = NDArray[np.int64]
NONE: Rows = np.zeros(0, np.int64)
SHARED = 0.2  # Two recordings are one if this share of their rows is identical, where their times overlap.
NUMBERS = ["slot", "start", "end", "rows", "digest", "content", "head", "date"]
TEXTS = ["split", "subject", "labels"]


class Catalogue:
    """`recordings` are those of the next version, and begin as the stored ones. `files` has each new file's."""

    def __init__(self, stored: pd.DataFrame, new: pd.DataFrame) -> None:
        self.stored, self.new = stored, new
        table = pd.concat([stored[NUMBERS + TEXTS], new[NUMBERS + TEXTS]], ignore_index=True)
        self.slot, self.start, self.end, self.size, self.digest, self.content, self.head, self.date = (
            table[name].to_numpy(copy=True) for name in NUMBERS
        )
        self.split, self.subject, self.labels = (table[name].array for name in TEXTS)
        self.recordings: dict[str, Rows] = dict(stored.groupby("recording", sort=False).indices)
        self.files = defaultdict[str, dict[str, Rows]](dict)
        for (file, name), rows in new.groupby(["file", "recording"], sort=False).indices.items():
            self.files[file][name] = (rows + len(stored))[np.argsort(self.start[rows + len(stored)])]

        self._repeated = np.zeros(len(table), bool)  # Only these need an index.
        for column in (table["content"], table["head"]):
            rows = np.flatnonzero(column.isin(column.iloc[len(stored) :]))
            self._repeated[rows] |= column.iloc[rows].duplicated(keep=False).to_numpy()
        self._by_hash = defaultdict[int, set[str]](set)
        for name, rows in self.recordings.items():
            self._index(name, rows)

    def replace(self, name: str, going: Rows, coming: Rows) -> None:
        rows = self.recordings.get(name, NONE)
        self.recordings[name] = np.append(np.setdiff1d(rows, going) if len(going) else rows, coming)
        self._index(name, coming)

    def result(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The stored segments that stay, and the new ones that come, each with its recording's `name`."""
        name, first_new = np.full(len(self.slot), None), len(self.stored)
        for recording, rows in self.recordings.items():
            name[rows] = recording
        live, new = pd.notna(name), self.new.assign(name=name[first_new:], date=self.date[first_new:])
        return self.stored[live[:first_new]], new[live[first_new:]].astype({"name": "str"})

    def span(self, rows: Rows) -> Span:
        return float(self.start[rows].min()), float(self.end[rows].max())

    def within(self, name: str, span: Span) -> Rows:
        rows = self.recordings[name]
        return np.asarray(rows[(span[0] <= self.start[rows]) & (self.start[rows] <= span[1])])

    def twins(self, rows: Rows) -> list[str]:
        """The recordings that share content with these segments, the most first."""
        shares: Counter[str] = Counter()
        for name in sorted({name for key in self._hashes(rows) for name in self._by_hash.get(key, ())}):
            old = self.recordings[name]
            equal = np.isin(self.content[rows], self.content[old])
            shared = equal | np.isin(self.head[rows], self.head[old])
            meeting = shared | np.isin(self.slot[rows], self.slot[old])
            if (size := self.size[rows[shared]].sum()) and size >= SHARED * self.size[rows[meeting]].sum():
                shares[name] = size + self.size[rows[equal]].sum()
        ranked = [name for name, _ in shares.most_common()]
        return ranked if len(rows) > 1 else ranked[:1]

    def follows(self, name: str, new: Rows) -> bool:
        """Whether these segments may be a later state of a recording: of the same subject, at much the same times."""
        if not len(old := self.recordings[name]):
            return False
        labels = set(self.labels[old[0]].split("\n")) & set(self.labels[new[0]].split("\n"))
        starts, ends = np.transpose([self.span(old), self.span(new)])
        overlap, shorter = ends.min() - starts.max(), (ends - starts).min()
        return bool(labels and self.subject[old[0]] == self.subject[new[0]] and overlap >= shorter / 2)

    def same(self, rows: Rows, others: Rows) -> NDArray[np.bool_]:
        """Which of these are among the others, in all but their names."""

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

    def contest(self, old: Rows, new: Rows, decisive: Rows = NONE) -> tuple[Rows, Rows]:
        """The new segments that win, and the old that lose. In one slot the longer wins, unless one is `decisive`."""
        if not len(new) or not len(old):
            return new, NONE
        best = pd.DataFrame({"end": self.end[old], "size": self.size[old]}).groupby(self.slot[old]).max()
        end, size = best.reindex(self.slot[new]).to_numpy(float).T
        loses = (self.end[new] < end) | ((self.end[new] == end) & (self.size[new] <= size))
        winners = new[~loses | np.isin(new, decisive)]
        return winners, old[np.isin(self.slot[old], self.slot[winners])]

    def _index(self, name: str, rows: Rows) -> None:
        for key in self._hashes(rows):
            self._by_hash[key].add(name)

    def _hashes(self, rows: Rows) -> list[int]:
        rows = rows[self._repeated[rows]]
        return [*self.content[rows].tolist(), *self.head[rows].tolist()]

"""Remembering just enough of forgotten data to keep it from coming back."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from footfall.data import segments
from footfall.data.store.ledger import Entry, Forgotten, Ledger, Stretch

MARKS = 16  # segments of a recording, by which a copy of it is known


def of(doomed: pd.DataFrame, stretches: list[Stretch], known: Ledger) -> Iterator[Forgotten]:
    """One for each stretch that has any of the `doomed` segments."""
    files: dict[str, list[tuple[str, Entry]]] = {}
    for file, entry in known.entries.items():
        for name in entry.gave:
            files.setdefault(name, []).append((file, entry))
    found = segments.Stretches(doomed)
    for name, span in stretches:
        if len(own := doomed.iloc[found.rows([(name, span)])]):
            start, end, some = own["start"].min(), own["end"].max(), own.iloc[:: len(own) // MARKS + 1]
            # Where a file holds other data by now, its head says nothing of this.
            heads = {
                file: entry.head if name in (*entry.holds, *entry.shares) else ""
                for file, entry in files.get(name, ())
                if entry.gave[name][0] <= end and start <= entry.gave[name][1]
            }
            marks = sorted({*some["content"].tolist(), *some["head"].tolist()})
            yield Forgotten(
                recording=name, subject=own["subject"].iloc[0], files=heads, span=(start, end), marks=marks
            )


def covering(new: pd.DataFrame, known: Ledger, entries: Mapping[str, Entry]) -> NDArray[np.bool_]:
    """Which segments were forgotten: by their content, or by their recording's name in a file that begins as it did."""
    marks = np.array([mark for each in known.forgotten for mark in each.marks], np.uint64)
    hits: dict[int, set[str]] = {}
    keyed = new.assign(recording=new["file"] + "\n" + new["recording"]) if known.forgotten else new
    for column in ("content", "head"):
        for mark, key in keyed.loc[keyed[column].isin(marks), [column, "recording"]].itertuples(index=False):
            hits.setdefault(mark, set()).add(key)
    stretches, whole_files = [], set()
    for each in known.forgotten:
        stretches += [(key, each.span) for mark in each.marks for key in hits.get(mark, ())]
        for file in each.files.keys() & entries.keys():
            entry, before = entries[file], known.entries.get(file)
            if entry.head == each.files[file]:
                stretches.append((f"{file}\n{segments.stem_of(each.recording)}", each.span))
                if before and before.tail == entry.tail and not before.holds and not before.shares:
                    whole_files.add(file)  # Other options may have given it other times.
    return np.asarray(segments.within(keyed, stretches) | new["file"].isin(whole_files))

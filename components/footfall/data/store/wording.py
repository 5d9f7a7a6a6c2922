"""What an ingest did and what a dataset holds, in sentences."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from footfall.data.store.versions import Change, Quarantined
from footfall.data.summary import Summary

NAMED = 3  # files in one sentence
ALIKE = 8  # notes of one sort
SENTENCES = {
    "new": "Came: {files}, with {gained}.",
    "grown": "Grew: {files}, by {gained}.",
    "reused": "Came under a name that was used before: {files}, with {gained}. The earlier data stays.",
    "corrected": "Corrected: {files}, where {added} replaced {removed}.",
    "shortened": "Lost its end, and is otherwise the same: {files}. The rows that it lost stay.",
    "copy": "Stored already, and counted once: {files}.",
    "forgotten": "Left out, since it was forgotten: data in {files}. To take a file back, name it in `data add`.",
    "gone": "Went from the sources: {files}. The data stays.",
}


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def some_of(names: Sequence[str], most: int = NAMED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def abridged(notes: Iterable[str]) -> list[str]:
    """Each once, and of those that end alike only the first few, so that one sort does not hide another."""
    sorts = defaultdict[str, list[str]](list)
    for note in dict.fromkeys(notes):
        sorts[re.sub(r"[\d\W]", "", note)[-12:]].append(note)
    more = {
        sort: [f"There are {len(own) - ALIKE:,} more such notes."]
        for sort, own in sorts.items()
        if len(own) > ALIKE
    }
    return [note for sort, own in sorts.items() for note in own[:ALIKE] + more.get(sort, [])]


def describe_changes(changes: Sequence[Change]) -> list[str]:
    sentences = []
    for what, sentence in SENTENCES.items():
        if own := [change for change in changes if change.what == what]:
            added, removed = sum(each.added for each in own), sum(each.removed for each in own)
            rows = {"added": added, "removed": removed, "gained": added - removed}
            counts = {key: counted(number, "row") for key, number in rows.items()}
            sentences.append(sentence.format(files=some_of([each.file for each in own]), **counts))
            if what in ("new", "reused") and any(each.repeated for each in own):
                repeated = counted(sum(each.repeated + each.removed for each in own), "row")
                sentences[-1] += f" Another {repeated} had come in other files, and count once."
    return sentences


def describe_quarantine(files: Sequence[Quarantined], most: int = 5) -> list[str]:
    """The newest few with their reasons."""
    earlier = [f"Also in quarantine: {some_of([each.file for each in files[:-most]])}."] * (len(files) > most)
    return [f"In quarantine: {each.file}. {each.reason}" for each in files[-most:]] + earlier


def describe_summary(summary: Summary) -> list[tuple[str, str]]:
    """A heading and a line for each thing that it knows."""
    lasting = f", {_length(summary.seconds)} in all" if summary.seconds else ""
    rows, (left, right, bottom, top) = sum(summary.splits.values()), summary.extent or (0, 0, 0, 0)
    shares = (
        f"{summary.splits.get(split, 0) / (rows or 1):.0%} {split}"
        for split in ("train", "validation", "test")
    )
    lines = {
        "Recordings": f"{summary.recordings:,}{lasting}",
        "Dates": summary.first
        and summary.last
        and f"{summary.first:%Y-%m-%d %H:%M} to {summary.last:%Y-%m-%d %H:%M} UTC",
        "Tracks": summary.tracks and f"{summary.tracks:,}",
        "People": summary.people and f"{summary.people:,}",
        "Labels": summary.labels and some_of(summary.labels, 12),
        "Channels": summary.channels and some_of(summary.channels, 12),
        "Unit": summary.unit and f"read as {summary.unit}",
        "Rate": summary.rate and f"{summary.rate:.4g} Hz, a row every {1 / summary.rate:.4g} s",
        "Extent": summary.extent
        and f"x from {left:,.1f} to {right:,.1f} m, y from {bottom:,.1f} to {top:,.1f} m",
        "Splits": ", ".join(shares),
    }
    return [(heading, str(line)) for heading, line in lines.items() if line]


def _length(seconds: float) -> str:
    unit, size = ("hours", 3600) if seconds >= 7200 else ("minutes", 60) if seconds >= 120 else ("seconds", 1)
    return f"{seconds / size:,.1f} {unit}"

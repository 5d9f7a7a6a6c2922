"""Reading items into drafts. An item that cannot be read gets a reason, and the others go on."""

import math
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import pandas as pd

from footfall.config.source import Source
from footfall.data import reading, segments
from footfall.data.kinds import Data, find_kind
from footfall.data.store import drafts, inventory, ledger, snapshots
from footfall.data.store.drafts import Draft
from footfall.data.store.items import Item
from footfall.data.store.ledger import Entry, Ledger
from footfall.data.store.snapshots import Snapshot
from footfall.data.validation.checks import TableChecks
from footfall.plugins import discovery
from footfall.system.errors import (
    DataError,
    FootfallError,
    Mismatch,
    UsageError,
    describe,
    place_in_users_code,
    user_errors,
)
from footfall.system.records import short_hash

TINY = 0.01  # of the largest item's size. Such an item has no say in what a first ingest settles.
INTERVALS = "If every label holds throughout its rows, give --option labels=dense."


@dataclass
class Staged:
    """`entries` and `notes` are by item, and so are the `faults` of those that were refused."""

    kind: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    settled_by: str = ""  # the item, if they are not the stored data's
    implied: dict[str, Any] = field(default_factory=dict)
    drafts: list[Draft] = field(default_factory=list)
    extremes: list[TableChecks] = field(default_factory=list)  # of the drafts' tables
    entries: dict[str, Entry] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    partial: set[str] = field(default_factory=set)  # items that are cut short, or have lost a file
    faults: dict[str, FootfallError] = field(default_factory=dict)

    def segments(self) -> pd.DataFrame:
        """Of the items that are still good, each with the number of its draft as its `part`."""
        if not self.drafts:
            return snapshots.no_segments().assign(file="")
        table = pd.concat(
            [draft.segments.assign(part=n) for n, draft in enumerate(self.drafts)], ignore_index=True
        )
        return table[~table["file"].isin(self.faults)]


@dataclass
class Stager:
    source: Source
    known: Ledger
    stamps: inventory.Stamps
    scratch: Path
    invalid: Collection[str]  # items that must not settle anything
    stored: Snapshot | None = None
    binding: bool = True  # False where the user has changed an option that decides the stored data's facts

    @property
    def settled(self) -> tuple[str, dict[str, Any]] | None:
        return (self.stored.manifest.kind, self.stored.manifest.facts) if self.stored else None

    def stage(self, items: list[Item]) -> Staged:
        """Without binding facts, the largest good item settles them, unless most of the others disagree with it."""
        if self.settled and self.binding:
            return self._read_all(items, Staged(*self.settled))
        sizes = {item.name: item.size for item in items}
        by_size = sorted(items, key=lambda item: (item.name in self.invalid, -sizes[item.name]))
        staged = self._read_all(by_size, Staged())
        telling = [item for item in by_size if sizes[item.name] >= TINY * sizes[by_size[0].name]]
        others = [item for item in telling if isinstance(staged.faults.get(item.name), Mismatch)]
        if staged.kind and len(others) > sum(item.name not in staged.faults for item in telling):
            return self._read_all(others + [item for item in by_size if item not in others], Staged())
        return staged

    def _read_all(self, items: list[Item], staged: Staged) -> Staged:
        packer, written = drafts.Packer(), list[Future[tuple[Draft, list[TableChecks]]]]()
        with ThreadPoolExecutor(1) as writer:  # One part is written while the next is read.

            def write(ready: Iterator[tuple[Data, pd.DataFrame]]) -> None:
                for data, own in ready:
                    wait(written[-1:])
                    written.append(writer.submit(_written, data, own, self.scratch))

            for item in items:
                with _quarantining(item, staged):
                    for data, own in self._read(item, staged):
                        write(packer.add(data, own))
            write(packer.flush())
        for draft, extremes in (each.result() for each in written):
            staged.drafts.append(draft)
            staged.extremes += extremes
        return staged

    def _read(self, item: Item, staged: Staged) -> Iterator[tuple[Data, pd.DataFrame]]:
        before, now = self.known.entries.get(item.name), datetime.now(UTC)
        entry = staged.entries[item.name] = Entry.blank().model_copy(update={"files": item.files})
        if item.fault:
            raise item.fault
        head, tail = ledger.ends_of([member.file.path for member in item.members])
        arrived = before.arrived if before and (before.head, before.tail) == (head, tail) else now
        # A calibration that is replaced is for the files that come after it.
        homography = before.homography if before and before.head == head else None
        entry = entry.model_copy(
            update={"head": head, "tail": tail, "arrived": arrived, "homography": homography}
        )
        staged.entries[item.name], notes = entry, reading.cut_notes(item.reader, item.members)
        if notes or (before and not set(before.files) <= set(item.files)):
            staged.partial.add(item.name)

        sums, until = [], -math.inf
        for data, own in self._by_period(item, entry, staged):
            _settle(item, data, staged)
            notes += data.notes
            sums.append(int(own["digest"].to_numpy().sum()))
            until = max(until, own["date"].fillna(arrived.timestamp()).max())
            yield data, own.assign(file=item.name)
        origins = {member.origin for member in item.members if member.packed or not item.reader.by_line}
        if any(inventory.stamp(origin.file.path) != self.stamps[origin.label] for origin in origins):
            raise DataError("It changed while it was read, so it is still being written.")
        if not sums:
            raise DataError("It has no rows.")
        staged.implied |= data.implied_options()
        beside = (
            None if self.source.at(item.name, until).homography else data.implied_options().get("homography")
        )
        fields = {
            "digest": short_hash(sum(sums)),
            "until": until,
            "unit": data.unit,
            "homography": beside and list(beside),
        }
        staged.entries[item.name], staged.notes[item.name] = entry.model_copy(update=fields), notes

    def _by_period(self, item: Item, entry: Entry, staged: Staged) -> Iterator[tuple[Data, pd.DataFrame]]:
        """Each segment, read with the options of its own date. The dates are known only once the item has been read."""
        periods = list(pairwise([-math.inf, *self.source.changes(item.name), math.inf]))
        dates: list[pd.Series] = []
        errors = {}
        for low, high in reversed(periods):
            if dates and not any(own.between(low, high, "left").any() for own in dates):
                continue
            options, seen = self._options(item, entry, low, staged), []
            try:
                for piece in reading.pieces_of(item.reader, [*item.members, *item.companions], options):
                    data = self._beyond_stored(item, piece)
                    own = segments.dated(data.segments, item.members[0].file.name)
                    seen.append(own["date"].fillna(entry.arrived.timestamp()))
                    if (inside := seen[-1].between(low, high, "left")).any():
                        yield (data, own) if inside.all() else (data.select(own[inside]), own[inside])
                dates = seen
            except (DataError, UsageError) as error:
                errors[low, high] = error
        for (low, high), fault in errors.items():
            if not dates or any(own.between(low, high, "left").any() for own in dates):
                raise fault

    def _beyond_stored(self, item: Item, data: Data) -> Data:
        if not self.stored or not (before := self.known.entries.get(item.name)):
            return data
        own = self.stored.segments[self.stored.segments["recording"].isin(before.gave)]
        return data.beyond(own.assign(recording=own["recording"].map(segments.stem_of)))

    def _options(self, item: Item, entry: Entry, moment: float, staged: Staged) -> Source:
        """The user's, and beneath those what has been settled."""
        own, usual = self.source.at(item.name, moment), dict[str, Any]()
        if settled := (staged.kind, staged.facts) if staged.kind else self.settled:
            usual = find_kind(settled[0]).settled(settled[1])
        options = {
            key: value for key, value in usual.get("options", {}).items() if key in item.reader.options
        }
        fields = {
            "format": item.reader.name,
            "step": own.step or usual.get("step"),
            "options": options | own.options,
        }
        if entry.homography and not own.homography and own.unit in (None, "px"):
            fields["homography"] = tuple(entry.homography)
        return own.model_copy(update=fields)


def _written(data: Data, own: pd.DataFrame, scratch: Path) -> tuple[Draft, list[TableChecks]]:
    extremes = [table.extremes() for table in discovery.find("check", data.kind).tables(data)]
    return drafts.write(data, own, scratch), extremes


def _settle(item: Item, data: Data, staged: Staged) -> None:
    """The first data settles the facts, and later data must have them. The scene is the latest that any file gave."""
    own = data.metadata()
    if not staged.kind:
        staged.kind, staged.facts, staged.settled_by = data.kind, own, item.name
    if data.kind != staged.kind:
        raise Mismatch(f"It holds {data.kind}, and the dataset holds {staged.kind}.")
    for key, value in essential(own).items():
        if value != (theirs := essential(staged.facts)[key]):
            if key == "dense":
                raise Mismatch(
                    f"The label changes or is empty within {item.name}, but not in most files. {INTERVALS}"
                )
            raise Mismatch(f"It has the {key} {_in_words(value)}, and the dataset has {_in_words(theirs)}.")
    if own.get("scene"):
        staged.facts = staged.facts | {"scene": own["scene"]}


def essential(facts: dict[str, Any]) -> dict[str, Any]:
    """Those that all parts of a version share."""
    rest = {key: value for key, value in facts.items() if key != "scene"}
    return rest | {"pitch": facts.get("scene", {}).get("pitch")}


def _in_words(fact: Any) -> str:
    return ", ".join(fact) if isinstance(fact, list) else str(fact)


@contextmanager
def _quarantining(item: Item, staged: Staged) -> Iterator[None]:
    """Whatever is the item's own fault. A full disk or a lack of memory is not."""
    try:
        with user_errors():
            yield
    except (DataError, UsageError) as error:
        staged.faults[item.name] = error
    except FootfallError as error:
        if not isinstance(error.__cause__, PermissionError | FileNotFoundError):
            raise
        staged.faults[item.name] = DataError(str(error))
    except OSError:
        raise
    except Exception as error:
        who = "A plug-in" if place_in_users_code(error) else f"The reader of {item.reader.name}"
        staged.faults[item.name] = DataError(f"{who} failed with {describe(error)}.")

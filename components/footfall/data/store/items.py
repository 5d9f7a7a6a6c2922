"""Which source files an ingest has to read, grouped into items: a file, or several that make sense only together."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from footfall.config.source import Source, SourceFile
from footfall.config.workspace import Workspace
from footfall.data import archives, reading, source_files
from footfall.data.reader import Reader, find_reader, matches
from footfall.data.reading import Member
from footfall.data.source_files import Listed
from footfall.data.store import inventory
from footfall.data.store.ledger import Ledger
from footfall.system.errors import DataError
from footfall.system.records import short_hash


@dataclass(frozen=True)
class Item:
    name: str
    reader: Reader
    members: list[Member]
    companions: list[Member]
    fault: Exception | None = None  # of an archive that could not be opened

    @property
    def files(self) -> list[str]:
        return sorted({member.origin.label for member in self.members})

    @property
    def size(self) -> int:
        return sum((inventory.stamp(member.file.path) or [0])[0] for member in self.members)


class Scan:
    """The sources as they were at one moment."""

    def __init__(self, workspace: Workspace, source: Source) -> None:
        self.source, self.code = source, inventory.reading_code(source)
        listed = source_files.listed(workspace, source.paths)
        self.stamps = inventory.stamps(listed)
        self.by_format = defaultdict[str, list[Listed]](list)
        for each in listed:
            self.by_format[source.at(each.label, -math.inf).format].append(each)
        self.left_out: list[Member] = []
        self.companions: set[str] = set()

    def signatures(self, ledger: Ledger, checks: str) -> dict[str, str]:
        """For each file, a hash of all that bears on its reading.

        One in quarantine is also tried again when the checks change, or a file that is not data.
        """
        given = defaultdict[str, list[str]](list)
        not_data = [
            self.stamps[each.label]
            for format, listed in self.by_format.items()
            for globs in [find_reader(format).patterns]
            for each in listed
            if not matches(each.file, globs) and not archives.is_archive(each.label)
        ]
        others = short_hash([checks, not_data])
        for name, entry in ledger.entries.items():
            until = math.inf if entry.reason or entry.until is None else entry.until
            moments = [-math.inf, *(moment for moment in self.source.changes(name) if moment <= until)]
            options = [
                (moment, self.source.at(name, moment).model_dump(exclude={"paths"})) for moment in moments
            ]
            signature = short_hash([entry.digest, options, entry.reason and others])
            for file in entry.files:
                given[file].append(signature)
        signatures = {}
        for format, listed in self.by_format.items():
            globs = find_reader(format).companions
            stamps = {
                each.file: self.stamps[each.label] for each in listed if globs and matches(each.file, globs)
            }
            beside = cache(
                lambda folder, stamps=stamps: [stamps[file] for file in _beside(list(stamps), folder)]
            )
            for each in listed:
                bearing = [
                    self.stamps[each.label],
                    self.code,
                    given[each.label],
                    beside(each.file.path.parent),
                ]
                signatures[each.label] = short_hash(bearing)
        return signatures

    def items(self, unchanged: set[str], scratch: Path) -> list[Item]:
        """Those with a file that is not among the `unchanged`. Archives are unpacked under `scratch`."""
        items = []
        for format, listed in self.by_format.items():
            reader, members = find_reader(format), list[Member]()
            if {each.label for each in listed} <= unchanged:
                continue
            for each in listed:
                if reader.together or each.label not in unchanged or not archives.is_archive(each.file.name):
                    try:
                        members += reading.opened(each, scratch)
                    except (DataError, PermissionError, FileNotFoundError) as error:
                        items.append(
                            Item(each.label, reader, [Member(each.file, each, each.label)], [], error)
                        )
            members = reading.distinct(members)
            self.left_out += [member for member in members if not member.is_for(reader)]
            self.companions |= {member.label for member in members if matches(member.file, reader.companions)}
            items += _grouped([member for member in members if member.is_for(reader)], reader)
        return [item for item in items if not unchanged.issuperset(item.files)]


def _grouped(members: list[Member], reader: Reader) -> list[Item]:
    companions = {member.file: member for member in members if matches(member.file, reader.companions)}
    files = [member.file for member in members if member.file not in companions]
    by_key, by_file = defaultdict[str, list[Member]](list), {member.file: member for member in members}
    for file, key in zip(
        files, reader.together(files) if reader.together else [f.name for f in files], strict=True
    ):
        by_key[key].append(by_file[file])
    items = []
    for key, own in by_key.items():
        name = own[0].label if key == own[0].file.name else str(PurePosixPath(own[0].origin.source_path, key))
        near = _beside(list(companions), own[0].file.path.parent)
        items.append(Item(name, reader, own, [companions[file] for file in near]))
    return items


def _beside(companions: list[SourceFile], folder: Path) -> list[SourceFile]:
    """Of each name, those that lie nearest. Another camera's calibration has no bearing on this folder."""
    here, names = [SourceFile("", folder / "file")], dict.fromkeys(file.path.name for file in companions)
    same_names = ([file for file in companions if file.path.name == name] for name in names)
    return [file for own in same_names for file in source_files.nearest(own, here)]

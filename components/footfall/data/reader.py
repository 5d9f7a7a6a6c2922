"""What makes a function the reader of a format."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any, ClassVar

from footfall.config.source import Source, SourceFile
from footfall.plugins import discovery

Read = Callable[[list[SourceFile], Source], Any]
Together = Callable[[list[SourceFile]], Sequence[str]]  # gives each file a key
PAPERWORK = ("readme", "license", "licence")


def all_files(files: list[SourceFile]) -> list[str]:
    """For a format whose files only make sense together."""
    return [""] * len(files)


def matches(file: SourceFile, globs: Sequence[str]) -> bool:
    name = file.path.name.lower()
    return any(fnmatch(name, glob.lower()) for glob in globs) and not name.startswith(PAPERWORK)


@dataclass
class Reader:
    plugin_kind: ClassVar[str] = "format"

    name: str
    read: Read
    patterns: Sequence[str]
    options: Sequence[str] = ()
    together: Together | None = None  # Files with the same key are read, accepted and quarantined as one.
    companions: Sequence[str] = ()  # globs for files without data of their own, such as a calibration
    by_line: bool = False  # whether it leaves out a text file's last line where that was cut short
    choose_split: Callable[[Collection[str]], str] | None = None  # `split_by`, from the first games' ids

    def __post_init__(self) -> None:
        self.patterns = [self.patterns] if isinstance(self.patterns, str) else self.patterns
        self.__module__ = self.read.__module__


def reader(
    name: str, *, patterns: Sequence[str], options: Sequence[str] = (), **more: Any
) -> Callable[[Read], Reader]:
    """Decorate `read(files, source)`, which returns the data of all those files.

    `patterns` are globs that pick the format's files out of a folder or an archive, in any letter case.
    `options` are the keys that it takes in `source.options`. The rest are fields of Reader.
    """
    return lambda read: Reader(name, read, patterns, options, **more)


def find_reader(name: str) -> Reader:
    format: Reader = discovery.find("format", name)
    return format

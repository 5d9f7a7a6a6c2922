"""What makes a function the reader of a format."""

from collections.abc import Callable, Sequence
from typing import Any

from footfall.config.source import Source, SourceFile
from footfall.plugins import discovery

Read = Callable[[list[SourceFile], Source], Any]


class Reader:
    plugin_kind = "format"

    def __init__(self, name: str, read: Read, patterns: Sequence[str], options: Sequence[str]) -> None:
        self.name, self.read, self.options = name, read, options
        self.patterns = [glob.lower() for glob in ([patterns] if isinstance(patterns, str) else patterns)]
        self.__module__ = read.__module__


def reader(name: str, *, patterns: Sequence[str], options: Sequence[str] = ()) -> Callable[[Read], Reader]:
    """Decorate `read(files, source)`, which returns the data of all those files.

    `patterns` are globs that pick the format's files out of a folder or an archive, in any letter case.
    `options` are the keys that it takes in `source.options`.
    """
    return lambda read: Reader(name, read, patterns, options)


def find_reader(name: str) -> Reader:
    format: Reader = discovery.find("format", name)
    return format

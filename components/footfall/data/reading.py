"""From a source's files to data: open the archives, pick the format's files, call its reader."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Any, NamedTuple

from footfall.config.source import InferenceSource, Source, SourceFile
from footfall.config.workspace import Workspace
from footfall.data import archives, lines, source_files
from footfall.data.kinds import Data, Question
from footfall.data.reader import PAPERWORK, Reader, find_reader, matches
from footfall.data.source_files import Listed
from footfall.system.errors import DataError, UsageError

NESTING = 3  # archives within archives


class Member(NamedTuple):
    """A file, which may have come out of an archive."""

    file: SourceFile
    origin: Listed
    label: str  # its origin's, and within an archive its own name after that

    @property
    def packed(self) -> bool:
        return self.file.path != self.origin.file.path

    def is_for(self, reader: Reader) -> bool:
        """A file that was named by itself needs no pattern."""
        named = self.origin.label == self.origin.source_path and not self.packed
        return named or matches(self.file, [*reader.patterns, *reader.companions])


def read(workspace: Workspace, source: Source, scratch: Path) -> tuple[Data, list[str]]:
    """All the files at once, and notes on what was changed or left out. Archives are unpacked under `scratch`."""
    return _read(workspace, source, scratch)


def read_question(workspace: Workspace, source: InferenceSource, scratch: Path) -> Question:
    """A reader may give the question itself, where its kind's canonical form would lose something of it."""
    data, notes = _read(workspace, source, scratch)
    table = data.table if isinstance(data, Question) else data.question()
    return Question(data.kind, table, data.units, tuple(notes))


def _read(workspace: Workspace, source: Source, scratch: Path) -> tuple[Any, list[str]]:
    reader = find_reader(source.format)
    members = distinct(
        [each for file in source_files.listed(workspace, source.paths) for each in opened(file, scratch)]
    )
    if not (wanted := [member for member in members if member.is_for(reader)]):
        raise nothing_in(source.paths[0], reader)
    pieces = list(pieces_of(reader, wanted, source))
    notes = [*(note for piece in pieces for note in piece.notes), *cut_notes(reader, wanted)]
    notes += left_out_notes([member for member in members if not member.is_for(reader)])
    return pieces[0] if len(pieces) == 1 else pieces[0].join(pieces), list(dict.fromkeys(notes))


def pieces_of(reader: Reader, members: Sequence[Member], source: Source) -> Iterator[Any]:
    """What the reader makes of these files. A reader that gives it in pieces holds only one in memory."""
    check_options(reader, source)
    try:
        result = reader.read([member.file for member in members], source)
        for piece in result if isinstance(result, Iterator) else [result]:
            if not isinstance(piece, Data | Question):
                raise UsageError(
                    f"The reader of {source.format} must return what assemble_tracks or assemble_signals gives."
                )
            regroup = source.split_by in ("recording", "hash")
            yield piece.split_by_recording() if regroup and isinstance(piece, Data) else piece
    except DataError as error:
        archive = next(
            (m.origin.file.name for m in members if m.packed and str(error).startswith(m.file.name)), None
        )
        raise type(error)(f"In {archive}: {error}") if archive else error from None


def check_options(reader: Reader, source: Source) -> None:
    if unknown := sorted(set(source.options) - set(reader.options)):
        raise UsageError(
            f"The format {source.format} has no option {unknown[0]}. It has: {', '.join(reader.options) or 'none'}."
        )


def nothing_in(path: str, reader: Reader) -> DataError:
    return DataError(
        f"{path} holds no file of the format {reader.name} ({', '.join(reader.patterns)}). "
        "Name the files themselves, or choose another --format."
    )


def cut_notes(reader: Reader, members: Sequence[Member]) -> list[str]:
    files = [
        member.file for member in members if reader.by_line and not matches(member.file, reader.companions)
    ]
    return [
        f"{file.name} ends in the middle of a line, which was left out. It is read again if the file grows."
        for file in files
        if lines.whole_size(file.path) < file.path.stat().st_size
    ]


def left_out_notes(members: Sequence[Member]) -> list[str]:
    names = [
        member.file.name for member in members if not member.file.path.name.lower().startswith(PAPERWORK)
    ]
    return [f"Files not of this format were left out: {len(names)}, such as {names[0]}."] if names else []


def distinct(members: Sequence[Member]) -> list[Member]:
    """Where two files have one name, the earlier keeps it, and so its groups keep theirs."""
    by_name = dict[str, Member]()
    for member in members:
        name, path = member.file.name, Path(member.origin.source_path)
        while name in by_name:
            name = f"{path.parent.name if member.origin.label == member.origin.source_path else path.name}/{name}"
        by_name[name] = member._replace(file=SourceFile(name, member.file.path))
    return list(by_name.values())


def opened(listed: Listed, scratch: Path) -> list[Member]:
    """The file itself, or what is in it if it is an archive."""
    if not archives.is_archive(listed.file.name):
        return [Member(listed.file, listed, listed.label)]
    inner = _opened(listed.file, scratch, top=listed.label == listed.source_path)
    return [
        Member(file, listed, f"{listed.label}/{file.name.removeprefix(f'{listed.file.name}/')}")
        for file in inner
    ]


def _opened(
    file: SourceFile, scratch: Path, *, top: bool, allowance: archives.Allowance | None = None, depth: int = 0
) -> Iterator[SourceFile]:
    if not archives.is_archive(file.name):
        yield file
        return
    if depth == NESTING:
        raise DataError(f"{file.name} lies more than {NESTING} archives deep. Unpack it yourself.")
    allowance = allowance or archives.Allowance.of(file.path)
    # Named after the archive, since a reader may take a label from a file's folder.
    folder = Path(mkdtemp(dir=scratch), file.path.name.partition(".")[0] or "archive")
    archives.unpack(file.path, folder, allowance)
    for inner in source_files.walk(folder):
        single = inner.name == file.path.stem
        prefix = PurePosixPath(file.name).parent if top or single else PurePosixPath(file.name)
        inner = SourceFile(str(prefix / inner.name), inner.path)
        yield from _opened(inner, scratch, top=False, allowance=allowance, depth=depth + 1)

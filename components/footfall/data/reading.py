"""From the paths of a source to its data: open the archives, pick the format's files, call its reader."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Any

from footfall.config.source import InferenceSource, Source, SourceFile
from footfall.config.workspace import Workspace
from footfall.data import archives, source_files
from footfall.data.kinds import Data, Question
from footfall.data.reader import find_reader
from footfall.system.errors import DataError, UsageError

NESTING = 3  # archives within archives
PAPERWORK = ("readme", "license", "licence")


def read(workspace: Workspace, source: Source, scratch: Path) -> tuple[Data, list[str]]:
    """The data, and notes on what was changed or left out. Archives are unpacked under `scratch`."""
    return _read(workspace, source, scratch)


def read_question(workspace: Workspace, source: InferenceSource, scratch: Path) -> Question:
    """A reader may give the question itself, where its kind's canonical form would lose something of it."""
    data, notes = _read(workspace, source, scratch)
    table = data.table if isinstance(data, Question) else data.question()
    return Question(data.kind, table, data.units, tuple(notes))


def _read(workspace: Workspace, source: Source, scratch: Path) -> tuple[Any, list[str]]:
    reader = find_reader(source.format)
    known = reader.options
    if unknown := sorted(set(source.options) - set(known)):
        raise UsageError(
            f"The format {source.format} has no option {unknown[0]}. It has: {', '.join(known) or 'none'}."
        )
    files: dict[str, SourceFile] = {}
    left_out, met, packed_in = [], set[Path](), {}
    for path in source.paths:
        before = len(files), len(met)
        named = workspace.path(path).is_file()
        unread = [file for file in source_files.files_of(workspace, path) if file.path not in met]
        met.update(file.path for file in unread)
        opened = [(outer, inner) for outer in unread for inner in _opened(outer, scratch, top=named)]
        for outer, file in opened:
            base = file.path.name.lower()
            wanted = any(fnmatch(base, glob) for glob in reader.patterns) and not base.startswith(PAPERWORK)
            if not wanted and not (named and file == outer):
                left_out += [] if base.startswith(PAPERWORK) else [file.name]
                continue
            name = file.name
            while name in files:  # The earlier file keeps its name, and so its groups do.
                name = f"{Path(path).parent.name if named else Path(path).name}/{name}"
            files[name] = SourceFile(name, file.path)
            if file != outer:
                packed_in[name] = outer.name
        if len(files) == before[0] and (unread or not before[1]):
            raise DataError(
                f"{path} holds no file of the format {source.format} ({', '.join(reader.patterns)}). "
                "Name the files themselves, or choose another --format."
            )
    try:
        data = reader.read(list(files.values()), source)
        if not isinstance(data, Data | Question):
            raise UsageError(
                f"The reader of {source.format} must return what assemble_tracks or assemble_signals gives."
            )
    except DataError as error:
        archive = next((outer for name, outer in packed_in.items() if str(error).startswith(name)), None)
        raise DataError(f"In {archive}: {error}") if archive else error from None
    notes = list(data.notes)
    if left_out:
        notes.append(f"Files not of this format were left out: {len(left_out)}, such as {left_out[0]}.")
    return data, notes


def _opened(
    file: SourceFile, scratch: Path, *, top: bool, allowance: archives.Allowance | None = None, depth: int = 0
) -> Iterator[SourceFile]:
    """The file itself, or what is in it if it is an archive."""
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

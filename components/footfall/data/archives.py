"""Unpacking archives as they were downloaded: inside their folder, and within limits."""

import bz2
import gzip
import lzma
import shutil
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from footfall.system.errors import DataError

TARS = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
STREAMS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
GROWTH = 200  # An archive may unpack to this many times its size,
ALWAYS_ALLOWED = 256 * 2**20  # or to this many bytes,
MEMBERS = 1_000_000  # in this many files.
DAMAGED = (EOFError, RuntimeError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@dataclass
class Allowance:
    """What one download may still unpack to, counting the archives inside it."""

    origin: str
    size: int
    members: int = MEMBERS

    @classmethod
    def of(cls, archive: Path) -> "Allowance":
        return cls(archive.name, max(ALWAYS_ALLOWED, GROWTH * archive.stat().st_size))

    def spend(self, size: int, members: int = 0) -> None:
        self.size, self.members = self.size - size, self.members - members
        if min(self.size, self.members) < 0:
            raise DataError(
                f"{self.origin} unpacks to over {GROWTH} times its size, or to over {MEMBERS:,} files. "
                "If you trust it, unpack it yourself and add the folder."
            )


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", ".7z", *TARS, *STREAMS))


def unpack(archive: Path, folder: Path, allowance: Allowance) -> None:
    members = allowance.members
    try:
        if archive.suffix.lower() == ".7z":
            _unpack_7z(archive, folder, allowance)
        else:
            for name, size, opener in _members(archive):
                target = folder / _admitted(archive, name, size or 0, bool(opener), allowance)
                target.parent.mkdir(parents=True, exist_ok=True)
                assert opener
                with opener() as packed, target.open("wb") as unpacked:
                    if size is not None:  # zipfile and tarfile stop at the size that was declared.
                        shutil.copyfileobj(packed, unpacked)
                    while chunk := packed.read(2**20):
                        allowance.spend(len(chunk))
                        unpacked.write(chunk)
    except (*DAMAGED, OSError) as error:
        if getattr(error, "errno", None):  # The disk's fault. Decompressors raise OSError without a number.
            raise
        reason = str(error).splitlines()[0].rstrip(":")
        raise DataError(f"{archive.name} cannot be unpacked ({reason}). Download it again.") from None
    if allowance.members == members:
        raise DataError(f"{archive.name} is an empty archive. Leave it out.")


def _admitted(archive: Path, name: str, size: int, plain: bool, allowance: Allowance) -> PurePosixPath:
    inside = PurePosixPath(name.replace("\\", "/"))
    if inside.is_absolute() or ".." in inside.parts or not plain:
        raise DataError(f"{archive.name} holds {name!r}, a link or a path out of its folder. Repack it.")
    allowance.spend(size, members=1)
    return inside


def _unpack_7z(archive: Path, folder: Path, allowance: Allowance) -> None:
    """py7zr cannot stream one member at a time, so all are admitted first."""
    import py7zr

    try:
        with py7zr.SevenZipFile(archive) as packed:
            for entry in packed.list():
                if not entry.is_directory:
                    _admitted(archive, entry.filename, entry.uncompressed, not entry.is_symlink, allowance)
            packed.extractall(folder)
    except (py7zr.exceptions.ArchiveError, py7zr.exceptions.PasswordRequired, struct.error) as error:
        raise RuntimeError(type(error).__name__) from error


def _members(archive: Path) -> Iterator[tuple[str, int | None, Callable[[], IO[bytes]] | None]]:
    """Each file's name, declared size and opener. What is no plain file has no opener."""
    name = archive.name.lower()
    if name.endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir():
                    yield entry.filename, entry.file_size, partial(zipped.open, entry)
    elif name.endswith(TARS):
        with tarfile.open(archive) as tar:
            for member in tar:
                if not member.isdir():
                    opener: Any = partial(tar.extractfile, member) if member.isfile() else None
                    yield member.name, member.size, opener
    else:
        yield archive.stem, None, partial(STREAMS[archive.suffix.lower()], archive)

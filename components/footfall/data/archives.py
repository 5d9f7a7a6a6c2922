"""Unpacking archives as they were downloaded: inside their folder, and within limits."""

import bz2
import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from footfall.errors import DataError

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
    return name.lower().endswith((".zip", *TARS, *STREAMS))


def unpack(archive: Path, folder: Path, allowance: Allowance) -> None:
    try:
        for name, size, opener in _members(archive):
            inside = PurePosixPath(name.replace("\\", "/"))
            if inside.is_absolute() or ".." in inside.parts or not opener:
                raise DataError(
                    f"{archive.name} holds {name!r}, a link or a path out of its folder. Repack it."
                )
            allowance.spend(size or 0, members=1)
            (folder / inside).parent.mkdir(parents=True, exist_ok=True)
            with opener() as packed, (folder / inside).open("wb") as unpacked:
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

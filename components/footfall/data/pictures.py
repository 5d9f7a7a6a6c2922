"""Encoded pictures, end to end in one file, read one at a time so that memory stays flat."""

import base64
import hashlib
import io
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from footfall.system.errors import DataError

MAX_PIXELS = 64_000_000  # of a picture that a model is asked about
MAX_UNREADABLE = 0.05  # the share of a dataset's files that may be set aside


def encode(picture: NDArray[np.uint8]) -> bytes:
    """Colour as JPEG. Grey pictures and masks lose nothing, since they are scored pixel by pixel."""
    kind = {"format": "JPEG", "quality": 92} if picture.ndim == 3 else {"format": "PNG", "compress_level": 1}
    Image.fromarray(picture).save(content := io.BytesIO(), **kind)  # type: ignore[arg-type]
    return content.getvalue()


def opened(picture: object) -> Image.Image:
    """A picture that a user gave: a file's bytes, or those in base64."""
    try:
        image = Image.open(io.BytesIO(base64.b64decode(picture) if isinstance(picture, str) else picture))  # type: ignore[arg-type]
        if image.width * image.height > MAX_PIXELS:
            raise DataError(
                f"A picture has {image.width} by {image.height} pixels, and at most {MAX_PIXELS:,} can be taken."
            )
        image.load()
    except (OSError, ValueError, TypeError, Image.DecompressionBombError):
        raise DataError("Each `picture` must be the bytes of an image file, or those in base64.") from None
    return image


def digest(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest(), signed=True)


class ImageStore:
    def __init__(self, file: IO[bytes] | None = None, ends: Iterable[int] = (0,)) -> None:
        self.file, self.ends = file or TemporaryFile(buffering=0), list(ends)  # noqa: SIM115

    def __len__(self) -> int:
        return len(self.ends) - 1

    def __del__(self) -> None:
        self.file.close()

    def add(self, content: bytes) -> int:
        written = 0
        while written < len(content):
            written += os.pwrite(self.file.fileno(), content[written:], self.ends[-1] + written)
        self.ends.append(self.ends[-1] + written)
        return len(self) - 1

    def forget_from(self, index: int) -> None:
        del self.ends[index + 1 :]
        os.ftruncate(self.file.fileno(), self.ends[-1])

    def content(self, index: int) -> bytes:
        return os.pread(self.file.fileno(), self.ends[index + 1] - self.ends[index], self.ends[index])

    def picture(self, index: int) -> NDArray[np.uint8]:
        return np.asarray(Image.open(io.BytesIO(self.content(index))))

    def write(self, folder: Path) -> None:
        np.save(folder / "ends.npy", np.array(self.ends, np.int64))
        self.file.seek(0)
        with (folder / "pictures.bin").open("wb") as copy:
            shutil.copyfileobj(self.file, copy)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls((folder / "pictures.bin").open("rb"), np.load(folder / "ends.npy").tolist())


def unreadable_notes(faults: list[str], files: int) -> list[str]:
    """Notes on the files that could not be read, unless there are too many to go on."""
    if len(faults) > MAX_UNREADABLE * files:
        raise DataError(
            f"{faults[0]} {len(faults)} of {files} files cannot be read, "
            f"and at most {MAX_UNREADABLE:.0%} may be set aside."
        )
    return [f"Set aside: {fault}" for fault in faults]

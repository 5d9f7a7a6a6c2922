"""Encoded pictures, end to end in one file, read one at a time so that memory stays flat."""

import base64
import hashlib
import io
import os
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile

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


class Pictures(ABC):
    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def content(self, index: int) -> bytes: ...

    def picture(self, index: int) -> NDArray[np.uint8]:
        return np.asarray(Image.open(io.BytesIO(self.content(index))))


class ImageStore(Pictures):
    """In a temporary file, which can grow."""

    def __init__(self, contents: Iterable[bytes] = ()) -> None:
        self.file, self.ends = TemporaryFile(buffering=0), [0]  # noqa: SIM115
        for content in contents:
            self.add(content)

    def __reduce__(self) -> tuple[type, tuple[list[bytes]]]:
        return type(self), (list(map(self.content, range(len(self)))),)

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


class SavedStore(Pictures):
    """What `save_pictures` wrote. Its file is not kept open, since a dataset may have thousands."""

    def __init__(self, files: Mapping[str, Path]) -> None:
        self.file, self.ends = files["pictures.bin"], np.load(files["ends.npy"])

    def __len__(self) -> int:
        return len(self.ends) - 1

    def content(self, index: int) -> bytes:
        with self.file.open("rb", buffering=0) as file:
            return os.pread(file.fileno(), self.ends[index + 1] - self.ends[index], self.ends[index])


class JoinedStore(Pictures):
    def __init__(self, stores: Sequence[Pictures]) -> None:
        self.stores, self.starts = stores, list(accumulate(map(len, stores), initial=0))

    def __len__(self) -> int:
        return self.starts[-1]

    def content(self, index: int) -> bytes:
        number = bisect_right(self.starts, index) - 1
        return self.stores[number].content(index - self.starts[number])


def save_pictures(contents: Iterable[bytes], folder: Path) -> None:
    with (folder / "pictures.bin").open("wb") as file:
        np.save(folder / "ends.npy", np.cumsum([0, *map(file.write, contents)], dtype=np.int64))


def unreadable_notes(faults: list[str], files: int) -> list[str]:
    """Notes on the files that could not be read, unless there are too many to go on."""
    if faults and files == 1:
        raise DataError(faults[0])
    if len(faults) > MAX_UNREADABLE * files:
        raise DataError(
            f"{faults[0]} {len(faults)} of {files} files cannot be read, "
            f"and at most {MAX_UNREADABLE:.0%} may be set aside."
        )
    return [f"Set aside: {fault}" for fault in faults]

"""Frames of a video file, one at a time."""

from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import NDArray

from footfall.config.source import SourceFile
from footfall.system.errors import DataError

PATTERNS = ("*.avi", "*.mp4", "*.mov", "*.mkv", "*.mpg", "*.webm")
# A playlist under a video's name would otherwise make FFmpeg open whatever addresses it lists.
LOCAL = {"protocol_whitelist": "file", "format_whitelist": "avi,mov,matroska,mpeg,mpegts"}


def _unreadable(file: SourceFile, error: Exception) -> DataError:
    return DataError(
        f"{file.name} cannot be decoded as video ({getattr(error, 'strerror', 'it has no pictures')})."
    )


def describe(file: SourceFile) -> tuple[float, int, int]:
    """Frames a second by its header, width and height."""
    try:
        with av.open(str(file.path), options=LOCAL) as container:
            stream = container.streams.video[0]
            return float(stream.average_rate or stream.guessed_rate or 25), stream.width, stream.height
    except (av.FFmpegError, IndexError) as error:
        raise _unreadable(file, error) from None


def frames(
    file: SourceFile, width: int, height: int, every: int = 1
) -> Iterator[tuple[int, NDArray[np.uint8]]]:
    """The number, from 0, and the picture [height, width, RGB] of every so many frames."""
    try:
        with av.open(str(file.path), options=LOCAL) as container:
            for number, frame in enumerate(container.decode(video=0)):
                if number % every == 0:
                    picture = frame.to_ndarray(
                        width=width, height=height, format="rgb24", interpolation="AREA"
                    )
                    yield number, np.asarray(picture, np.uint8)
    except (av.FFmpegError, IndexError) as error:
        raise _unreadable(file, error) from None

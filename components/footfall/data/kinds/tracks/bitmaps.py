"""Masks as text, to be kept in JSON."""

import base64
import math
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def packed(mask: NDArray[np.bool_]) -> str:
    return base64.b64encode(zlib.compress(np.packbits(mask).tobytes())).decode()


def unpacked(bits: str, shape: Sequence[int]) -> NDArray[np.bool_]:
    values = np.frombuffer(zlib.decompress(base64.b64decode(bits)), np.uint8)
    return np.unpackbits(values, count=math.prod(shape)).reshape(shape).astype(bool)

"""Arrays of one shape that are costly to make, kept raw on disk so that each is made once."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from footfall.data.pictures import ImageStore


class ArrayCache:
    """Once it holds `most` bytes, further arrays are made afresh each time."""

    def __init__(self, most: int) -> None:
        self.most, self.store, self.places = most, ImageStore(), dict[int, int]()
        self.like = np.empty(0)

    def stack(self, keys: Sequence[int], make: Callable[[list[int]], Iterable[np.ndarray]]) -> np.ndarray:
        """The array of each key. `make` gets the positions in `keys` of those that are missing."""
        missing = {key: position for position, key in enumerate(keys) if key not in self.places}
        fresh = dict(zip(missing, make(list(missing.values())) if missing else (), strict=True))
        for key, array in fresh.items():
            if self.store.ends[-1] < self.most:
                self.places[key], self.like = self.store.add(array.tobytes()), array
        return np.stack([fresh[key] if key in fresh else self._kept(key) for key in keys])

    def _kept(self, key: int) -> np.ndarray:
        return np.frombuffer(self.store.content(self.places[key]), self.like.dtype).reshape(self.like.shape)

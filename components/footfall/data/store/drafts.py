"""Parts that lie in a scratch folder, and are not in the store yet."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd

from footfall.data.kinds import Data
from footfall.data.store import dvc_internals
from footfall.data.store.manifests import SEGMENTS, Part
from footfall.system.files import flush

MAX_PIECES = 200  # in one part. Each may hold a file open.
NOT_STORED = ["file", "part", "place", "arrived"]


@dataclass(frozen=True)
class Draft:
    folder: Path
    part: Part
    segments: pd.DataFrame  # with the `file` that each came from
    kind: type[Data]
    facts: dict[str, Any]

    def load(self, wanted: pd.DataFrame | None = None) -> Data:
        data = self.kind.read({name: self.folder / name for name in self.part.files}, self.facts)
        return data if wanted is None or len(wanted) == len(self.segments) else data.select(wanted)


def write(data: Data, segments: pd.DataFrame, scratch: Path) -> Draft:
    data.write(folder := Path(mkdtemp(dir=scratch)))
    segments = segments.reset_index(drop=True)
    segments.drop(columns=NOT_STORED, errors="ignore").to_parquet(
        folder / SEGMENTS, index=False, write_statistics=False, use_dictionary=False
    )
    for file in folder.iterdir():  # The disk can catch up while the next part is read.
        flush(file)
    part = Part(files={file.name: dvc_internals.md5(file) for file in sorted(folder.iterdir())})
    return Draft(folder, part, segments, type(data), data.metadata())


def cut(data: Data, segments: pd.DataFrame) -> Iterator[tuple[Data, pd.DataFrame]]:
    """Into pieces that are each small enough for a part."""
    if (rows := segments["rows"].sum()) <= 2 * data.part_rows:
        yield data, segments
        return
    number = (segments["rows"].cumsum() - 1) * -(-rows // data.part_rows) // rows
    yield from ((data.select(own), own) for _, own in segments.groupby(number))


class Packer:
    """It gathers small pieces, so that ten thousand clips are not ten thousand parts."""

    def __init__(self) -> None:
        self.pieces: list[tuple[Data, pd.DataFrame]] = []
        self.names, self.rows = set[str](), 0

    def add(self, data: Data, segments: pd.DataFrame) -> Iterator[tuple[Data, pd.DataFrame]]:
        """Whatever is now ready to be written. Two recordings of one name never share a part."""
        for piece, own in cut(data, segments):
            names, rows = set(own["recording"].unique()), own["rows"].sum()
            if self.names & names or self.rows + rows > piece.part_rows:
                yield from self.flush()
            self.pieces.append((piece, own))
            self.names, self.rows = self.names | names, self.rows + rows
            if self.rows > piece.part_rows / 2 or len(self.pieces) == MAX_PIECES:
                yield from self.flush()

    def flush(self) -> Iterator[tuple[Data, pd.DataFrame]]:
        pieces, self.pieces, self.names, self.rows = self.pieces, [], set(), 0
        if len(pieces) > 1:
            data, segments = zip(*pieces, strict=True)
            pieces = [(data[0].join(data), pd.concat(segments, ignore_index=True))]
        yield from pieces

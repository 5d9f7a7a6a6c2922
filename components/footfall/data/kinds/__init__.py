"""The kinds of data. Each is a package whose `data` module names its class as `KIND`, beside a `contract`."""

from __future__ import annotations

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from footfall.system.errors import DataError

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from footfall.data.source_units import SourceUnits

FORMAT = 1


@dataclass(frozen=True)
class Question:
    """Files that a model is asked about."""

    kind: str
    table: pd.DataFrame  # as a stored model takes it
    units: Mapping[str, SourceUnits]  # by recording
    notes: tuple[str, ...] = ()


class Data(ABC):
    """One version of a dataset, in its kind's canonical form."""

    kind: ClassVar[str]
    notes: tuple[str, ...] = ()  # What reading changed or left out. Shown to the user; not part of the hash.
    # Options that the reader chose by looking at the data. They are written to params.yaml, so that more data
    # cannot change them.
    settled: Mapping[str, Any] = {}
    units: Mapping[str, SourceUnits] = {}  # by recording; not stored
    folder: Path | None = None  # where it was loaded from

    def implied_options(self) -> dict[str, Any]:
        """Options under which further files are read as these were, though the user never gave them."""
        return {}

    @abstractmethod
    def question(self) -> pd.DataFrame:
        """All that was just read, as a stored model takes it."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """One table for people to look at, with each row's split."""

    @property
    @abstractmethod
    def groups(self) -> pd.DataFrame:
        """The independent groups, indexed by name: `split`, `rows`, and a `digest` of each one's content."""

    @abstractmethod
    def metadata(self) -> dict[str, Any]:
        """What holds for all rows, such as the rate, as JSON values."""

    @abstractmethod
    def features(self, groups: Collection[str]) -> dict[str, NDArray[np.float64]]:
        """A few named quantities over these groups, whose distributions show drift."""

    @abstractmethod
    def write(self, folder: Path) -> None: ...

    @classmethod
    @abstractmethod
    def read(cls, folder: Path, facts: dict[str, Any]) -> Self: ...

    def advice(self) -> str:
        """How much more data would fill all three splits."""
        return (
            f"It has {len(self.groups)} independent groups. One in five goes to validation and one in five "
            f"to test, so add about {max(15 - len(self.groups), 5)} more."
        )

    def names(self, *splits: str) -> list[str]:
        """The groups in these splits."""
        return list(self.groups.index[self.groups["split"].isin(splits)])

    def hash(self) -> str:
        """Covers the content and its splits, but no file's or dataset's name."""
        content = sorted(zip(self.groups["digest"], self.groups["split"], strict=True))
        whole = json.dumps([self.kind, self.metadata(), content], sort_keys=True)
        return hashlib.sha256(whole.encode()).hexdigest()[:32]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.write(folder)
        manifest = {
            "format": FORMAT,
            "kind": self.kind,
            "hash": self.hash(),
            "rows": int(self.groups["rows"].sum()),
            "groups": len(self.groups),
            "facts": self.metadata(),
        }
        (folder / "dataset.json").write_text(json.dumps(manifest, indent=1, sort_keys=True))


def manifest(folder: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads((folder / "dataset.json").read_bytes())
    if document["format"] > FORMAT:
        raise DataError(f"{folder} was written by a later Footfall. Upgrade to read it.")
    return document


def load(folder: Path) -> Data:
    document = manifest(folder)
    kind: type[Data] = import_module(f"{__name__}.{document['kind']}.data").KIND
    data = kind.read(folder, document["facts"])
    object.__setattr__(data, "folder", folder)
    return data

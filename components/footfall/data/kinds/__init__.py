"""The kinds of data. Each is a package whose `data` module names its class as `KIND`, beside a `contract`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

    from footfall.data.source_units import SourceUnits


@dataclass(frozen=True)
class Question:
    """Files that a model is asked about."""

    kind: str
    table: pd.DataFrame  # as a stored model takes it
    units: Mapping[str, SourceUnits]  # by recording
    notes: tuple[str, ...] = ()


class Data(ABC):
    """A dataset or some of it, in memory and in its kind's canonical form. Each kind is a frozen dataclass."""

    kind: ClassVar[str]
    part_rows: ClassVar[int]  # about the most that one part of the store holds
    sample_rows: ClassVar[int]  # the most that a job holds in memory
    notes: tuple[str, ...] = ()  # What reading changed or left out. Shown to the user; not part of the hash.
    unit: str = ""  # that its files were understood to have; not stored
    units: Mapping[str, SourceUnits] = {}  # by recording; not stored

    @classmethod
    def settled(cls, facts: Mapping[str, Any]) -> dict[str, Any]:
        """The options that make a reader give data with these facts."""
        return {}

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

    @cached_property
    def segments(self) -> pd.DataFrame:
        """See data/segments.py."""
        return self._segments()

    @abstractmethod
    def _segments(self) -> pd.DataFrame: ...

    def select(self, wanted: pd.DataFrame) -> Self:
        """Only these of its segments. They are kept as given, since working them out means hashing every row."""
        selected = self._select(wanted)
        vars(selected)["segments"] = wanted.reset_index(drop=True)
        return selected

    @abstractmethod
    def _select(self, wanted: pd.DataFrame) -> Self: ...

    @classmethod
    @abstractmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        """The pieces have the same facts, and no segment in common."""

    @abstractmethod
    def renamed(self, names: Mapping[str, str]) -> Self:
        """With other names for these recordings."""

    def beyond(self, stored: pd.DataFrame) -> Self:
        """Without the beginnings that these segments of its own file have, for a kind whose segments are long."""
        return self

    def split_by_recording(self) -> Self:
        """For the kinds whose readers do not see to it."""
        return self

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
    def read(cls, files: Mapping[str, Path], facts: dict[str, Any]) -> Self: ...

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
        from footfall.data import segments

        return segments.hash_of(self.kind, self.metadata(), self.segments, self.segments["group"].nunique())


def find_kind(name: str) -> type[Data]:
    kind: type[Data] = import_module(f"{__name__}.{name}.data").KIND
    return kind

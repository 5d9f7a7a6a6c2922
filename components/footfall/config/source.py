"""Where a dataset comes from, and how its files are to be read."""

from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import Field, PositiveFloat

from footfall.system.records import Record

Unit = Literal["m", "cm", "mm", "ft", "px", "g", "m/s2"]


class Source(Record):
    """A dataset's entry in params.yaml. What is left out takes the format's default."""

    for_inference: ClassVar[bool] = False

    format: str
    paths: list[str] = Field(min_length=1)
    fps: PositiveFloat | None = None  # frame numbers a second
    unit: Unit | None = None
    homography: tuple[float, float, float, float, float, float, float, float, float] | None = None
    step: PositiveFloat | None = None  # seconds between the stored rows
    split_by: Literal["time", "recording"] | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    options: dict[str, Any] = Field(default_factory=dict)  # those that one format alone has


class InferenceSource(Source):
    """Files that a model is asked about. They need no labels, and tracks keep their own times."""

    for_inference = True


class SourceFile(NamedTuple):
    """A file to read. `name` is its path within the folder or archive that it came in."""

    name: str
    path: Path

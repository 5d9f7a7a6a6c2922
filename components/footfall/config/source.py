"""Where a dataset comes from, and how its files are to be read."""

from collections.abc import Collection
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from footfall.system.records import Record

Unit = Literal["m", "cm", "mm", "ft", "px", "g", "m/s2"]


def _in_utc(moment: datetime) -> datetime:
    """Unless it names a zone, as with the timestamps in a file."""
    if moment.year < 1990:  # A number such as 20270131 is taken for seconds.
        raise ValueError("write a date as 2027-01-31, or a time as 2027-01-31T14:00")
    return moment.replace(tzinfo=moment.tzinfo or UTC)


Moment = Annotated[datetime, AfterValidator(_in_utc)]


def replaced_by(given: Collection[str]) -> dict[str, Any]:
    """A unit or a homography replaces both."""
    return {"unit": None, "homography": None} if {"unit", "homography"} & set(given) else {}


class FileOptions(Record):
    """Those that can differ between the files of a dataset. What is left out takes the format's default."""

    fps: PositiveFloat | None = None  # frame numbers a second
    unit: Unit | None = None
    homography: tuple[float, float, float, float, float, float, float, float, float] | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    options: dict[str, Any] = Field(default_factory=dict)  # those that one format alone has

    def updated(self, given: dict[str, Any]) -> Self:
        return self.model_copy(update=replaced_by(given) | given)


class Override(FileOptions):
    """Options for some files, for the data from some moment on, or for both."""

    paths: list[str] = Field(default_factory=list)  # files, folders or globs
    since: Moment | None = None
    format: str | None = None

    @model_validator(mode="after")
    def _has_scope(self) -> Self:
        if not self.paths and not self.since:
            raise ValueError("an override needs paths or since")
        if self.format and self.since:
            raise ValueError("the format can differ by path, but not from a date")
        return self


class Source(FileOptions):
    """A dataset's entry in params.yaml."""

    for_inference: ClassVar[bool] = False

    format: str
    paths: list[str] = Field(min_length=1)
    step: PositiveFloat | None = None  # seconds between the stored rows
    split_by: Literal["time", "recording", "hash"] | None = None
    overrides: list[Override] = Field(default_factory=list)

    def changes(self, file: str) -> list[float]:
        """The moments at which a file's options change, in seconds since 1970."""
        return sorted({each.since.timestamp() for each in self._overrides(file) if each.since})

    def at(self, file: str, moment: float) -> Self:
        """The options for a file's data of that moment."""
        source = self.model_copy(update={"overrides": []})
        for each in self._overrides(file):
            if not each.since or each.since.timestamp() <= moment:
                source = source.updated(each.model_dump(exclude={"paths", "since"}, exclude_defaults=True))
        return source

    def updated(self, given: dict[str, Any]) -> Self:
        """Another format starts from its own defaults."""
        reset = FileOptions().model_dump() if given.get("format", self.format) != self.format else {}
        return super().updated(reset | given)

    def _overrides(self, file: str) -> list[Override]:
        """In the order in which they apply: by date, and then as they are listed."""
        own = [each for each in self.overrides if not each.paths or any(covers(p, file) for p in each.paths)]
        return sorted(own, key=lambda each: each.since.timestamp() if each.since else -float("inf"))

    def params_format(self) -> int:
        """The first format of params.yaml that can hold it."""
        return 2 if self.overrides or self.split_by == "hash" else 1

    def document(self) -> dict[str, Any]:
        """As params.yaml has it."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return {"format": self.format, "paths": self.paths} | fields


def covers(path: str, file: str) -> bool:
    """Whether `path` is the file, a folder or archive that holds it, or a glob for it."""
    return path == "." or PurePosixPath(file).is_relative_to(path) or fnmatchcase(file, path)


class InferenceSource(Source):
    """Files that a model is asked about. They need no labels, and tracks keep their own times."""

    for_inference = True


class SourceFile(NamedTuple):
    """A file to read. `name` is its path within the folder or archive that it came in."""

    name: str
    path: Path

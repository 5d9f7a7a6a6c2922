"""What each source file gave, and what was forgotten. It holds nothing of this machine, so git can share it."""

import hashlib
import logging
import math
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import Field

from footfall.config.workspace import Workspace
from footfall.system.files import write_text
from footfall.system.records import Record

ENDS = 4096  # bytes
Span = tuple[float, float]  # seconds, on a recording's clock
Stretch = tuple[str, Span]  # of a recording
ALWAYS = (-math.inf, math.inf)


class Entry(Record):
    """A source file, or several that are read as one."""

    files: list[str]  # as params.yaml would name them; for a file in an archive, the archive
    head: str  # a hash of how it begins
    tail: str  # and of its size and how it ends
    arrived: datetime  # when it was first seen so
    present: bool = True
    reason: str | None = None  # why it is in quarantine. The rest is of its last good state.
    digest: str = ""  # of its segments
    until: float | None = None  # the date of its newest data
    unit: str = ""
    homography: list[float] | None = None  # from a calibration that lay beside it
    # By the names that recordings have in the store:
    holds: dict[str, Span] = Field(default_factory=dict)  # those that it has now, and may correct
    shares: list[str] = Field(default_factory=list)  # other files', which it repeats in part
    gave: dict[str, Span] = Field(default_factory=dict)  # all that it has ever had

    @classmethod
    def blank(cls) -> Self:
        return cls(files=[], head="", tail="", arrived=datetime.now(UTC))

    @property
    def is_doubted(self) -> bool:
        """Whether it is there, and the store has nothing of it as it is."""
        return self.present and bool(self.reason or not (self.holds or self.shares))


class Forgotten(Record):
    """A recording, or a stretch of one, that must not come back from a file that still has it."""

    recording: str
    subject: str
    files: dict[str, str]  # that held it, with their heads
    span: Span
    marks: list[int]  # the hashes of a few of its segments


class Ledger(Record):
    entries: dict[str, Entry] = Field(default_factory=dict)
    series: dict[str, str] = Field(
        default_factory=dict
    )  # for recordings that continue others, the first of them
    forgotten: list[Forgotten] = Field(default_factory=list)
    deleted: list[str] = Field(default_factory=list)  # the addresses of the versions that held it
    checks: str = ""  # a hash of the suite and the plug-in checks that the stored data has passed

    def units(self) -> set[str]:
        """That the stored data's files were read in."""
        return {entry.unit for entry in self.entries.values() if entry.gave}


def widest(*spans: Span) -> Span:
    return min(start for start, _ in spans), max(end for _, end in spans)


def load(workspace: Workspace, dataset: str) -> Ledger:
    file = workspace.versions(dataset) / "ledger.json"
    try:
        return Ledger.model_validate_json(file.read_bytes()) if file.exists() else Ledger()
    except ValueError:
        logging.getLogger(__name__).warning(
            "%s is damaged. It is rebuilt from the sources that are there.", file
        )
        return Ledger()


def save(workspace: Workspace, dataset: str, ledger: Ledger) -> None:
    write_text(
        workspace.versions(dataset) / "ledger.json", ledger.model_dump_json(indent=1, exclude_defaults=True)
    )


def unfinished(workspace: Workspace, dataset: str) -> Path:
    """It lists recordings while they are being forgotten. Whatever next changes the dataset finishes that."""
    return workspace.versions(dataset) / "forgetting.json"


def ends_of(files: list[Path]) -> tuple[str, str]:
    """An entry's head and tail."""
    head, tail = hashlib.sha256(), hashlib.sha256()
    for file in files:
        with file.open("rb") as content:
            head.update(content.read(ENDS) if file == files[0] else b"")
            tail.update(b"%d" % content.seek(max(0, file.stat().st_size - ENDS)) + content.read(ENDS))
    return head.hexdigest()[:16], tail.hexdigest()[:16]

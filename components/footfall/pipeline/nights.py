"""The record of a night."""

import logging
from collections import Counter
from datetime import datetime
from typing import Self

from pydantic import Field

from footfall.config.workspace import Workspace
from footfall.data.store import journal
from footfall.data.store.versions import Change, Quarantined, Version
from footfall.data.store.wording import some_of
from footfall.pipeline.outcomes import Outcome
from footfall.system.files import write_text
from footfall.system.records import Record


class DataNews(Record):
    """What has become of a dataset's files since the night before."""

    changes: list[Change] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    quarantined: list[Quarantined] = Field(default_factory=list)  # all that are there
    newly_quarantined: list[Quarantined] = Field(default_factory=list)

    @classmethod
    def of(cls, workspace: Workspace, version: Version, last: "Night | None") -> Self:
        """A file may have been taken in during the day, by a run or by `data add`."""
        before = last.data.get(version.dataset, cls()).quarantined if last else []
        changes, notes = journal.read(workspace, version.dataset)
        newly = [each for each in version.quarantined if each not in before]
        return cls(changes=changes, notes=notes, quarantined=version.quarantined, newly_quarantined=newly)


class Night(Record):
    started: datetime
    finished: datetime
    jobs: list[Outcome]
    problems: dict[str, str]  # with datasets, champions or params.yaml, by name
    data: dict[str, DataNews] = Field(default_factory=dict)  # by dataset
    report: str = ""  # its path within the workspace

    def failed(self) -> bool:
        return bool(self.problems) or any(job.decision == "failed" for job in self.jobs)

    def headline(self) -> str:
        counts = Counter(job.decision for job in self.jobs)
        parts = [
            f"{counts[word]} {word}"
            for word in ("failed", "promoted", "rejected", "unchanged")
            if counts[word]
        ]
        trouble = f" Needs attention: {', '.join(self.problems)}." if self.problems else ""
        if bad := [each.file for each in self.newly_quarantined()]:
            trouble += f" Quarantined: {some_of(bad)}."
        return f"{', '.join(parts) or 'No jobs ran'}.{trouble}"

    def newly_quarantined(self) -> list[Quarantined]:
        return [each for news in self.data.values() for each in news.newly_quarantined]


def save(workspace: Workspace, night: Night, page: str) -> Night:
    file = workspace.reports / f"{night.started:%Y-%m-%d-%H%M%S}.md"
    for path in (file, workspace.reports / "latest.md"):
        write_text(path, page)
    night = night.model_copy(update={"report": file.relative_to(workspace.root).as_posix()})
    write_text(workspace.state / "last-night.json", night.model_dump_json())
    for dataset, news in night.data.items():
        journal.clear(workspace, dataset, len(news.changes))
    return night


def last(workspace: Workspace) -> Night | None:
    file = workspace.state / "last-night.json"
    try:
        return Night.model_validate_json(file.read_bytes()) if file.exists() else None
    except ValueError:
        logging.getLogger(__name__).warning("%s is damaged. The next night writes it again.", file)
        return None

"""The record of a night."""

import logging
from collections import Counter
from datetime import datetime

from footfall.config.workspace import Workspace
from footfall.pipeline.outcomes import Outcome
from footfall.system.files import write_text
from footfall.system.records import Record


class Night(Record):
    started: datetime
    finished: datetime
    jobs: list[Outcome]
    problems: dict[str, str]  # with datasets, champions or params.yaml, by name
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
        return f"{', '.join(parts) or 'No jobs ran'}.{trouble}"


def save(workspace: Workspace, night: Night, page: str) -> Night:
    file = workspace.reports / f"{night.started:%Y-%m-%d-%H%M%S}.md"
    for path in (file, workspace.reports / "latest.md"):
        write_text(path, page)
    night = night.model_copy(update={"report": file.relative_to(workspace.root).as_posix()})
    write_text(workspace.state / "last-night.json", night.model_dump_json())
    return night


def last(workspace: Workspace) -> Night | None:
    file = workspace.state / "last-night.json"
    try:
        return Night.model_validate_json(file.read_bytes()) if file.exists() else None
    except ValueError:
        logging.getLogger(__name__).warning("%s is damaged. The next night writes it again.", file)
        return None

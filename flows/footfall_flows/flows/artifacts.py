"""What a flow run shows in the Prefect UI."""

import base64
import re
import time
from collections.abc import Mapping, Sequence

from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact

from footfall import markup
from footfall.data.findings import Finding

PROGRESS_SECONDS = 3.0


def show(key: str, markdown: str, pictures: Mapping[str, bytes] = {}) -> None:
    """Pictures go inside the markdown, because an image artifact prints its whole data address."""
    images = [
        f"![{name}](data:image/png;base64,{base64.b64encode(png).decode()})" for name, png in pictures.items()
    ]
    create_markdown_artifact("\n\n".join([markdown, *images]), key=re.sub(r"[^a-z0-9]+", "-", key.lower()))


def show_findings(dataset: str, findings: Sequence[Finding], notes: Sequence[str] = ()) -> None:
    rows = [("passed" if f.passed else "FAILED", f.check, f.cause, "; ".join(f.examples)) for f in findings]
    columns = 2 if all(finding.passed for finding in findings) else 4
    table = markup.table(
        ("Result", "Check", "Likely cause", "Examples")[:columns], [r[:columns] for r in rows]
    )
    parts = [f"## Validation of {markup.text(dataset)}", table, *map(markup.text, notes)]
    show(f"validation-{dataset}", "\n\n".join(parts))


class ProgressArtifact:
    def __init__(self) -> None:
        self.id, self.updated = create_progress_artifact(0, description="Training"), time.monotonic()

    def update(self, share: float) -> None:
        if share == 1 or time.monotonic() - self.updated >= PROGRESS_SECONDS:
            update_progress_artifact(self.id, round(100 * share, 1))  # type: ignore[arg-type]
            self.updated = time.monotonic()

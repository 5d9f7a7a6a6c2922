"""What a flow run shows in the Prefect UI."""

import base64
import re
import time
from collections.abc import Mapping, Sequence

from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact

from footfall.data.validation.findings import Finding
from footfall.pipeline.outcomes import Outcome
from footfall.system import calls, markup
from footfall_flows.flows.report import job_section

PROGRESS_SECONDS = 3.0


def show(key: str, summary: str, markdown: str, pictures: Mapping[str, bytes] = {}) -> None:
    """`summary` is markdown for the artifact's card. An image artifact would print its whole data address."""
    for name, picture in pictures.items():
        kind = "gif" if picture.startswith(b"GIF") else "png"
        markdown += f"\n\n![{name}](data:image/{kind};base64,{base64.b64encode(picture).decode()})"
    create_markdown_artifact(markdown, key=re.sub(r"[^a-z0-9]+", "-", key.lower()), description=summary)


def show_findings(dataset: str, findings: Sequence[Finding], notes: Sequence[str] = ()) -> None:
    rows = [
        ("passed" if f.passed else "FAILED", f.check, f.rule, f.cause, "; ".join(f.examples))
        for f in findings
    ]
    columns = 3 if all(finding.passed for finding in findings) else 5
    table = markup.table(
        ("Result", "Check", "Rule", "Likely cause", "Examples")[:columns], [r[:columns] for r in rows]
    )
    parts = [f"## Validation of {markup.text(dataset)}", table, *map(markup.text, notes)]
    passed = f"{sum(finding.passed for finding in findings)} of {len(findings)} checks passed."
    show(f"validation-{dataset}", passed, "\n\n".join(parts))


def show_verdict(outcome: Outcome) -> None:
    show(f"verdict-{outcome.name}", markup.text(outcome.reason), job_section(outcome))


class ProgressArtifact:
    def __init__(self) -> None:
        self.id, self.updated = create_progress_artifact(0, description="Training"), time.monotonic()

    def update(self, title: str, done: int, total: int) -> None:
        """Whoever started this process hears of it too."""
        calls.report(title, done, total)
        if done == total or time.monotonic() - self.updated >= PROGRESS_SECONDS:
            update_progress_artifact(self.id, round(100 * done / total, 1))  # type: ignore[arg-type]
            self.updated = time.monotonic()

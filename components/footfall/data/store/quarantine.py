"""Validating drafts, and finding the files that are at fault."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from footfall.data import segments
from footfall.data.store import intake
from footfall.data.store.drafts import Draft
from footfall.data.validation import expectations
from footfall.data.validation.findings import Finding, Verdict
from footfall.system.locks import locked


def judge(folder: Path) -> Verdict:
    """Where the checks have changed, the stored data is validated again too."""
    read = intake.load(folder)
    workspace, staged = read.workspace, read.staged
    with locked(workspace.lock("gx")):
        expectations.create_project(workspace.root)
    recheck, new = read.checks_changed, staged.segments()
    staying = read.staying() if recheck or staged.kind != "tracks" else None
    judge = _Judge(expectations.Validator(workspace.suite(read.dataset)), _spellings(staying, new))
    if len(new):
        judge.passed = judge.validator.validate_extremes(staged.kind, staged.extremes, judge.with_own(new))
        for number, own in () if judge.passed else new.groupby("part"):
            judge.bisect(staged.drafts[number], own)
    for data in read.stored.chunks(staying) if read.stored and recheck else ():
        findings = judge.validator.validate(data, judge.labels)
        if not all(finding.passed for finding in findings):
            return Verdict(failed_in_store=findings)
        judge.passed = findings
    is_unsettled = len(staged.entries) > 1 and staged.settled_by in {*judge.failed, *staged.faults}
    return Verdict(
        unsettling=staged.settled_by * is_unsettled,
        passed=judge.passed,
        failed=judge.failed,
        limits=judge.validator.limits,
    )


@dataclass
class _Judge:
    validator: expectations.Validator
    labels: Collection[str]
    passed: list[Finding] = field(default_factory=list)
    failed: dict[str, list[Finding]] = field(default_factory=dict)

    def with_own(self, own: pd.DataFrame) -> set[str]:
        return {*self.labels, *segments.label_counts(own).index}

    def bisect(self, draft: Draft, own: pd.DataFrame) -> None:
        """Small files are validated together. Where they fail, each half is tried by itself."""
        findings, files = self.validator.validate(draft.load(own), self.with_own(own)), own["file"].unique()
        if all(finding.passed for finding in findings):
            self.passed = findings
        elif len(files) == 1:
            self.failed.setdefault(files[0], findings)
        else:
            first = own["file"].isin(files[: len(files) // 2])
            self.bisect(draft, own[first])
            self.bisect(draft, own[~first])


def _spellings(*tables: pd.DataFrame | None) -> list[str]:
    """Each label of the dataset, as it is stored, or else as most of the new data spells it."""
    spellings = dict[str, str]()
    for table in tables:
        for label in () if table is None else segments.label_counts(table).index:
            spellings.setdefault(label.casefold(), label)
    return list(spellings.values())

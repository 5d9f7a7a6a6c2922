"""What validation found."""

from pydantic import Field

from footfall.system.errors import DataError
from footfall.system.records import Record


class Finding(Record):
    check: str
    passed: bool
    table: str = ""
    plugin: str = ""  # the module that holds the check, if the suite does not
    rule: str = ""  # its expectations, in words
    unexpected: int = 0
    cause: str = ""  # the likely one, with its remedy
    examples: tuple[str, ...] = ()


class Verdict(Record):
    """On the files of one ingest."""

    passed: list[Finding] = Field(default_factory=list)  # of the last data that passed
    failed: dict[str, list[Finding]] = Field(default_factory=dict)  # by file
    unsettling: str = ""  # a file that failed, after it had settled the step or the rate for the others
    failed_in_store: list[Finding] = Field(
        default_factory=list
    )  # of stored data, under checks that have changed
    limits: dict[str, tuple[float, float, float]] = Field(default_factory=dict)  # that the suite relaxes


def describe_failures(findings: list[Finding]) -> str:
    lines = []
    for finding in findings:
        if not finding.passed:
            rule = "" if finding.rule == finding.check else f" ({finding.rule})"
            lines.append(f"- Fails the check that {finding.check}{rule}. {finding.cause}".strip())
            lines += [f"    {example}" for example in finding.examples]
    return "\n".join(lines)


class ValidationFailed(DataError):
    def __init__(self, dataset: str, findings: list[Finding]) -> None:
        self.dataset, self.findings = dataset, findings
        failed = [finding for finding in findings if not finding.passed]
        lines = [f"{dataset} failed validation.", describe_failures(failed)]
        homes = {f"the plug-in {f.plugin}" if f.plugin else f"gx/expectations/{dataset}.json" for f in failed}
        lines.append(
            f"See reports/validation/{dataset}.html. If the data is right, edit {' and '.join(sorted(homes))}."
        )
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[type, tuple[str, list[Finding]]]:
        return type(self), (self.dataset, self.findings)

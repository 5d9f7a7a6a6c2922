"""What validation found."""

from footfall.system.errors import DataError
from footfall.system.records import Record


class Finding(Record):
    check: str
    passed: bool
    table: str = ""
    rule: str = ""  # its expectations, in words
    unexpected: int = 0
    cause: str = ""  # the likely one, with its remedy
    examples: tuple[str, ...] = ()


class ValidationFailed(DataError):
    def __init__(self, dataset: str, findings: list[Finding]) -> None:
        self.dataset, self.findings = dataset, findings
        lines = [f"{dataset} failed validation. Its last good version, if any, stays in use."]
        for finding in findings:
            if not finding.passed:
                lines.append(f"- Not true: {finding.check} ({finding.rule}). {finding.cause}".strip())
                lines += [f"    {example}" for example in finding.examples]
        lines.append(
            f"See reports/validation/{dataset}.html. If the data is right, edit gx/expectations/{dataset}.json."
        )
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[type, tuple[str, list[Finding]]]:
        return type(self), (self.dataset, self.findings)

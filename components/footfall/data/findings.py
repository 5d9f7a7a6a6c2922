"""What validation found."""

from footfall.errors import DataError
from footfall.records import Record


class Finding(Record):
    check: str
    passed: bool
    unexpected: int = 0
    cause: str = ""  # the likely one, with its remedy
    examples: tuple[str, ...] = ()


class BrokenContract(DataError):
    def __init__(self, dataset: str, findings: list[Finding]) -> None:
        self.dataset, self.findings = dataset, findings
        lines = [f"{dataset} failed validation. Its last good version, if any, stays in use."]
        for finding in findings:
            if not finding.passed:
                lines += [
                    f"- Not true: {finding.check}. {finding.cause}",
                    *(f"    {e}" for e in finding.examples),
                ]
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[type, tuple[str, list[Finding]]]:
        return type(self), (self.dataset, self.findings)

"""What validation found."""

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


class ValidationFailed(DataError):
    def __init__(self, dataset: str, findings: list[Finding]) -> None:
        self.dataset, self.findings = dataset, findings
        lines = [f"{dataset} failed validation. Its last good version, if any, stays in use."]
        failed = [finding for finding in findings if not finding.passed]
        for finding in failed:
            rule = "" if finding.rule == finding.check else f" ({finding.rule})"
            lines.append(f"- Not true: {finding.check}{rule}. {finding.cause}".strip())
            lines += [f"    {example}" for example in finding.examples]
        homes = {f"the plug-in {f.plugin}" if f.plugin else f"gx/expectations/{dataset}.json" for f in failed}
        lines.append(
            f"See reports/validation/{dataset}.html. If the data is right, edit {' and '.join(sorted(homes))}."
        )
        super().__init__("\n".join(lines))

    def __reduce__(self) -> tuple[type, tuple[str, list[Finding]]]:
        return type(self), (self.dataset, self.findings)

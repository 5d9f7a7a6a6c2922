"""The page of a dataset's last validation. It loads nothing, so it opens offline, unlike Data Docs."""

from collections.abc import Mapping, Sequence
from html import escape

from footfall.data.validation.findings import Finding

STYLE = """
body {font: 15px/1.45 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; color: #212529}
table {border-collapse: collapse; width: 100%} small, .rule {color: #5c636a}
th, td {text-align: left; vertical-align: top; padding: .45rem .6rem; border-bottom: 1px solid #dee2e6}
.passed td:first-child {color: #2b8a3e} .failed {background: #fff5f5}
.failed td:first-child {color: #c92a2a; font-weight: 600} .reason {white-space: pre-line}
"""


def render(
    dataset: str, findings: Sequence[Finding], notes: Sequence[str] = (), quarantined: Mapping[str, str] = {}
) -> str:
    passed = sum(finding.passed for finding in findings)
    verdict = "The data was accepted." if passed == len(findings) else "The data was refused."
    rows = "\n".join(map(_row, sorted(findings, key=lambda finding: finding.passed)))
    bad = "".join(
        f'<tr class="failed"><td>{escape(file)}<td class="reason">{escape(why)}</tr>'
        for file, why in quarantined.items()
    )
    quarantine = (
        f"<h2>In quarantine</h2><table><tr><th>File<th>Reason</tr>{bad}</table><h2>The other files</h2>"
        * bool(bad)
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Validation of {escape(dataset)}</title><style>{STYLE}</style>
<h1>Validation of {escape(dataset)}</h1>
{quarantine}
<p><b>{passed} of {len(findings)} checks passed. {verdict}</b>
To tighten, relax or add a check, edit <code>gx/expectations/{escape(dataset)}.json</code>.</p>
<table><tr><th>Result<th>Check<th>Table<th>Rule</tr>
{rows}
</table>
{"".join(f"<p>{escape(note)}</p>" for note in notes)}
</html>
"""


def _row(finding: Finding) -> str:
    result = "passed" if finding.passed else "failed"
    count = [f"Rows that fail: {finding.unexpected:,}."] if finding.unexpected else []
    details = "".join(
        f"<br><small>{escape(line)}</small>" for line in (finding.cause, *count, *finding.examples) if line
    )
    check = escape(finding.check[:1].upper() + finding.check[1:])
    return (
        f'<tr class="{result}"><td>{result}<td>{check}{details}'
        f'<td>{escape(finding.table)}<td class="rule">{escape(finding.rule)}</tr>'
    )

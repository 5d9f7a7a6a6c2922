"""Running a kind's contract through Great Expectations."""

from collections.abc import Iterable, Iterator
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from footfall.data.checks import Check, HasRows, Suite
from footfall.data.findings import Finding

EXAMPLES = 3
MANY = 10_000  # rows


def expectations(check: Check) -> Iterator[Any]:
    for rule in check.rules:
        if isinstance(rule, HasRows):
            yield gx.expectations.ExpectTableRowCountToBeBetween(min_value=rule.at_least)
        else:  # A range alone lets missing values through.
            yield gx.expectations.ExpectColumnValuesToNotBeNull(column=rule.column)
            yield gx.expectations.ExpectColumnValuesToBeBetween(
                column=rule.column, min_value=rule.low, max_value=rule.high, mostly=rule.mostly
            )


def run(suites: Iterable[Suite]) -> list[Finding]:
    """Stops after the first suite that fails, since later ones take the earlier for granted."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    batches = context.data_sources.add_pandas("footfall").add_dataframe_asset("table")
    whole = batches.add_batch_definition_whole_dataframe("whole")
    findings: list[Finding] = []
    for suite in suites:
        table = suite.table.reset_index(drop=True)
        for check in suite.checks:
            columns = sorted({e.column for e in check.rules if hasattr(e, "column")})
            for rows in _tries(table[columns or table.columns[:1]], check):
                batch = whole.get_batch({"dataframe": rows})
                if not (
                    failed := [found for e in expectations(check) if not (found := batch.validate(e)).success]
                ):
                    break
            findings.append(_failure(check, failed, table[list(suite.shown)]) if failed else _pass(check))
        if not all(finding.passed for finding in findings):
            break
    return findings


def _tries(table: pd.DataFrame, check: Check) -> Iterator[pd.DataFrame]:
    """Where every row must lie in a range, the extreme rows decide. All are looked at only to show a failure."""
    if len(table) > MANY and all(getattr(e, "mostly", 1) == 1 for e in check.rules):
        numbers = (table[column].to_numpy() for column in table.select_dtypes("number"))
        # NaN counts as both.
        extremes = [row for values in numbers for row in (values.argmin(), values.argmax())]
        yield table.iloc[[*range(EXAMPLES), *extremes]].reset_index(drop=True)
    yield table


def _pass(check: Check) -> Finding:
    return Finding(check=check.statement, passed=True)


def _failure(check: Check, failed: list[Any], shown: pd.DataFrame) -> Finding:
    rows = sorted({row for found in failed for row in found.result.get("partial_unexpected_index_list", ())})
    return Finding(
        check=check.statement,
        passed=False,
        unexpected=sum(found.result.get("unexpected_count", 0) for found in failed),
        cause=check.cause,
        examples=tuple(
            ", ".join(
                f"{key} {round(value, 3) if isinstance(value, float) else value}"
                for key, value in row.items()
            )
            for row in shown.iloc[rows[:EXAMPLES]].to_dict("records")
        ),
    )

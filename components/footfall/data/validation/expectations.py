"""Validating a dataset with Great Expectations: its stored suite, and then the checks of any plug-in."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig

from footfall.data.kinds import Data
from footfall.data.validation.checks import Checker, TableChecks, describe_range
from footfall.data.validation.findings import Finding
from footfall.data.validation.suites import StoredSuite, to_expectations
from footfall.plugins import discovery
from footfall.system.errors import UsageError

EXAMPLES = 3
MANY = 10_000  # rows
RANGES = (gx.expectations.ExpectColumnValuesToBeBetween, gx.expectations.ExpectColumnValuesToNotBeNull)
ROW_COUNT = gx.expectations.ExpectTableRowCountToBeBetween


def create_project(root: Path) -> None:
    """So that `gx.get_context()` finds the suites from anywhere in the workspace."""
    if not (root / "gx/great_expectations.yml").exists():
        gx.get_context(mode="file", project_root_dir=root)


class Validator:
    def __init__(self, suite_file: Path) -> None:
        if faults := discovery.external().faults:  # One of them may hold a check.
            raise UsageError(" ".join(faults))
        self.suite, self.batches = StoredSuite(suite_file), _batch_definition()
        self.limits: dict[
            str, tuple[float, float, float]
        ] = {}  # that the suite relaxes, in the tables seen so far

    def validate(self, data: Data, labels: Collection[str] = ()) -> list[Finding]:
        """It stops after the first built-in table that fails, since later ones take the earlier for granted."""
        findings, names = list[Finding](), list[str]()
        contract = discovery.find("check", data.kind)
        for table in chain(contract.tables(data), contract.on_labels(labels)):
            names.append(table.name)
            findings += _run(self.batches, table, self._expectations(table, names[0]))
            if not all(finding.passed for finding in findings):
                return findings
        for checker in _plugin_checks(data.kind):
            for table in checker.tables(data):
                names.append(table.name)
                own = _run(self.batches, table, list(to_expectations(table.name, table.checks)))
                findings += [finding.model_copy(update={"plugin": checker.__module__}) for finding in own]
                findings += _run(self.batches, table, self.suite.on(table.name, default=names[0]))
        self.suite.check_tables(names)
        return findings

    def validate_extremes(
        self, kind: str, extremes: Sequence[TableChecks], labels: Collection[str]
    ) -> list[Finding]:
        """The findings, if the extreme rows of any amount of data show that all of it passes. Otherwise none."""
        if not extremes or _plugin_checks(kind) or any(each.table.empty for each in extremes):
            return []
        extremes = [*extremes, *discovery.find("check", kind).on_labels(labels)]
        findings, tables = list[Finding](), {each.name: each for each in extremes}
        for name, table in tables.items():
            own = self._expectations(table, extremes[0].name)
            if not all(_is_range(each) or _is_least_count(each) for each in own):
                return []
            rows = pd.concat([each.table for each in extremes if each.name == name])
            findings += _run(self.batches, replace(table, table=rows), own)
        self.suite.check_tables(list(tables))
        return findings if all(finding.passed for finding in findings) else []

    def _expectations(self, table: TableChecks, default: str) -> list[Any]:
        self.suite.add_defaults(table)
        self.limits |= self.suite.relaxed(table, default)
        return self.suite.on(table.name, default)


def _plugin_checks(kind: str) -> list[Checker]:
    members = discovery.external().members
    return [checker for (what, _), checker in members.items() if what == "check" and checker.kind == kind]


def _is_range(expectation: Any) -> bool:
    return isinstance(expectation, RANGES) and expectation.mostly == 1 and not expectation.row_condition


def _is_least_count(expectation: Any) -> bool:
    return (
        isinstance(expectation, ROW_COUNT) and expectation.max_value is None and not expectation.row_condition
    )


def _batch_definition() -> Any:
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("footfall").add_dataframe_asset("table")
    return asset.add_batch_definition_whole_dataframe("whole")


def _run(batches: Any, table: TableChecks, expectations: Sequence[Any]) -> Iterator[Finding]:
    """Expectations with one description make one finding."""
    rows, checks = table.table.reset_index(drop=True), dict[str, list[Any]]()
    for expectation in expectations:
        checks.setdefault(expectation.description or _in_words(expectation), []).append(expectation)
    for statement, own in checks.items():
        for sample in _samples(rows, own):
            batch = batches.get_batch({"dataframe": sample})
            if not (
                failed := {n: result for n, e in enumerate(own) if not (result := batch.validate(e)).success}
            ):
                break
        described = (
            [own[number] for number in failed] or [e for e in own if not isinstance(e, RANGES[1])] or own
        )
        named = [expectation.column for expectation in described if hasattr(expectation, "column")]
        shown = rows.filter(dict.fromkeys([*(table.shown or rows), *named]))
        absent = any(column not in rows for column in named)
        cause = f"The table {table.name} has {', '.join(map(str, rows))}." if absent else described[0].notes
        yield Finding(
            check=statement,
            passed=not failed,
            table=table.name,
            rule="; ".join(map(_in_words, described)),
            unexpected=sum(result.result.get("unexpected_count", 0) for result in failed.values()),
            cause=str(cause or "") if failed else "",
            examples=tuple(_examples(list(failed.values()), shown)),
        )


def _samples(table: pd.DataFrame, expectations: Sequence[Any]) -> Iterator[pd.DataFrame]:
    """Where every row must lie in a range, the extreme rows decide. All are looked at only to show a failure."""
    if len(table) > MANY and all(map(_is_least_count, expectations)):
        yield table.head(MANY)  # Great Expectations hashes all that it is given.
    if len(table) > MANY and all(map(_is_range, expectations)):
        columns = table.filter({expectation.column for expectation in expectations})
        yield TableChecks("", columns, []).extremes().table.reset_index()
    yield table


def _in_words(expectation: Any) -> str:
    given = expectation.configuration.kwargs
    limits = given.get("min_value"), given.get("max_value")
    numeric = all(isinstance(limit, int | float | None) for limit in limits)
    if numeric and isinstance(expectation, RANGES[0]):
        share = f" in {expectation.mostly:.0%} of rows" if expectation.mostly < 1 else ""
        return f"{expectation.column} is {describe_range(*limits)}{share}"
    if numeric and isinstance(expectation, ROW_COUNT):
        return f"the number of rows is {describe_range(*limits)}"
    options = ", ".join(f"{key} {value}" for key, value in given.items())
    return f"{expectation.expectation_type.replace('_', ' ')}: {options}"


def _examples(results: list[Any], shown: pd.DataFrame) -> Iterator[str]:
    rows = sorted(
        {row for result in results for row in result.result.get("partial_unexpected_index_list", ())}
    )
    for row in shown.iloc[rows[:EXAMPLES]].to_dict("records"):
        yield ", ".join(
            f"{key} {round(value, 3) if isinstance(value, float) else value}" for key, value in row.items()
        )
    for result in results:
        if "observed_value" in result.result:
            yield f"The value is {result.result['observed_value']}."
        # An expectation that could not be run gives its reason only here.
        errors = (
            [result.exception_info]
            if "raised_exception" in result.exception_info
            else result.exception_info.values()
        )
        yield from {error["exception_message"] for error in errors if error["raised_exception"]}

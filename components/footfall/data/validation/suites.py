"""A dataset's stored suite: an ordinary one of Great Expectations, which is the user's to edit.

An expectation's `meta.table` names the table that it applies to, and by default that is the dataset's own. A built-in
table's defaults are added once, when the dataset first has that table. So an expectation that is deleted stays away.
"""

import json
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import great_expectations as gx
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from footfall.data.validation.checks import FINITE, Between, Check, HasRows, Limits, TableChecks
from footfall.system.errors import UsageError
from footfall.system.files import write_text


def to_expectations(table: str, checks: Sequence[Check]) -> Iterator[Any]:
    for check in checks:
        about = {"description": check.statement, "notes": check.cause, "meta": {"table": table}}
        for rule in check.rules:
            if isinstance(rule, HasRows):
                yield gx.expectations.ExpectTableRowCountToBeBetween(min_value=rule.at_least, **about)
            elif isinstance(rule, Between):  # A range alone lets missing values through.
                yield gx.expectations.ExpectColumnValuesToNotBeNull(column=rule.column, **about)
                yield gx.expectations.ExpectColumnValuesToBeBetween(
                    column=rule.column, min_value=rule.low, max_value=rule.high, mostly=rule.mostly, **about
                )
            else:
                yield rule.copy(update=about)


class StoredSuite:
    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            self.document: Any = (
                json.loads(file.read_bytes()) if file.exists() else {"name": file.stem, "expectations": []}
            )
            self.expectations = [self._parse(entry) for entry in self.document["expectations"]]
            self.tables: list[str] = self.document.setdefault("meta", {}).setdefault("tables", [])
        except UsageError:
            raise
        except Exception as error:
            raise UsageError(
                f"{file} is not a suite of expectations ({error}). Mend it, or delete it."
            ) from None

    def add_defaults(self, table: TableChecks) -> None:
        if table.name in self.tables:
            return
        self.tables.append(table.name)
        self.document.setdefault("id", self._id())
        for number, expectation in enumerate(to_expectations(table.name, table.checks)):
            self.expectations.append(expectation)
            entry = expectation.configuration.to_json_dict() | {"id": self._id(table.name, number)}
            self.document["expectations"].append(entry)
        write_text(self.file, json.dumps(self.document, indent=2, sort_keys=True, ensure_ascii=False) + "\n")

    def on(self, table: str, default: str) -> list[Any]:
        return [each for each in self.expectations if (each.meta or {}).get("table", default) == table]

    def check_tables(self, known: Sequence[str]) -> None:
        for each in self.expectations:
            if (table := (each.meta or {}).get("table", known[0])) not in (*known, *self.tables):
                raise UsageError(f"{self.file} names the table {table!r}. Choose from {', '.join(known)}.")

    def relaxed(self, table: TableChecks, default: str) -> Limits:
        """The default ranges that this suite has widened or dropped. A model then accepts as much."""
        limits = {}
        ranges = [
            e
            for e in self.on(table.name, default)
            if isinstance(e, gx.expectations.ExpectColumnValuesToBeBetween)
        ]
        for rule in (rule for check in table.checks for rule in check.rules if isinstance(rule, Between)):
            own = [each for each in ranges if each.column == rule.column]
            low = max((each.min_value for each in own if each.min_value is not None), default=-FINITE)
            high = min((each.max_value for each in own if each.max_value is not None), default=FINITE)
            mostly = max((each.mostly for each in own), default=0)
            widest = (min(low, rule.low), max(high, rule.high), min(mostly, rule.mostly))
            if widest != (rule.low, rule.high, rule.mostly):
                limits[rule.column] = widest
        return limits

    def _parse(self, entry: dict[str, Any]) -> Any:
        try:
            return ExpectationConfiguration(**entry).to_domain_obj()
        except Exception as error:
            cause = " ".join(str(error).split())
            raise UsageError(
                f"In {self.file}, {entry.get('type')} is not a valid expectation: {cause}"
            ) from None

    def _id(self, *key: object) -> str:
        """Not drawn at random, so that the file is the same on every machine."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, repr([self.file.stem, *key])))

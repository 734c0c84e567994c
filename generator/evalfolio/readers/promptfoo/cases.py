"""Ids for promptfoo's tests, which have none that lasts from one evaluation to the next."""

from collections import defaultdict
from typing import Any, NamedTuple

from evalfolio.files.jsonio import as_text
from evalfolio.run_format.names import fingerprint, slug

_LABELLED_TESTS = 1000


class Test(NamedTuple):
    variables: str
    """A fingerprint."""
    description: str | None
    """None where the row does not carry its test."""
    assertions: str | None
    """A fingerprint; None where they are unknown."""
    position: int | None
    """Set only when the test has neither variables nor a description."""


class Cases:
    """A case is a test's variables and description. Assertions only break ties, so editing one keeps the case."""

    def __init__(self) -> None:
        self._tests: set[Test] = set()
        self._metadata: dict[Test, dict[str, Any]] = {}
        self._descriptions: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, row: dict[str, Any]) -> Test:
        stated, variables = row.get("testCase"), case_vars(row)
        description = as_text(stated.get("description")) if stated else None
        position = None if variables or description else row.get("testIdx")
        test = Test(_fingerprint_vars(variables), description, _fingerprint_assertions(row), position)
        if test not in self._tests:
            self._tests.add(test)
            if stated and len(self._metadata) < _LABELLED_TESTS:
                self._metadata[test] = stated.get("metadata") or {}
        return test

    def add_table_row(self, row: dict[str, Any]) -> None:
        """Version 2 rows may lack their test, whose description is then only in the table."""
        test = row.get("test") or {}
        description = as_text(test.get("description") or row.get("description"))
        self._descriptions[_fingerprint_vars(case_vars(test))].add(description)

    def assign_ids(self, repeats: int) -> dict[Test, str]:
        ids = {test: self._name(test, repeats) for test in self._tests}
        checked_by: defaultdict[str, set[str]] = defaultdict(set)
        for test, case in ids.items():
            if test.assertions:
                checked_by[case].add(test.assertions)
        return {
            test: f"{case}-{(test.assertions or min(checked_by[case]))[:6]}" if len(checked_by[case]) > 1 else case
            for test, case in ids.items()
        }

    def labels(self) -> list[dict[str, Any]]:
        return list(self._metadata.values())

    def remarks(self) -> list[str]:
        if any(test.position is not None for test in self._tests):
            return [
                "Tests with neither variables nor a description are named by position, which shifts as tests are added."
            ]
        return []

    def _name(self, test: Test, repeats: int) -> str:
        if test.position is not None:
            return f"test-{test.position // repeats + 1}"
        description = test.description
        if description is None:
            found = self._descriptions[test.variables]
            description = next(iter(found)) if len(found) == 1 else ""
        return f"{slug(description) or 'test'}-{fingerprint(test.variables, description)[:10]}"


def case_vars(row: dict[str, Any]) -> dict[str, Any]:
    """The test's own variables, without those that promptfoo adds as it runs."""
    declared = (row.get("testCase") or {}).get("vars") or {}
    return {
        key: value
        for key, value in (row.get("vars") or declared).items()
        if not key.startswith(("__", "_conversation")) and (key in declared or key not in ("sessionId", "sessionIds"))
    }


def _fingerprint_vars(variables: dict[str, Any]) -> str:
    return fingerprint(variables)[:20]


def _fingerprint_assertions(row: dict[str, Any]) -> str | None:
    if row.get("testCase"):
        assertions = row["testCase"].get("assert") or []
    elif row.get("gradingResult"):
        assertions = [check.get("assertion") or {} for check in row["gradingResult"].get("componentResults") or ()]
    else:
        return None
    # Version 2 lists assertions in the order they finished.
    checks = [(str(each.get("type")), as_text(each.get("value") or each.get("assert"))) for each in assertions]
    return fingerprint(sorted(checks))[:20]

"""The rows of a table within a JSON document, in the shapes that scripts and pandas write."""

import re
from typing import Any

_ROWS_KEY = re.compile(
    r"(\w+_)?(results|rows|records|data|cases|examples|items|details|samples|predictions|evaluations)", re.IGNORECASE
)
_FEWEST_KEYED_ROWS = 3


def find_rows(document: Any) -> tuple[list[Any], dict[str, Any]] | None:
    """The rows, and the plain values stated once for all of them. None if the document is not a table."""
    if isinstance(document, list):
        return document, {}
    if not isinstance(document, dict) or not document:
        return None
    if rows := _from_names_and_cells(document):
        return rows, {}
    listed = [value for key, value in document.items() if isinstance(value, list) and _ROWS_KEY.fullmatch(key)]
    if tables := [rows for rows in listed if _all_are(rows[:1], dict)]:
        return max(tables, key=len), _find_shared(document)
    rows = _from_columns(document) or _from_keyed(document)
    return (rows, {}) if rows or listed else None


def _find_shared(document: dict[str, Any]) -> dict[str, Any]:
    parts = [document.get(key) for key in ("summary", "config", "metadata", "meta")] + [document]
    pairs = (pair for part in parts if isinstance(part, dict) for pair in part.items())
    return {key: value for key, value in pairs if isinstance(value, str) and value.strip()}


def _from_names_and_cells(document: dict[str, Any]) -> list[dict[str, Any]]:
    """The names under `columns`, and a list of cells for each row under `data`."""
    names, rows = document.get("columns"), document.get("data", [])
    if not isinstance(names, list) or not _all_are(rows, list):
        return []
    return [dict(zip(map(str, names), cells, strict=False)) for cells in rows]


def _from_columns(document: dict[str, Any]) -> list[dict[str, Any]]:
    """A list for each column, or an object from row numbers to cells."""
    columns = list(document.values())
    if _all_are(columns, dict) and all(key.isdecimal() for column in columns for key in column):
        return [{name: column.get(row) for name, column in document.items()} for row in columns[0]]
    if len(columns) > 1 and _all_are(columns, list) and len(set(map(len, columns))) == 1:
        is_flat = not _all_are(columns[0], dict)
        return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True) if is_flat]
    return []


def _from_keyed(document: dict[str, Any]) -> list[dict[str, Any]]:
    """A list of rows under each key, or one row. What the keys stand for is left to whoever reads the table."""
    values = list(document.values())
    if len(values) > 1 and all(_all_are(value, dict) for value in values):
        return [{"key": key} | row for key, rows in document.items() for row in rows]
    # Settings and summaries are keyed too, but their entries differ in shape, or hold no true or false.
    is_uniform = _all_are(values, dict) and all(row.keys() == values[0].keys() for row in values[:_FEWEST_KEYED_ROWS])
    if is_uniform and len(values) >= _FEWEST_KEYED_ROWS and bool in map(type, values[0].values()):
        return [{"key": key} | row for key, row in document.items()]
    return []


def _all_are(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)

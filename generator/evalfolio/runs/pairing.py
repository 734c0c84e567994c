"""Joining two runs' cases by id."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from evalfolio.runs.columns import Columns
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Hashes, Indices, Mask


@dataclass(frozen=True)
class Pairing:
    """Indices into each run's cases. `in_a[i]` and `in_b[i]` are the same, unedited case, in id order."""

    in_a: Indices
    in_b: Indices
    added: Indices
    """In B."""
    removed: Indices
    """In A."""
    edited: Indices
    """In B: the input or the expected answer is not what it was in A."""
    edited_in_a: Indices

    def swapped(self) -> "Pairing":
        return Pairing(self.in_b, self.in_a, self.removed, self.added, self.edited_in_a, self.edited)


def positions_in(columns: Columns, cases: list[str], cases_key: str = "") -> Indices:
    """For each of `cases`, its index in `columns`, or -1."""
    if columns.cases_key == cases_key:
        return np.arange(len(cases))
    if len(cases) * 20 < len(columns.cases):
        places = ((case, bisect_left(columns.cases, case)) for case in cases)
        return np.array(
            [place if columns.cases[place : place + 1] == [case] else -1 for case, place in places], np.intp
        )
    index = {case: position for position, case in enumerate(columns.cases)}
    return np.array([index.get(case, -1) for case in cases], np.intp)


def pair_cases(a: Run, b: Run) -> Pairing:
    if _have_same_cases(a.columns, b.columns):
        every, none = np.arange(len(b.columns.cases)), np.empty(0, np.intp)
        return Pairing(every, every, none, none, none, none)
    positions = positions_in(a.columns, b.columns.cases, b.columns.cases_key)
    in_b = np.flatnonzero(positions >= 0)
    in_a = positions[in_b]
    only_in_a = np.ones(len(a.columns.cases), np.bool_)
    only_in_a[in_a] = False
    edited = _were_edited(_contents(a, in_a), _contents(b, in_b))
    added, removed = np.flatnonzero(positions < 0), np.flatnonzero(only_in_a)
    return Pairing(in_a[~edited], in_b[~edited], added, removed, in_b[edited], in_a[edited])


def _have_same_cases(a: Columns, b: Columns) -> bool:
    """The usual thing, and far quicker to tell than the pairing is to make."""
    if a.cases_key != b.cases_key:
        return False
    return a.input_hash.tobytes() == b.input_hash.tobytes() and a.expected_hash.tobytes() == b.expected_hash.tobytes()


def can_show_edits(format_a: str, format_b: str) -> bool:
    """Two tools record the same case in different shapes, so only one tool's records can show an edit."""
    return format_a == format_b


def version_of_cases(run: Run) -> tuple[str, str, int]:
    """Equal for runs that have the very same cases."""
    return run.format, run.columns.cases_key, xxh3_64_intdigest(_contents(run, slice(None)).hashes.tobytes())


class CaseVersions:
    """Follows the cases of a grid through any number of runs, to tell in which of them a case was edited."""

    def __init__(self, grid: CaseGrid) -> None:
        self._grid = grid
        self._known: dict[str, Hashes] = {}
        """Per format, the latest known hashes of each case's input and expected answer."""

    def edited_in(self, run: Run) -> Indices:
        """The columns of the grid whose case, in this run, is not what it was in the runs that were noted."""
        columns = self._grid.columns_of(run)
        contents = _contents(run, slice(None))
        edited = np.zeros(len(columns), np.bool_)
        for source_format, hashes in self._known.items():
            edited |= _were_edited(_Contents(source_format, hashes[:, columns]), contents)
        return columns[edited]

    def note(self, run: Run) -> None:
        columns, hashes = self._grid.columns_of(run), _contents(run, slice(None)).hashes
        known = self._known.setdefault(run.format, np.zeros((2, len(self._grid.cases)), np.uint64))
        known[:, columns] = np.where(hashes != 0, hashes, known[:, columns])


def find_edited(runs: Iterable[Run], grid: CaseGrid) -> Mask:
    """The grid's cases that are not the same in all the runs."""
    versions, is_edited = CaseVersions(grid), grid.nothing()
    for run in runs:
        is_edited[versions.edited_in(run)] = True
        versions.note(run)
    return is_edited


class _Contents(NamedTuple):
    format: str
    hashes: Hashes
    """A row of inputs and a row of expected answers. 0 is unknown."""


def _contents(run: Run, cases: Indices | slice) -> _Contents:
    return _Contents(run.format, np.array([run.columns.input_hash[cases], run.columns.expected_hash[cases]]))


def _were_edited(before: _Contents, after: _Contents) -> Mask:
    if not can_show_edits(before.format, after.format):
        return np.zeros(after.hashes.shape[1], np.bool_)
    differs = (before.hashes != after.hashes) & (before.hashes != 0) & (after.hashes != 0)
    edited: Mask = differs[0] | differs[1]
    return edited

"""The cases that a ranking rests on: those that its runs share, unedited."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.history import time_order
from evalfolio.runs.pairing import CaseVersions, find_edited, version_of_cases
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Mask

LEAST_SHARE = 0.5
"""A run that would cut the shared cases to less than this share, as a smoke test would, has no say in them."""


@dataclass(frozen=True)
class SharedCases:
    """Masks over a grid's cases."""

    chosen: Mask
    edited: Mask
    """Not the same in all the runs."""
    unedited_in: dict[Run, Mask]
    """Per run, the chosen cases that it has as they were chosen."""
    members: list[Run]
    """The runs that had a say in the choice."""


def choose_shared_cases(runs: Sequence[Run], grid: CaseGrid) -> SharedCases:
    """None are chosen where there are several runs, and no two of them share an unedited case."""
    if not runs:
        return SharedCases(grid.nothing(), grid.nothing(), {}, [])
    ordered = _most_typical_first(runs, grid)
    first_of_each_version = {version_of_cases(run): run for run in reversed(ordered)}.values()
    for first in (run for run in ordered if run in first_of_each_version):
        shared = _gather([first, *(run for run in ordered if run is not first)], grid)
        if len(shared.members) >= min(2, len(runs)):
            return shared
    return SharedCases(grid.nothing(), find_edited(runs, grid), dict.fromkeys(runs, grid.nothing()), [])


def _most_typical_first(runs: Sequence[Run], grid: CaseGrid) -> list[Run]:
    """By how many of their cases the other runs have, then how many runs have the very same cases, then the newest."""
    owners = np.zeros(len(grid.cases), np.intp)
    for run in runs:
        owners[grid.columns_of(run)] += 1
    copies = Counter(map(version_of_cases, runs))

    def typicality(run: Run) -> tuple[int, int]:
        return int((owners[grid.columns_of(run)] - 1).sum()), copies[version_of_cases(run)]

    return sorted(runs, key=lambda run: (typicality(run), time_order(run)), reverse=True)


def _gather(runs: Sequence[Run], grid: CaseGrid) -> SharedCases:
    """Narrow the cases down run by run."""
    versions = CaseVersions(grid)
    chosen, edited, seen = ~grid.nothing(), grid.nothing(), grid.nothing()
    members: list[Run] = []
    fewest = 1.0
    unedited = {}
    for run in runs:
        changed = grid.nothing()
        changed[versions.edited_in(run)] = True
        unedited[run] = grid.cases_of(run) & ~changed
        # The cases that a run never got to stay in, as missing results.
        remaining = chosen & (~changed if run.falls_short else unedited[run])
        overlaps = not members or (unedited[run] & chosen & seen).any()
        if overlaps and np.count_nonzero(remaining) >= fewest:
            versions.note(run)
            chosen, edited, seen = remaining, edited | changed, seen | unedited[run]
            members.append(run)
            if len(members) == 2:
                fewest = max(1, LEAST_SHARE * np.count_nonzero(chosen))
    chosen &= seen
    return SharedCases(chosen, edited, {run: has & chosen for run, has in unedited.items()}, members)

"""The cases that a ranking rests on: those that its runs share, unedited."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.history import time_order
from evalfolio.runs.pairing import CaseVersions, find_edited, version_of_cases
from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale
from evalfolio.stats.arrays import Floats, Mask
from evalfolio.stats.certainty import margin_of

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


class Scoreboard:
    """The runs' scores on any of a grid's cases, with the worst for those that they lack."""

    def __init__(self, metrics: Mapping[Run, str | None], scale: Scale, grid: CaseGrid) -> None:
        self.runs, self.grid = list(metrics), grid
        self._metrics, self._scale = metrics, scale

    def would_upset(self, members: Sequence[Run], newcomer: Run, before: Mask, after: Mask) -> bool:
        """Whether cutting the cases down for the newcomer would put first a member that is well behind without it."""
        if len(members) < 2 or np.array_equal(before, after):
            return False
        wide, narrow = self._merits_on(before), self._merits_on(after)
        first = max([newcomer, *members], key=narrow.__getitem__)
        margin = margin_of(self._scale.span, self._scale.margin) or 0
        return first is not newcomer and max(wide[run] for run in members) - wide[first] > margin

    def _merits_on(self, cases: Mask) -> dict[Run, float]:
        means = self._scores[:, cases].mean(axis=1).tolist()
        return dict(zip(self.runs, map(self._scale.merit, means), strict=True))

    @cached_property
    def _scores(self) -> Floats:
        worst = self._scale.worst_of(run.scores(metric) for run, metric in self._metrics.items())
        filled = {run: np.nan_to_num(run.scores(metric), nan=worst) for run, metric in self._metrics.items()}
        return np.nan_to_num([self.grid.spread(run, run.per_case(each)) for run, each in filled.items()], nan=worst)


def choose_shared_cases(scoreboard: Scoreboard) -> SharedCases:
    """None are chosen where there are several runs, and no two of them share an unedited case."""
    runs, grid = scoreboard.runs, scoreboard.grid
    if not runs:
        return SharedCases(grid.nothing(), grid.nothing(), {}, [])
    ordered = _most_typical_first(runs, grid)
    first_of_each_version = {version_of_cases(run): run for run in reversed(ordered)}.values()
    for first in (run for run in ordered if run in first_of_each_version):
        shared = _gather([first, *(run for run in ordered if run is not first)], scoreboard)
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


def _gather(runs: Sequence[Run], scoreboard: Scoreboard) -> SharedCases:
    """Narrow the cases down run by run."""
    grid = scoreboard.grid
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
        leaves_enough = overlaps and np.count_nonzero(remaining) >= fewest
        if leaves_enough and not scoreboard.would_upset(members, run, chosen, remaining):
            versions.note(run)
            chosen, edited, seen = remaining, edited | changed, seen | unedited[run]
            members.append(run)
            if len(members) == 2:
                fewest = max(1, LEAST_SHARE * np.count_nonzero(chosen))
    chosen &= seen
    return SharedCases(chosen, edited, {run: has & chosen for run, has in unedited.items()}, members)

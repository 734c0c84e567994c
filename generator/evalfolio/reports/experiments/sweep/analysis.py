"""The cheapest configuration that meets a quality floor, and how far the evidence bears that pick out."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import Literal, NamedTuple

import numpy as np

from evalfolio.readers.conventions import OWN_SWEEP_METHOD, SweepMethod
from evalfolio.reports.experiments.evidence import Contest, Evidence, contest_of, weigh_pick
from evalfolio.reports.experiments.sweep.configurations import (
    Assessor,
    CaseSet,
    Configuration,
    Shortfall,
    Spending,
    factors_of,
    planned_results,
)
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.runs.designs import SweepDesign
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.pairing import find_edited
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Indices
from evalfolio.stats.pareto import pareto_front

Confirmation = Literal["confirmed", "contradicted", "undecided"]
Role = Literal["runner-up", "baseline"]

_NO_CASES = CaseSet(np.empty(0, np.intp))


@dataclass(frozen=True)
class Rival:
    role: Role
    evidence: Evidence
    """B is the pick."""

    @property
    def beats_pick(self) -> bool:
        """Clearly, and by a difference that matters."""
        effect, verdict = self.evidence.effect, self.evidence.corrected.verdict
        return verdict == "worse" and -float(effect.gains.mean()) >= (effect.certainty.margin or 0)


@dataclass(frozen=True)
class Recheck:
    """Another tool's pick, measured again by evalfolio's method."""

    pick: Configuration
    shortfall: Shortfall | None
    cheaper: Configuration | None
    """The cheapest that qualifies, if the pick spends more."""


@dataclass(frozen=True)
class Checks:
    """All that a pick is checked by."""

    design: SweepDesign
    rivals: list[Rival]
    holdout: Configuration | None
    """The pick on the held-out cases."""
    recheck: Recheck | None

    @property
    def holdout_reaches_floor(self) -> bool | None:
        """Even if its missing results had failed. None without held-out cases."""
        return self.design.reaches_floor(self.holdout.sure_rate) if self.holdout else None

    @property
    def confirmation(self) -> Confirmation:
        if self._is_contradicted():
            return "contradicted"
        if self.holdout_reaches_floor is False or (self.recheck and self.recheck.shortfall):
            return "undecided"
        holds = all(each.evidence.is_no_worse and each.evidence.contest.spares_other_metrics for each in self.rivals)
        return "confirmed" if self.rivals and holds else "undecided"

    def _is_contradicted(self) -> bool:
        at_best = self.holdout.pass_rate.high if self.holdout else None
        if at_best is not None and not self.design.reaches_floor(at_best):
            return True
        return any(rival.beats_pick for rival in self.rivals) or bool(self.recheck and self.recheck.cheaper)


@dataclass(frozen=True)
class Workload:
    """What gets a pick of its own: the suite, a tag or a case."""

    name: str
    cases: int
    configurations: list[Configuration]
    """Those that qualify, cheapest first; then the rest, best first."""
    front: list[Configuration]
    pick: Configuration | None
    runner_up: Configuration | None
    checks: Checks

    @property
    def confirmation(self) -> Confirmation | None:
        return self.checks.confirmation if self.pick else None

    @property
    def best_effort(self) -> Configuration | None:
        """The nearest to qualifying, where none does."""
        best = self.configurations[0]
        return None if self.pick or best.pass_rate.mean is None else best


@dataclass(frozen=True)
class FactorEffect:
    """Averages over the configurations that have one level of a factor."""

    factor: str
    level: str
    configurations: int
    pass_rate: float | None
    at_worst: float | None
    spend: float | None


class _Group(NamedTuple):
    name: str
    chosen: CaseSet
    held_out: CaseSet


class Sweep:
    def __init__(
        self, runs: Sequence[Run], design: SweepDesign, method: SweepMethod = OWN_SWEEP_METHOD, planned: int = 0
    ) -> None:
        """`planned` counts the configurations that there are to choose from, whether or not they ran."""
        self.ranking = ranking = Ranking(runs)
        self.runs, self.design, self.method, self.grid = list(runs), design, method, ranking.grid
        self.planned = max(planned, len(runs))
        self.assessor = Assessor(ranking, design, method)
        self.measure, self.tie_breaker = self.assessor.measure, self.assessor.tie_breaker
        self.is_imported = method != OWN_SWEEP_METHOD
        self._own_assessor = Assessor(ranking, design, OWN_SWEEP_METHOD) if self.is_imported else None
        held_out = set(design.holdout)
        self._is_held_out = np.array([case in held_out for case in self.grid.cases], np.bool_)
        self._is_edited = find_edited(self.runs, self.grid)
        never_run = max(0, planned_results(runs) // self.assessor.repetitions - len(self.grid.cases))
        self._held_out_never_run = min(never_run, len(held_out.difference(self.grid.cases)))
        self._chosen_never_run = never_run - self._held_out_never_run
        self._contests: dict[tuple[Run, Run], Contest] = {}

    @property
    def edited(self) -> list[str]:
        """The cases that are not the same in every run. They neither choose nor check."""
        return [self.grid.cases[case] for case in np.flatnonzero(self._is_edited).tolist()]

    @property
    def judged(self) -> int:
        """The configurations that ran to the end, and were graded like the rest."""
        return sum(run.is_complete and run not in self.ranking.unlike for run in self.runs)

    @cached_property
    def baseline(self) -> Run | None:
        wanted = {factor: str(level) for factor, level in self.design.baseline.items()}
        return next((run for run in self.runs if wanted and factors_of(run) == wanted), None)

    @cached_property
    def workloads(self) -> list[Workload]:
        groups = [group for group in self._group_cases() if len(group.chosen.columns)]
        return [self._decide(group, len(groups)) for group in groups]

    @cached_property
    def factor_effects(self) -> list[FactorEffect]:
        levels: dict[str, dict[str, list[Configuration]]] = defaultdict(lambda: defaultdict(list))
        for run in self.runs:
            configuration = self.assessor.assess(run, self._whole_suite.chosen)
            for factor, level in configuration.factors.items():
                levels[factor][level].append(configuration)
        return [self._average(factor, level, each) for factor in levels for level, each in levels[factor].items()]

    @cached_property
    def _whole_suite(self) -> _Group:
        return self._split(self.runs[0].suite, np.arange(len(self.grid.cases)))

    def _group_cases(self) -> Iterator[_Group]:
        if self.design.per == "suite":
            yield self._whole_suite
        elif self.design.per == "case":
            for case in self._whole_suite.chosen.columns.tolist():
                yield _Group(self.grid.cases[case], CaseSet(np.array([case])), _NO_CASES)
        else:
            yield from (self._split(tag, cases) for tag, cases in _cases_by_tag(self.runs, self.grid))

    def _split(self, name: str, cases: Indices) -> _Group:
        """A case that no run has could have any tag, so it counts in every group."""
        unedited = cases[~self._is_edited[cases]]
        is_held_out = self._is_held_out[unedited]
        chosen = CaseSet(unedited[~is_held_out], self._chosen_never_run)
        return _Group(name, chosen, CaseSet(unedited[is_held_out], self._held_out_never_run))

    def _decide(self, group: _Group, workloads: int) -> Workload:
        qualified, others = _sort_out(self.assessor, self.runs, group.chosen)
        ordered = qualified + others
        pick = qualified[0] if qualified else None
        runner_up = qualified[1] if len(qualified) > 1 else None
        checks = Checks(self.design, [], None, None)
        if pick:
            candidates = sum(each.scored > 0 for each in ordered)
            rivals = []
            if runner_up:
                pairs = math.comb(candidates, 2)
                rivals.append(self._weigh("runner-up", runner_up.run, pick.run, group.chosen, pairs * workloads))
            if self.baseline and self.baseline is not pick.run:
                pairs = max(1, candidates - 1)
                rivals.append(self._weigh("baseline", self.baseline, pick.run, group.chosen, pairs * workloads))
            holdout = self.assessor.assess(pick.run, group.held_out) if group.held_out.size else None
            checks = Checks(self.design, rivals, holdout, self._recheck(pick.run, group.chosen))
        return Workload(group.name, len(group.chosen.columns), ordered, self._front(ordered), pick, runner_up, checks)

    def _weigh(self, role: Role, rival: Run, pick: Run, cases: CaseSet, family: int) -> Rival:
        if (rival, pick) not in self._contests:
            self._contests[rival, pick] = contest_of(rival, pick, self.design.metric or self.ranking.metric)
        in_rival, in_pick = self.assessor.own_cases(rival, cases), self.assessor.own_cases(pick, cases)
        return Rival(role, weigh_pick(self._contests[rival, pick].among(in_rival, in_pick), family))

    def _recheck(self, run: Run, cases: CaseSet) -> Recheck | None:
        assessor = self._own_assessor
        if assessor is None:
            return None
        pick = assessor.assess(run, cases)
        qualified, _ = _sort_out(assessor, self.runs, cases)
        is_dearer = qualified and pick.spend.average is not None and _price(qualified[0].spend) < pick.spend.average
        return Recheck(pick, assessor.shortfall(pick), qualified[0] if is_dearer else None)

    def _front(self, configurations: list[Configuration]) -> list[Configuration]:
        known, points = [], []
        for each in configurations:
            spend, rate = each.spend.average, self.assessor.deciding_rate(each)
            if spend is not None and rate is not None:
                known.append(each)
                points.append((spend, rate))
        return [known[index] for index in pareto_front(points)]

    def _average(self, factor: str, level: str, configurations: list[Configuration]) -> FactorEffect:
        rates = [each.pass_rate.mean for each in configurations if each.pass_rate.mean is not None]
        at_worst = None
        if rates and any(each.scored < each.due for each in configurations):
            at_worst = fmean(each.sure_rate or 0 for each in configurations)
        return FactorEffect(
            factor,
            level,
            len(configurations),
            fmean(rates) if rates else None,
            at_worst,
            self._average_spend(configurations),
        )

    def _average_spend(self, configurations: list[Configuration]) -> float | None:
        """Unknown if that of any configuration that ran is, or the level would look as cheap as its priced part."""
        spends = [each.spend.average for each in configurations if each.spend.attempted]
        known = [spend for spend in spends if spend is not None]
        if not known or (self.method.counts_missing and len(known) < len(spends)):
            return None
        return median(known) if self.method.average == "median" else fmean(known)


def _cases_by_tag(runs: Sequence[Run], grid: CaseGrid) -> Iterator[tuple[str, Indices]]:
    members = defaultdict(list)
    is_untagged = np.ones(len(grid.cases), np.bool_)
    for run in runs:
        for tag, cases in run.columns.cohorts.items():
            columns = grid.columns_of(run)[cases]
            members[tag].append(columns)
            is_untagged[columns] = False
    yield from ((tag, np.unique(np.concatenate(members[tag]))) for tag in sorted(members))
    yield "(untagged)", np.flatnonzero(is_untagged)


def _sort_out(
    assessor: Assessor, runs: Sequence[Run], cases: CaseSet
) -> tuple[list[Configuration], list[Configuration]]:
    """The configurations that qualify, cheapest first, and the others, best first."""

    def by_rate(each: Configuration) -> tuple[float, float]:
        rate = assessor.deciding_rate(each)
        return math.inf if rate is None else -rate, _price(each.spend)

    qualified, others = [], []
    for run in runs:
        each = assessor.assess(run, cases)
        if assessor.shortfall(each):
            others.append(each)
        else:
            qualified.append(each)
    qualified.sort(key=lambda each: (_price(each.spend), _price(each.tie_breaker)))
    return qualified, sorted(others, key=by_rate)


def _price(spending: Spending) -> float:
    """For ordering: what is unknown comes last."""
    return math.inf if spending.average is None else spending.average

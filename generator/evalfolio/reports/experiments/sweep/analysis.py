"""The cheapest configuration that meets a quality floor, and how far the evidence bears that pick out."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import Literal

import numpy as np

from evalfolio.reports.experiments.evidence import Evidence, is_no_worse
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.designs import Spend, SweepDesign
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.pairing import positions_in
from evalfolio.runs.run import Run
from evalfolio.runs.spending import COST, LATENCY, LLM_CALLS, TOKENS, Measure, choose_cost_measure
from evalfolio.stats.arrays import Indices
from evalfolio.stats.families import correct_for_pick
from evalfolio.stats.intervals import Estimate, estimate_mean
from evalfolio.stats.pareto import pareto_front
from evalfolio.stats.spread import median_of

Confirmation = Literal["confirmed", "contradicted", "undecided"]
Shortfall = Literal["too few results", "no pass rate", "below the floor", "unknown spend"]

_SLACK = 1e-9


@dataclass(frozen=True)
class Configuration:
    """One run's figures on some of the cases. Spending is the median over scored results."""

    run: Run
    scored: int
    required: int
    pass_rate: Estimate
    spend: float | None
    tie_breaker: float | None
    shortfall: Shortfall | None

    @property
    def factors(self) -> dict[str, str]:
        return factors_of(self.run)


@dataclass(frozen=True)
class Rival:
    role: Literal["runner-up", "baseline"]
    evidence: Evidence
    """B is the pick."""
    no_worse: bool

    @property
    def beats_pick(self) -> bool:
        """Clearly, and by a difference that matters."""
        effect, verdict = self.evidence.effect, self.evidence.corrected.verdict
        return verdict == "worse" and -float(effect.gains.mean()) >= (effect.certainty.margin or 0)


@dataclass(frozen=True)
class Workload:
    name: str
    cases: int
    configurations: list[Configuration]
    """The eligible ones, cheapest first; then the rest, best first."""
    front: list[Configuration]
    pick: Configuration | None
    runner_up: Configuration | None
    rivals: list[Rival]
    holdout: Configuration | None
    """The pick on the held-out cases."""
    confirmation: Confirmation | None

    @property
    def best_effort(self) -> Configuration | None:
        best = self.configurations[0]
        return None if self.pick or best.pass_rate.mean is None else best

    @property
    def first(self) -> Configuration | None:
        return self.pick or self.best_effort


@dataclass(frozen=True)
class FactorEffect:
    factor: str
    level: str
    configurations: int
    pass_rate: float | None
    """The mean of its configurations' pass rates."""
    spend: float | None
    """The median of their medians."""


class Sweep:
    def __init__(self, runs: Sequence[Run], design: SweepDesign) -> None:
        self.runs, self.design, self.grid = list(runs), design, CaseGrid(runs)
        self.measure, self.tie_breaker = (self._choose_measure(each) for each in (design.minimise, design.tie_breaker))
        self._spent = {run: (self.measure.values(run), self.tie_breaker.values(run)) for run in runs}
        held_out = set(design.holdout)
        self.is_held_out = np.array([case in held_out for case in self.grid.cases], np.bool_)
        self._places = {run: positions_in(run.columns, self.grid.cases) for run in runs}
        self._repetitions = 1 + max(int(run.columns.repetition.max(initial=0)) for run in runs)
        planned = max(run.header.planned or 0 for run in runs) // self._repetitions
        self._never_run = max(0, planned - len(held_out.union(self.grid.cases)))
        """How many cases were planned, are not held out, and are in no run because the sweep stopped early."""
        self._comparisons: dict[tuple[Run, Run], Comparison] = {}

    @cached_property
    def baseline(self) -> Run | None:
        wanted = {factor: str(level) for factor, level in self.design.baseline.items()}
        return next((run for run in self.runs if wanted and factors_of(run) == wanted), None)

    @cached_property
    def workloads(self) -> list[Workload]:
        groups = [group for group in self._group_cases() if len(group[1])]
        return [self._decide(name, chosen, held_out, len(groups)) for name, chosen, held_out in groups]

    @cached_property
    def factor_effects(self) -> list[FactorEffect]:
        chosen = np.flatnonzero(~self.is_held_out)
        levels: dict[str, dict[str, list[Configuration]]] = defaultdict(lambda: defaultdict(list))
        for run in self.runs:
            configuration = self._assess(run, chosen)
            for factor, level in configuration.factors.items():
                levels[factor][level].append(configuration)
        return [_average(factor, level, each) for factor in levels for level, each in levels[factor].items()]

    def _choose_measure(self, spend: Spend) -> Measure:
        if spend != "cost":
            return {"tokens": TOKENS, "latency": LATENCY, "llm_calls": LLM_CALLS}[spend]
        if measure := choose_cost_measure(self.runs, needed=1):
            return measure
        return LATENCY if any(map(LATENCY.is_known, self.runs)) else COST

    def _group_cases(self) -> Iterator[tuple[str, Indices, Indices]]:
        """Each workload's name, the cases that choose, and the held-out cases that check."""
        chosen, held_out = np.flatnonzero(~self.is_held_out), np.flatnonzero(self.is_held_out)
        if self.design.per == "suite":
            yield self.runs[0].suite, chosen, held_out
        elif self.design.per == "case":
            yield from (
                (self.grid.cases[case], chosen[place : place + 1], held_out[:0]) for place, case in enumerate(chosen)
            )
        else:
            members = defaultdict(list)
            untagged = np.ones(len(self.grid.cases), np.bool_)
            for run in self.runs:
                for tag, cases in run.columns.cohorts.items():
                    members[tag].append(self.grid.columns_of(run)[cases])
                    untagged[members[tag][-1]] = False
            tagged = [(tag, np.unique(np.concatenate(members[tag]))) for tag in sorted(members)]
            for tag, cases in [*tagged, ("(untagged)", np.flatnonzero(untagged))]:
                yield tag, cases[~self.is_held_out[cases]], cases[self.is_held_out[cases]]

    def _decide(self, name: str, chosen: Indices, held_out: Indices, workloads: int) -> Workload:
        ordered = sorted((self._assess(run, chosen) for run in self.runs), key=_merit)
        eligible = [each for each in ordered if each.shortfall is None]
        pick, runner_up = [*eligible, None, None][:2]
        rivals, holdout, confirmation = [], None, None
        if pick:
            candidates = sum(each.scored > 0 for each in ordered)
            if runner_up:
                rivals.append(
                    self._weigh("runner-up", runner_up.run, pick.run, chosen, math.comb(candidates, 2) * workloads)
                )
            if self.baseline and self.baseline is not pick.run:
                rivals.append(
                    self._weigh("baseline", self.baseline, pick.run, chosen, max(1, candidates - 1) * workloads)
                )
            holdout = self._assess(pick.run, held_out) if len(held_out) else None
            confirmation = self._confirm(rivals, holdout)
        return Workload(name, len(chosen), ordered, _front(ordered), pick, runner_up, rivals, holdout, confirmation)

    def _assess(self, run: Run, cases: Indices) -> Configuration:
        own = self._places[run][cases]
        own = own[own >= 0]
        rows, primary = _rows_of(run, own), run.summary.primary
        rows = rows[~np.isnan(run.scores(run.primary)[rows])]
        pass_rate = estimate_mean(primary.case_pass_rates[own], (0, 1), is_rate=True) if primary else Estimate(0)
        spend, tie_breaker = (median_of(values[rows]) for values in self._spent[run])
        unseen = 0 if self.design.per == "case" else self._never_run
        required = self.design.min_results or (len(cases) + unseen) * self._repetitions
        shortfall: Shortfall | None = None
        if len(rows) < required:
            shortfall = "too few results"
        elif pass_rate.mean is None:
            shortfall = "no pass rate"
        elif not self.reaches_floor(pass_rate.mean):
            shortfall = "below the floor"
        elif spend is None:
            shortfall = "unknown spend"
        return Configuration(run, len(rows), required, pass_rate, spend, tie_breaker, shortfall)

    def reaches_floor(self, rate: float) -> bool:
        return rate >= self.design.min_pass_rate - _SLACK

    def holds_out(self, workload: Workload) -> bool | None:
        """Whether the pick reaches the floor on the held-out cases too, if that is known."""
        rate = workload.holdout.pass_rate.mean if workload.holdout else None
        return None if rate is None else self.reaches_floor(rate)

    def _weigh(
        self, role: Literal["runner-up", "baseline"], rival: Run, pick: Run, cases: Indices, family: int
    ) -> Rival:
        if (rival, pick) not in self._comparisons:
            self._comparisons[rival, pick] = Comparison(rival, pick, self.design.metric)
        comparison, own = self._comparisons[rival, pick], self._places[rival][cases]
        own = own[own >= 0]
        effect = comparison.effect.among_a(own)
        corrected = correct_for_pick(effect.decision, family)
        no_worse = corrected.verdict == "better" or is_no_worse(effect, family)
        return Rival(role, Evidence(comparison, effect, corrected, own), no_worse)

    def _confirm(self, rivals: list[Rival], holdout: Configuration | None) -> Confirmation:
        at_best = holdout.pass_rate.high if holdout else None
        if any(rival.beats_pick for rival in rivals) or (at_best is not None and not self.reaches_floor(at_best)):
            return "contradicted"
        return "confirmed" if rivals and all(rival.no_worse for rival in rivals) else "undecided"


def factors_of(run: Run) -> dict[str, str]:
    return run.header.experiment.factors if run.header.experiment else {}


def _rows_of(run: Run, cases: Indices) -> Indices:
    starts = run.first_rows[cases]
    counts = run.first_rows[cases + 1] - starts
    rows: Indices = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return rows


def _merit(each: Configuration) -> tuple[bool, float, float]:
    spend = math.inf if each.spend is None else each.spend
    if each.shortfall is None:
        return False, spend, math.inf if each.tie_breaker is None else each.tie_breaker
    return True, 1 if each.pass_rate.mean is None else -each.pass_rate.mean, spend


def _front(configurations: list[Configuration]) -> list[Configuration]:
    known = [
        (each, (each.spend, each.pass_rate.mean))
        for each in configurations
        if each.spend is not None and each.pass_rate.mean is not None
    ]
    return [known[index][0] for index in pareto_front([point for _, point in known])]


def _average(factor: str, level: str, configurations: list[Configuration]) -> FactorEffect:
    rates = [each.pass_rate.mean for each in configurations if each.pass_rate.mean is not None]
    spends = [each.spend for each in configurations if each.spend is not None]
    return FactorEffect(
        factor, level, len(configurations), fmean(rates) if rates else None, median(spends) if spends else None
    )

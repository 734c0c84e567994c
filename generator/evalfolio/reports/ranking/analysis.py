"""Several runs of one suite side by side: their order, which ranks cannot be told apart, and the suite's health."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalfolio.runs.comparison import Comparison
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.history import time_order
from evalfolio.runs.likeness import find_obstacle
from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale
from evalfolio.stats.families import Corrected, correct_ranking
from evalfolio.stats.intervals import Estimate

MAX_PAIRED = 50
MAX_PAIRED_ON_OTHER_METRICS = 10
SAME_CASES = 0.9
"""The overlap of scored cases at which two means can be ranked against each other."""


@dataclass(frozen=True)
class Standing:
    run: Run
    metric: str | None
    """The run's own name for the ranking's metric."""
    estimate: Estimate
    rank: int | None
    unranked_because: str | None


@dataclass(frozen=True)
class Health:
    """Counts of cases, among those that at least two of the runs scored."""

    cases: int
    nobody_passes: int
    everybody_passes: int
    split: int
    flaky: int
    """Some run both passed and failed them."""


class Ranking:
    def __init__(self, runs: Sequence[Run], metric: str | None = None) -> None:
        self.runs = list(runs)
        self.max_paired = MAX_PAIRED_ON_OTHER_METRICS if metric else MAX_PAIRED
        """Beyond this many of the best, runs are compared with the leader only."""
        newest_first = sorted(runs, key=time_order, reverse=True)
        votes = Counter(run.primary for run in newest_first if run.primary)
        self._asked = metric
        self.metric = metric or next(iter(votes.most_common(1)), (None,))[0]
        having = [run for run in newest_first if self.metric in run.scales] or newest_first
        graders = Counter(run.scales[self.metric].grader for run in having if self.metric in run.scales)
        # The newest run with cases and the commonest grader sets what the others must be like.
        self._model = max(having, key=lambda run: (not run.is_summary_only, graders[self._scale_in(run).grader]))
        self.scale = self._scale_in(self._model)

    @cached_property
    def grid(self) -> CaseGrid:
        return CaseGrid(self.runs)

    @cached_property
    def standings(self) -> list[Standing]:
        """Ranked runs, best first, then those whose means are not like for like."""
        metrics = {run: self._metric_in(run) for run in self.runs}
        estimates = {run: run.summary.metrics[name].estimate if name else Estimate(0) for run, name in metrics.items()}
        reasons = self._reasons_not_to_rank(metrics, estimates)
        sign = 1 if self.scale.lower_is_better else -1

        def merit(run: Run) -> float:
            mean = estimates[run].mean
            return np.inf if mean is None else round(sign * mean, 12)

        standings: list[Standing] = []
        for place, run in enumerate(sorted(self.runs, key=lambda run: (run in reasons, merit(run), run.variant)), 1):
            rank = standings[-1].rank if standings and merit(standings[-1].run) == merit(run) else place
            standings.append(
                Standing(run, metrics[run], estimates[run], None if run in reasons else rank, reasons.get(run))
            )
        return standings

    @property
    def ranked(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.rank]

    @property
    def leader(self) -> Run | None:
        return self.ranked[0].run if self.ranked else None

    @cached_property
    def pairs(self) -> dict[tuple[Run, Run], Corrected]:
        """Keyed (A, B), both ways round; corrected as one family."""
        runs = [standing.run for standing in self.standings if standing.metric]
        return correct_ranking(runs, self.max_paired, self._contest)

    def _contest(self, a: Run, b: Run) -> Comparison | None:
        comparison = self.compare(a, b)
        return None if comparison.obstacle else comparison

    def compare(self, a: Run, b: Run) -> Comparison:
        return Comparison(a, b, self.metric if self.metric in a.scales and self.metric in b.scales else None)

    def possible_ranks(self, run: Run) -> tuple[int, int]:
        """The best and worst rank that the confirmed verdicts leave open."""
        against = (self.pairs.get((other.run, run)) for other in self.ranked)
        verdicts = Counter(pair.verdict for pair in against if pair)
        return 1 + verdicts["worse"], len(self.ranked) - verdicts["better"]

    @cached_property
    def health(self) -> Health | None:
        cases = len(self.grid.cases)
        scored, passing, failing, flaky = (np.zeros(cases, np.intp) for _ in range(4))
        for standing in self.standings:
            if standing.metric:
                rates = self.grid.spread(standing.run, standing.run.summary.metrics[standing.metric].case_pass_rates)
                scored += ~np.isnan(rates)
                passing += rates == 1
                failing += rates == 0
                flaky += (rates > 0) & (rates < 1)
        shared = scored >= 2
        total, nobody, everybody, flips = (
            int(np.count_nonzero(shared & each)) for each in (shared, failing == scored, passing == scored, flaky > 0)
        )
        return Health(total, nobody, everybody, total - nobody - everybody, flips) if total else None

    def _scale_in(self, run: Run) -> Scale:
        return run.scales.get(self.metric or "") or Scale(self.metric or "score")

    def _metric_in(self, run: Run) -> str | None:
        if self.metric in run.scales:
            return self.metric
        return (
            run.primary
            if not self._asked and not Comparison(run, self._model).obstacle and run.format != self._model.format
            else None
        )

    def _reasons_not_to_rank(self, metrics: dict[Run, str | None], estimates: dict[Run, Estimate]) -> dict[Run, str]:
        reasons = {}
        for run, metric in metrics.items():
            if estimates[run].mean is None:
                reasons[run] = f"scored by {run.primary}" if run.primary and not metric else "no scores"
            elif metric and run.summary.metrics[metric].is_stated_only:
                reasons[run] = "summary only"
            elif find_obstacle(run, self._model, metric, self.metric):
                reasons[run] = "another grader"
        candidates = [run for run in self.runs if run not in reasons]
        if not candidates:
            return reasons
        scored = [~np.isnan(self.grid.spread(run, run.case_means(metrics[run] or ""))) for run in candidates]
        bits = np.packbits(scored, axis=1)
        sizes = np.bitwise_count(bits).sum(axis=1)
        alike = [
            np.bitwise_count(bits & row).sum(axis=1) >= SAME_CASES * np.bitwise_count(bits | row).sum(axis=1)
            for row in bits
        ]
        usual = max(range(len(candidates)), key=lambda index: (alike[index].sum(), sizes[index]))
        for run, size, is_alike in zip(candidates, sizes.tolist(), alike[usual], strict=True):
            if not is_alike:
                reasons[run] = f"{size:,} of {sizes[usual]:,} cases" if size < sizes[usual] else "other cases"
        return reasons

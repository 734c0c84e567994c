"""Variants across suites: one weighted score each."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalfolio.reports.overview.comparison import OverallComparison
from evalfolio.reports.overview.weighing import (
    OVERALL,
    Weights,
    counted_elsewhere,
    scaled,
    shares_of,
    slope,
    why_unscaled,
)
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.standings import Standing
from evalfolio.runs.comparison import confirmed_drops
from evalfolio.runs.effect import Effect
from evalfolio.runs.history import SuiteHistory
from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale
from evalfolio.runs.summary import Total, add_totals
from evalfolio.stats.families import Corrected, correct, correct_ranking
from evalfolio.stats.intervals import Estimate

MAX_PAIRED = 10


@dataclass(frozen=True)
class OverallStanding:
    variant: str
    estimate: Estimate
    """A missing suite counts as its worst score, and then there is no interval."""
    at_worst: float | None
    """The score if each missing result counts as the worst too. None if none is missing."""
    at_best: float
    """The score if every missing suite had got its best."""
    cells: list[Standing]
    """Its standings in the suites that count."""
    missing: list[str]
    """The suites that count, and that it has no rank in."""
    rank: int = 0

    @property
    def assured(self) -> float:
        """The score that ranks go by."""
        return (self.estimate.mean or 0) if self.at_worst is None else self.at_worst

    def total(self, values: Callable[[Run], Total]) -> Total:
        return add_totals([values(cell.run) for cell in self.cells])

    @property
    def cost(self) -> Total:
        return self.total(lambda run: run.summary.cost)


class Overview:
    """`rankings` holds, per suite, each variant's latest run."""

    def __init__(self, rankings: Mapping[str, Ranking], weights: Weights) -> None:
        self.rankings, self.weights = rankings, weights
        self._comparisons: dict[tuple[str, str], OverallComparison] = {}
        self.cells: dict[str, dict[str, Standing]] = defaultdict(dict)
        """By variant, then suite."""
        for name, ranking in rankings.items():
            for standing in ranking.standings:
                self.cells[standing.run.variant][name] = standing
        self.left_out = dict(sorted(_why_left_out(rankings, weights).items()))
        """Suite to reason."""
        self.shares = shares_of(sorted(rankings.keys() - self.left_out.keys()), weights)

    @cached_property
    def standings(self) -> list[OverallStanding]:
        """Best first."""

        def order(standing: OverallStanding) -> tuple[float, bool]:
            return -OVERALL.merit(standing.assured), standing.at_worst is not None or bool(standing.missing)

        variants = {each.run.variant for name in self.shares for each in self.rankings[name].ranked}
        standings = sorted(map(self._score, sorted(variants)), key=order)
        orders = [order(each) for each in standings]
        return [replace(each, rank=orders.index(order(each)) + 1) for each in standings]

    @cached_property
    def unshared(self) -> dict[str, str]:
        """The suites that would count if more than one of the ranked variants had run them, with that variant."""
        ranked = {each.variant for each in self.standings}
        alone = {name: each.runs[0].variant for name, each in self.rankings.items() if len(each.runs) == 1}
        return {name: variant for name, variant in alone.items() if variant in ranked and self.weights.get(name, 1)}

    def lacked_by(self, standing: OverallStanding) -> list[str]:
        """The suites that another ranked variant has, and this one has not."""
        return sorted([*standing.missing, *(name for name, only in self.unshared.items() if only != standing.variant)])

    @property
    def outscoring_leader(self) -> list[OverallStanding]:
        """Those that show a better score than the leader's, and are behind it only for their missing results."""
        lead = OVERALL.merit(self.standings[0].estimate.mean or 0)
        return [each for each in self.standings if OVERALL.merit(each.estimate.mean or 0) > lead]

    def compare(self, a: str, b: str) -> OverallComparison:
        if (a, b) not in self._comparisons:
            first, second = ({name: cell.run for name, cell in self.cells[variant].items()} for variant in (a, b))
            self._comparisons[a, b] = OverallComparison(first, second, self.weights)
        return self._comparisons[a, b]

    @cached_property
    def against_leader(self) -> dict[str, OverallComparison]:
        """Each other variant as B, with the leader as A."""
        return {each.variant: self.compare(self.standings[0].variant, each.variant) for each in self.standings[1:]}

    @cached_property
    def pairs(self) -> dict[tuple[str, str], Corrected]:
        """Keyed (A, B), both ways round; corrected as one family."""
        return correct_ranking([each.variant for each in self.standings], MAX_PAIRED, self.compare)

    @property
    def leader_beaten_on(self) -> list[str]:
        """The suites on which another variant is better, corrected for looking at every variant on every suite."""
        cells = [(name, pair) for each in self.against_leader.values() for name, pair in each.suites.items()]
        family = correct([replace(pair.decision, p=pair.p_at_worst) for _, pair in cells])
        return sorted({name for (name, _), each in zip(cells, family, strict=True) if each.verdict == "better"})

    @property
    def leader_ran_less_of(self) -> list[str]:
        """The suites that it leads, and would not if it failed the cases that only others ran."""
        leader, rankings = self.standings[0].variant, ((name, self.rankings[name]) for name in self.shares)
        return [name for name, each in rankings if each.leader_ran_less_than and each.ranked[0].run.variant == leader]

    @property
    def unranked(self) -> dict[str, str | None]:
        """The variants that ran suites which count, and have a rank in none, each with a reason."""
        ranked = {each.variant for each in self.standings}
        cells = (cell for name in self.shares for cell in self.rankings[name].standings)
        return {cell.run.variant: cell.unranked_because for cell in cells if cell.run.variant not in ranked}

    @property
    def is_leader_in_doubt(self) -> bool:
        unranked = self.unranked
        outscoring = (each.run.variant for name in self.shares for each in self.rankings[name].outscoring_leader)
        return bool(self.outscoring_leader or self.leader_ran_less_of or unranked.keys() & outscoring)

    @cached_property
    def leader_worse_on(self) -> list[Effect]:
        """The suites' other metrics on which another variant, as A, beats the leader; corrected likewise."""
        pairs = [self.compare(other.variant, self.standings[0].variant) for other in self.standings[1:]]
        effects = [effect for pair in pairs for each in pair.suites.values() for effect in each.other_effects]
        return confirmed_drops(effects)

    def _score(self, variant: str) -> OverallStanding:
        cells = {name: cell for name, cell in self.cells[variant].items() if name in self.shares and cell.rank}
        missing = [name for name in self.shares if name not in cells]
        parts = [(self.shares[name], cell, self.rankings[name].scale) for name, cell in cells.items()]
        estimate = _weighted_mean([(share, cell.estimate, scale) for share, cell, scale in parts])
        at_best = (estimate.mean or 0) + sum(self.shares[name] for name in missing)
        shown = Estimate(estimate.n, estimate.mean) if missing else estimate
        return OverallStanding(variant, shown, _at_worst(parts), at_best, list(cells.values()), missing)


def variants_share_suites(suites: Iterable[SuiteHistory]) -> bool:
    """Whether some two variants both ran some two suites."""
    ran: dict[str, list[SuiteHistory]] = defaultdict(list)
    for suite in suites:
        for variant in suite.latest:
            ran[variant].append(suite)
    for variant, own in ran.items():
        met = Counter(other for suite in own if len(own) > 1 for other in suite.latest if other != variant)
        if max(met.values(), default=0) > 1:
            return True
    return False


def _why_left_out(rankings: Mapping[str, Ranking], weights: Weights) -> dict[str, str]:
    reasons = {name: why for name, each in rankings.items() if (why := _why_unranked(each, weights.get(name, 1)))}
    reasons |= counted_elsewhere({name: each.runs for name, each in rankings.items() if name not in reasons})
    entrants = {name: {each.run.variant for each in rankings[name].ranked} for name in rankings if name not in reasons}
    return reasons | dict.fromkeys(entrants.keys() - _largest_league(entrants), "none of the ranked variants ran it")


def _why_unranked(ranking: Ranking, weight: float) -> str | None:
    if len(ranking.runs) < 2:
        return f"only {ranking.runs[0].variant} ran it"
    if not weight:
        return "its weight is 0"
    if all(run.is_summary_only for run in ranking.runs):
        return "it has only summary figures, with no cases"
    # Scores outside the range would otherwise count as missing, and make their variant look the worst.
    for standing in ranking.standings:
        if standing.summary.scale.outside:
            return why_unscaled(standing.run, standing.summary.scale)
    if len(ranking.ranked) < 2:
        return "no two variants have scores for the same unedited cases from the same grader"
    return why_unscaled(ranking.ranked[0].run, ranking.scale)


def _largest_league(entrants: Mapping[str, set[str]]) -> set[str]:
    """The most suites that are linked by common variants. Variants that never meet cannot share a ranking."""
    leagues: list[tuple[set[str], set[str]]] = []
    for name, variants in entrants.items():
        linked = [league for league in leagues if league[1] & variants]
        leagues = [league for league in leagues if not league[1] & variants]
        leagues.append(({name}.union(*(each[0] for each in linked)), variants.union(*(each[1] for each in linked))))
    return max(leagues, key=lambda league: (len(league[0]), len(league[1])))[0] if leagues else set()


def _at_worst(parts: Sequence[tuple[float, Standing, Scale]]) -> float | None:
    if all(cell.at_worst is None for _, cell, _ in parts):
        return None
    return sum(share * scaled(cell.assured or 0, scale) for share, cell, scale in parts)


def _weighted_mean(parts: Sequence[tuple[float, Estimate, Scale]]) -> Estimate:
    """Suites are independent, so the distances to their own intervals' limits add as squares."""
    mean = below = above = variance = 0.0
    for share, estimate, scale in parts:
        centre = scaled(estimate.mean or 0, scale)
        limits = [scaled(limit, scale) for limit in (estimate.low, estimate.high) if limit is not None] or [0, 1]
        mean += share * centre
        below += (share * (centre - min(limits))) ** 2
        above += (share * (max(limits) - centre)) ** 2
        variance += (share * slope(scale) * (math.nan if estimate.stderr is None else estimate.stderr)) ** 2
    stderr = None if math.isnan(variance) else math.sqrt(variance)
    return Estimate(sum(each.n for _, each, _ in parts), mean, stderr, mean - math.sqrt(below), mean + math.sqrt(above))

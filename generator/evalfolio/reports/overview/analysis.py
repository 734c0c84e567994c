"""Variants across suites: one weighted score each, and any two compared on the suites that both ran."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalfolio.reports.ranking.analysis import Ranking, Standing
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.history import SuiteHistory
from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale
from evalfolio.runs.summary import Total, add_totals
from evalfolio.stats.arrays import Floats
from evalfolio.stats.certainty import DEFAULT_MARGIN, Certainty, assess_certainty
from evalfolio.stats.families import Corrected, correct, correct_ranking
from evalfolio.stats.intervals import Estimate
from evalfolio.stats.resampling import Bootstrap, bootstrap
from evalfolio.stats.verdict import Decision, decide, typical_change

OVERALL = Scale("overall score", (0, 1), is_rate=True)
"""0 is the worst score on every suite and 1 the best."""
MAX_PAIRED = 10

Weights = Mapping[str, float]
"""By suite. One that is not named weighs 1."""


class OverallComparison:
    """Variant B against variant A. Each side holds its run of each suite."""

    def __init__(self, a: Mapping[str, Run], b: Mapping[str, Run], weights: Weights, metric: str | None = None) -> None:
        self.a, self.b, self.weights = a, b, weights
        self.variants = next(iter(a.values())).variant, next(iter(b.values())).variant
        self.rule = next(iter(b.values())).rule
        shared = {name: Comparison(a[name], b[name], metric) for name in sorted(a) if name in b}
        reasons = {name: f"{self.variants[name in a]} did not run it" for name in a.keys() ^ b.keys()}
        reasons |= {name: why for name, each in shared.items() if (why := _why_unpaired(each, weights.get(name, 1)))}
        reasons |= _counted_elsewhere({name: (a[name], b[name]) for name in shared if name not in reasons})
        self.left_out = dict(sorted(reasons.items()))
        """Suite to reason."""
        self.suites = {name: each for name, each in shared.items() if name not in reasons}
        self.shares = _shares(self.suites, weights)
        self.paired = sum(len(each.effect.differences) for each in self.suites.values())

    @cached_property
    def means(self) -> tuple[float | None, float | None]:
        """The overall scores of A and B over the paired cases."""
        effects = [(self.shares[name], each.effect) for name, each in self.suites.items()]
        before = sum(share * _scaled(effect.mean_a or 0, effect.scale) for share, effect in effects)
        after = sum(share * _scaled(effect.mean_b or 0, effect.scale) for share, effect in effects)
        return (before, after) if effects else (None, None)

    @cached_property
    def decision(self) -> Decision:
        """Flipping the signs of the weighted differences flips cases within their suites: a stratified test."""
        unequal = {name: each for name, pair in self.suites.items() if (each := pair.effect.balanced) is not None}
        balanced = self._weigh(unequal) if unequal else None
        decision = decide(self._weigh({}), self._reach, self.rule, balanced=balanced, padding=self._padding)
        if decision.low is None or decision.high is None:
            return decision
        return replace(decision, low=max(decision.low, -1), high=min(decision.high, 1))

    @property
    def p_at_worst(self) -> float:
        return self.decision.p

    @cached_property
    def bootstrap(self) -> Bootstrap | None:
        if not self.suites:
            return None
        resampled = bootstrap(self._weigh({}), always_resample=self.rule.name == "bootstrap")
        return replace(resampled, low=max(resampled.low, -1), high=min(resampled.high, 1))

    @cached_property
    def certainty(self) -> Certainty:
        return assess_certainty(self._weigh({}), self.decision, self._reach, DEFAULT_MARGIN, 0, False)

    @cached_property
    def by_suite(self) -> dict[str, Corrected]:
        """Each suite's own verdict, as one family."""
        return dict(zip(self.suites, correct([each.decision for each in self.suites.values()]), strict=True))

    def suites_where(self, verdict: str) -> list[str]:
        return [name for name, corrected in self.by_suite.items() if corrected.verdict == verdict]

    @cached_property
    def _case_weights(self) -> dict[str, float]:
        """Per suite, what each of its cases counts for, where the average case counts 1."""
        return {
            name: self.shares[name] * self.paired / len(each.effect.differences) for name, each in self.suites.items()
        }

    @property
    def _reach(self) -> float:
        """The largest that a weighted difference can be."""
        return max(self._case_weights.values(), default=1)

    @property
    def _padding(self) -> float:
        """The typical change of the suite where it weighs most, which is where an unseen one would matter."""
        sizes = (
            self._case_weights[name] * typical_change(each.effect.gains * abs(_slope(each.effect.scale)), 1)
            for name, each in self.suites.items()
        )
        return max(sizes, default=1)

    def _weigh(self, instead: Mapping[str, Floats]) -> Floats:
        """Every case's difference, scaled so that their plain mean is the difference in overall score."""
        parts = [
            instead.get(name, each.effect.differences) * (self._case_weights[name] * _slope(each.effect.scale))
            for name, each in self.suites.items()
        ]
        return np.concatenate([np.empty(0), *parts])


@dataclass(frozen=True)
class OverallStanding:
    variant: str
    estimate: Estimate
    """A missing suite counts as its worst score, and then there is no interval."""
    at_best: float
    """The score if every missing suite had got its best."""
    runs: list[Run]
    """Those that count."""
    missing: list[str]
    rank: int = 0

    def total(self, values: Callable[[Run], Total]) -> Total:
        return add_totals([values(run) for run in self.runs])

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
        reasons = {name: why for name, each in rankings.items() if (why := _why_unranked(each, weights.get(name, 1)))}
        reasons |= _counted_elsewhere({name: each.runs for name, each in rankings.items() if name not in reasons})
        usable = {
            name: {each.run.variant for each in rankings[name].ranked} for name in rankings if name not in reasons
        }
        counted = _largest_league(usable)
        reasons |= {name: "none of the ranked variants ran it" for name in usable if name not in counted}
        self.left_out = dict(sorted(reasons.items()))
        """Suite to reason."""
        self.shares = _shares(sorted(counted), weights)
        self._variants = {variant for name in counted for variant in usable[name]}

    @cached_property
    def standings(self) -> list[OverallStanding]:
        """Best first."""
        merits = [(-round(each.estimate.mean or 0, 12), each) for each in map(self._score, sorted(self._variants))]
        merits.sort(key=lambda pair: pair[0])
        order = [merit for merit, _ in merits]
        return [replace(each, rank=order.index(merit) + 1) for merit, each in merits]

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
        cells = [(name, pair.decision) for each in self.against_leader.values() for name, pair in each.suites.items()]
        family = correct([decision for _, decision in cells])
        return sorted({name for (name, _), each in zip(cells, family, strict=True) if each.verdict == "better"})

    def _score(self, variant: str) -> OverallStanding:
        cells = {name: cell for name, cell in self.cells[variant].items() if name in self.shares and cell.rank}
        missing = [name for name in self.shares if name not in cells]
        parts = [(self.shares[name], cell.estimate, self.rankings[name].scale) for name, cell in cells.items()]
        estimate = _weighted_mean(parts)
        at_best = (estimate.mean or 0) + sum(self.shares[name] for name in missing)
        shown = Estimate(estimate.n, estimate.mean) if missing else estimate
        return OverallStanding(variant, shown, at_best, [cell.run for cell in cells.values()], missing)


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


def _why_unpaired(comparison: Comparison, weight: float) -> str | None:
    if weight and comparison.obstacle:
        return comparison.obstacle
    why = _why_unscaled(comparison.effect.scale, weight)
    return why or (None if len(comparison.effect.differences) else "no unedited case has a score on both sides")


def _why_unranked(ranking: Ranking, weight: float) -> str | None:
    if len(ranking.runs) < 2:
        return "only one variant ran it"
    if weight and all(run.is_summary_only for run in ranking.runs):
        return "it has only summary figures, with no cases"
    if weight and len(ranking.ranked) < 2:
        return "no two variants have scores for the same cases from the same grader"
    return _why_unscaled(ranking.scale, weight)


def _why_unscaled(scale: Scale, weight: float) -> str | None:
    if not weight:
        return "its weight is 0"
    return None if scale.range else f"{scale.name} has no range; state one in evalfolio.toml"


def _counted_elsewhere(suites: Mapping[str, Sequence[Run]]) -> dict[str, str]:
    """The suites whose cases a larger group already holds, with the reason."""
    members = {name: {part for run in runs for part in run.header.includes} for name, runs in suites.items()}
    holders: dict[str, str] = {}
    reasons = {}
    for name in sorted(members, key=lambda name: (-len(members[name]), name)):
        if name in holders:
            reasons[name] = f"counted as part of {holders[name]}"
        elif overlap := members[name] & holders.keys():
            reasons[name] = f"it shares {min(overlap)} with {holders[min(overlap)]}"
        else:
            holders |= dict.fromkeys([name, *members[name]], name)
    return reasons


def _largest_league(entrants: Mapping[str, set[str]]) -> set[str]:
    """The most suites that are linked by common variants. Variants that never meet cannot share a ranking."""
    leagues: list[tuple[set[str], set[str]]] = []
    for name, variants in entrants.items():
        linked = [league for league in leagues if league[1] & variants]
        leagues = [league for league in leagues if not league[1] & variants]
        leagues.append(({name}.union(*(each[0] for each in linked)), variants.union(*(each[1] for each in linked))))
    return max(leagues, key=lambda league: (len(league[0]), len(league[1])))[0] if leagues else set()


def _shares(suites: Iterable[str], weights: Weights) -> dict[str, float]:
    stated = {name: weights.get(name, 1) for name in suites}
    total = sum(stated.values())
    return {name: weight / total for name, weight in stated.items()}


def _slope(scale: Scale) -> float:
    return (-1 if scale.lower_is_better else 1) / (scale.span or 1)


def _scaled(score: float, scale: Scale) -> float:
    return (score - (scale.worst or 0)) * _slope(scale)


def _weighted_mean(parts: Sequence[tuple[float, Estimate, Scale]]) -> Estimate:
    """Suites are independent, so the distances to their own intervals' limits add as squares."""
    mean = below = above = variance = 0.0
    for share, estimate, scale in parts:
        centre = _scaled(estimate.mean or 0, scale)
        limits = [_scaled(limit, scale) for limit in (estimate.low, estimate.high) if limit is not None] or [0, 1]
        mean += share * centre
        below += (share * (centre - min(limits))) ** 2
        above += (share * (max(limits) - centre)) ** 2
        variance += (share * _slope(scale) * (math.nan if estimate.stderr is None else estimate.stderr)) ** 2
    stderr = None if math.isnan(variance) else math.sqrt(variance)
    return Estimate(sum(each.n for _, each, _ in parts), mean, stderr, mean - math.sqrt(below), mean + math.sqrt(above))

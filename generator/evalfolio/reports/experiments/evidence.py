"""What a decision about cost rests on: a paired comparison on chosen cases, as one of a family."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from evalfolio.runs.comparison import Comparison, confirmed_drops, p_of_win
from evalfolio.runs.effect import Effect
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Indices
from evalfolio.stats.certainty import margin_of
from evalfolio.stats.families import Corrected, correct, correct_for_pick
from evalfolio.stats.intervals import ALPHA, Z
from evalfolio.stats.verdict import Decision, padded_interval

_NO_CASES = np.empty(0, np.intp)


@dataclass(frozen=True)
class Contest:
    """B against A in the deciding metric, as scored and with either side's missing results at the worst score."""

    comparison: Comparison
    effect: Effect
    b_at_worst: Effect | None
    """None where B lacks nothing."""
    a_at_worst: Effect | None
    """The same for A, with the sides swapped: A minus B."""
    cases: Indices | None = None
    """The cases of A that count, if not all."""

    def among(self, in_a: Indices, in_b: Indices) -> "Contest":
        """On some cases only, given as each run's own indices."""
        b_at_worst = self.b_at_worst.among_a(in_a) if self.b_at_worst else None
        a_at_worst = self.a_at_worst.among_a(in_b) if self.a_at_worst else None
        return Contest(self.comparison, self.effect.among_a(in_a), b_at_worst, a_at_worst, in_a)

    def on_its_cases(self, effect: Effect | None) -> Effect | None:
        """Another effect of the same two runs. None if it has no pair among the cases that count."""
        if effect is not None and self.cases is not None:
            effect = effect.among_a(self.cases)
        return effect if effect is not None and len(effect.differences) else None

    @property
    def decision_at_worst(self) -> Decision:
        """The decision, with the p that it would have if the winner's missing results had got the worst score."""
        decision = self.effect.decision
        winner_at_worst = self.b_at_worst if decision.verdict == "better" else self.a_at_worst
        if not decision.is_clear or winner_at_worst is None:
            return decision
        return replace(decision, p=p_of_win(decision, winner_at_worst.decision))

    @cached_property
    def worse_metrics(self) -> list[str]:
        """The other metrics on which B is worse. As in a diff, they are corrected as a family of their own."""
        effects = [each for each in map(self.on_its_cases, self.comparison.other_effects) if each]
        return [effect.scale.name for effect in confirmed_drops(effects)]

    @cached_property
    def unproven_metrics(self) -> list[str]:
        """A's other metrics in which B lacks so many scores that they alone could hide a loss of the margin."""
        comparison, a, b = self.comparison, self.comparison.a, self.comparison.b
        names = []
        for name, scale in a.scales.items():
            if name != comparison.metric_a and np.isnan(b.scores(name)).any():
                effect = comparison.measure(scale, a.scores(name), b.scores(name))
                scored, at_worst = self.on_its_cases(effect), self.on_its_cases(effect.at_worst(_NO_CASES))
                if at_worst and _hidden_loss(scored, at_worst) > (margin_of(scale.span, scale.margin) or 0):
                    names.append(name)
        return names

    @property
    def spares_other_metrics(self) -> bool:
        return not self.worse_metrics and not self.unproven_metrics

    def rules_out_loss(self, family: int) -> bool:
        """Whether B is no worse than the margin, even if its missing results had got the worst score."""
        return all(is_no_worse(each, family) for each in (self.effect, self.b_at_worst) if each)


@dataclass(frozen=True)
class Evidence:
    """A contest with its verdict as one of a family, and what B costs more."""

    contest: Contest
    corrected: Corrected

    @property
    def comparison(self) -> Comparison:
        return self.contest.comparison

    @property
    def effect(self) -> Effect:
        return self.contest.effect

    @cached_property
    def is_no_worse(self) -> bool:
        return self.corrected.verdict == "better" or self.contest.rules_out_loss(self.corrected.family)

    @property
    def worse_metrics(self) -> list[str]:
        return self.contest.worse_metrics

    @cached_property
    def cost(self) -> Effect | None:
        return self.contest.on_its_cases(self.comparison.cost)

    @cached_property
    def llm_calls(self) -> Effect | None:
        return self.contest.on_its_cases(self.comparison.llm_calls)

    @cached_property
    def latency(self) -> Effect | None:
        return self.contest.on_its_cases(self.comparison.latency)


def contest_of(a: Run, b: Run, metric: str | None) -> Contest:
    comparison = Comparison(a, b, metric)
    swapped = Comparison(b, a, comparison.metric)
    return Contest(comparison, comparison.effect, _b_at_worst(comparison), _b_at_worst(swapped))


def weigh_family(contests: Sequence[Contest]) -> list[Evidence]:
    """With Holm's correction."""
    family = correct([each.decision_at_worst for each in contests])
    return [_evidence(contest, corrected) for contest, corrected in zip(contests, family, strict=True)]


def weigh_pick(contest: Contest, family: int) -> Evidence:
    """For a contest that the results chose, out of `family` that they could have."""
    return _evidence(contest, correct_for_pick(contest.decision_at_worst, family))


def _evidence(contest: Contest, at_worst: Corrected) -> Evidence:
    decision = contest.effect.decision
    rests_on_missing = decision.p <= ALPHA < at_worst.decision.p
    return Evidence(contest, replace(at_worst, decision=decision, rests_on_missing=rests_on_missing))


def _hidden_loss(scored: Effect | None, at_worst: Effect) -> float:
    """Per case, what the missing scores would take away."""
    seen = float(scored.gains.sum()) if scored else 0
    return (seen - float(at_worst.gains.sum())) / len(at_worst.gains)


def _b_at_worst(comparison: Comparison) -> Effect | None:
    """An experiment's runs are meant to have the same cases, so one that B lacks is missing even if B is complete."""
    lacking = comparison.pairing.removed
    if len(lacking) == 0 and not comparison.b.lacks_scores(comparison.metric):
        return None
    return comparison.effect.at_worst(lacking)


def is_no_worse(effect: Effect, family: int) -> bool:
    """Whether B is no worse than the margin even when the intervals are widened for a family of this size."""
    decision, scale = effect.decision, effect.scale
    if decision.low is None or decision.high is None or not effect.certainty.no_worse:
        return False
    intervals = [(decision.low, decision.high)]
    if scale.span:
        intervals.append(padded_interval(effect.differences, scale.span))
    widening = NormalDist().inv_cdf(1 - ALPHA / 2 / max(family, 1)) / Z
    loss = -float(effect.gains.mean())
    largest = max(high if scale.lower_is_better else -low for low, high in intervals)
    return family <= 1 or loss + (largest - loss) * widening < (effect.certainty.margin or 0)

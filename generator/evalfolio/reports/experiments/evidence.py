"""What a decision about cost rests on: a paired comparison on chosen cases, as one of a family."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

from evalfolio.runs.comparison import Comparison
from evalfolio.runs.effect import Effect
from evalfolio.stats.arrays import Indices
from evalfolio.stats.families import Corrected
from evalfolio.stats.intervals import ALPHA, Z
from evalfolio.stats.verdict import padded_interval


@dataclass(frozen=True)
class Evidence:
    """B against A in the deciding metric, with what B costs more."""

    comparison: Comparison
    effect: Effect
    corrected: Corrected
    cases: Indices | None = None
    """The cases of A that count, if not all."""

    @cached_property
    def cost(self) -> Effect | None:
        return self._chosen(self.comparison.cost)

    @cached_property
    def llm_calls(self) -> Effect | None:
        return self._chosen(self.comparison.llm_calls)

    @cached_property
    def latency(self) -> Effect | None:
        return self._chosen(self.comparison.latency)

    def _chosen(self, effect: Effect | None) -> Effect | None:
        if effect is not None and self.cases is not None:
            effect = effect.among_a(self.cases)
        return effect if effect is not None and len(effect.differences) else None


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

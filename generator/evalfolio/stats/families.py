"""Several comparisons as one family, in which the chance of any false verdict is limited."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Protocol, TypeVar

from evalfolio.stats.intervals import ALPHA
from evalfolio.stats.verdict import Decision, Verdict

Contestant = TypeVar("Contestant")


class Contest(Protocol):
    """B against A, as far as a ranking needs to know it."""

    @property
    def decision(self) -> Decision: ...

    @property
    def p_at_worst(self) -> float:
        """The p-value of the verdict, had the winner's missing results got the worst score."""


@dataclass(frozen=True, slots=True)
class Corrected:
    """A decision as one of a family of comparisons."""

    decision: Decision
    p: float | None
    """Adjusted. None where there were too few cases to count."""
    family: int
    rests_on_missing: bool = False
    """The verdict would not hold if the winner's missing results had got the worst score."""

    @property
    def verdict(self) -> Verdict:
        """What flags, ranks and recommendations may rely on."""
        return "no evidence" if self.unconfirmed else self.decision.verdict

    @property
    def unconfirmed(self) -> bool:
        """The pair alone has a verdict, which does not meet the family's stricter bar."""
        misses_bar = self.family > 1 and self.p is not None and self.p > ALPHA
        return self.decision.is_clear and (misses_bar or self.rests_on_missing)

    def mirrored(self) -> "Corrected":
        return Corrected(self.decision.mirrored(), self.p, self.family, self.rests_on_missing)


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def correct(decisions: Sequence[Decision]) -> list[Corrected]:
    """By Holm's method. Decisions on too few cases are no members of the family."""
    return _correct(decisions, [decision.p for decision in decisions], untested=0)


def correct_for_pick(decision: Decision, family: int) -> Corrected:
    """A comparison that was chosen after seeing the results stands for all that could have been chosen."""
    return Corrected(decision, None if decision.verdict == "not enough cases" else min(1, decision.p * family), family)


def correct_ranking(
    best_first: Sequence[Contestant], in_full: int, compare: Callable[[Contestant, Contestant], Contest | None]
) -> dict[tuple[Contestant, Contestant], Corrected]:
    """Keyed (A, B), both ways round: all pairs of the best `in_full`, and the leader with everyone.

    The scores chose these pairs, so the correction also counts those that were not tested. `compare` gives None for a
    pair that is not like for like.
    """
    chosen = [*combinations(best_first[:in_full], 2), *((best_first[0], other) for other in best_first[in_full:])]
    pairs, decisions, p_values = [], [], []
    for a, b in chosen:
        if contest := compare(a, b):
            pairs.append((a, b))
            decisions.append(contest.decision)
            p_values.append(contest.p_at_worst)
    untested = len(best_first) * (len(best_first) - 1) // 2 - len(chosen)
    corrected = {}
    for (a, b), each, p in zip(pairs, _correct(decisions, p_values, untested), p_values, strict=True):
        corrected[a, b] = replace(each, rests_on_missing=True) if p > ALPHA >= each.decision.p else each
        corrected[b, a] = corrected[a, b].mirrored()
    return corrected


def _correct(decisions: Sequence[Decision], p_values: Sequence[float], untested: int) -> list[Corrected]:
    counted = [index for index, decision in enumerate(decisions) if decision.verdict != "not enough cases"]
    family = [p_values[index] for index in counted] + [1.0] * untested
    adjusted = dict(zip(counted, holm(family), strict=False))
    return [Corrected(decision, adjusted.get(index), len(family)) for index, decision in enumerate(decisions)]

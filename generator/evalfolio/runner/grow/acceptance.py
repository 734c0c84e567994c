"""Whether a candidate replaces the current version."""

import numpy as np

from evalfolio.render import numbers, phrases
from evalfolio.runner.suite.suites import Grow
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.effect import Effect
from evalfolio.runs.run import Run
from evalfolio.runs.spending import COST, LLM_CALLS
from evalfolio.stats.spread import median_of
from evalfolio.text import count

_TIE = 1e-9


def pass_rates(run: Run) -> dict[str, float]:
    """The share of each case's repetitions that passed. Cases that were not scored are left out."""
    rates = run.summary.primary.case_pass_rates.tolist() if run.summary.primary else []
    return {case: rate for case, rate in zip(run.columns.cases, rates, strict=False) if not np.isnan(rate)}


def mean_pass_rate(run: Run) -> float | None:
    rates = pass_rates(run)
    return sum(rates.values()) / len(rates) if rates else None


def compare_passes(before: Run, after: Run) -> Effect:
    return Comparison(before, after).measure(numbers.RATE, before.passes, after.passes)


def median_cost(run: Run) -> float | None:
    return median_of(run.costs)


def median_calls(run: Run) -> float | None:
    return median_of(run.columns.measure("llm_calls"))


def judge(current: Run, candidate: Run, grow: Grow) -> tuple[bool, str]:
    """Whether the candidate passes the gate, and why."""
    if hidden := len(pass_rates(current).keys() - pass_rates(candidate).keys()):
        return False, f"{count(hidden, 'gate case')} went unscored, which could hide a regression."
    effect = compare_passes(current, candidate)
    decision = effect.decision
    change = decision.difference or 0
    rates = f"{numbers.percent(effect.mean_a)} to {numbers.percent(effect.mean_b)}"
    if decision.n < len(pass_rates(candidate)):
        rates += f" on the {count(decision.n, 'case')} that both have a score for"
    if grow.rule == "better" and decision.verdict != "better":
        return False, f"Not shown to be better at the gate: {phrases.change_phrase(decision, numbers.RATE)}."
    if decision.verdict == "worse" or (grow.rule == "no_regression" and change < -_TIE):
        return False, f"The gate pass rate fell from {rates}."
    if abs(change) <= _TIE:
        return _break_tie(current, candidate, grow)
    if change > 0:
        return True, f"The gate pass rate rose from {rates}."
    return True, f"No evidence of a drop from {rates}."


def _break_tie(current: Run, candidate: Run, grow: Grow) -> tuple[bool, str]:
    """The cheaper wins, and at the same cost the candidate does, since it fixed something."""
    measures = [LLM_CALLS] if grow.minimise == "llm_calls" else [COST, LLM_CALLS]
    for measure in measures:
        # The bill follows the mean: a median would overlook a few very dear cases.
        spent = Comparison(current, candidate).measure(
            measure.scale, measure.values(current), measure.values(candidate)
        )
        before, after = spent.mean_a, spent.mean_b
        if before is not None and after is not None:
            is_dearer = after > before * (1 + _TIE)
            scale = measure.scale
            figures = f"mean {scale.name} {numbers.score(after, scale)} against {numbers.score(before, scale)}"
            return not is_dearer, f"Tied at the gate, and {'dearer' if is_dearer else 'no dearer'}: {figures}."
    return True, "Tied at the gate, with no cost known to decide by."

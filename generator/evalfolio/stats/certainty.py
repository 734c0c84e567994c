"""How much a comparison without a verdict does establish, and how many cases would settle it."""

import math
from dataclasses import dataclass

import numpy as np

from evalfolio.stats.arrays import Floats
from evalfolio.stats.resampling import tolerance
from evalfolio.stats.verdict import MIN_CASES, Decision, padded_interval, without_rounding_noise

DEFAULT_MARGIN = 0.05
"""As a share of the metric's range."""

_POWER_80 = 2.8


@dataclass(frozen=True, slots=True)
class Certainty:
    margin: float | None
    """The smallest difference that matters."""
    equivalent: bool
    no_worse: bool
    cases_needed: int | None
    """To detect a difference of `margin` four times out of five."""
    detectable: float | None
    """The smallest difference that these cases would detect that often."""


def margin_of(span: float | None, stated: float | None) -> float | None:
    """The smallest difference that matters. None for a metric that has no range and states none."""
    return stated or (span and DEFAULT_MARGIN * span)


def assess_certainty(
    differences: Floats,
    decision: Decision,
    span: float | None,
    margin: float | None,
    step: float,
    lower_is_better: bool,
) -> Certainty:
    """`step` is the smallest change that a case's score can make, or 0 if scores are continuous."""
    margin = margin_of(span, margin)
    n = len(differences)
    differences = without_rounding_noise(differences, span)
    spread = float(differences.std(ddof=1)) if n > 1 and np.ptp(differences) > tolerance(differences) else 0
    above, below = _stays_within(differences, decision, span, margin) if margin else (False, False)
    equivalent, no_worse = above and below, below if lower_is_better else above
    needed = cases_needed(spread, margin, step) if spread and margin else None
    detectable = detectable_change(spread, n, step) if spread and n > 2 else None
    return Certainty(margin, equivalent, no_worse, needed, detectable)


def _stays_within(differences: Floats, decision: Decision, span: float | None, margin: float) -> tuple[bool, bool]:
    """Whether the difference is surely above -margin, and whether it is surely below +margin."""
    if decision.low is None or decision.high is None:
        return False, False
    low, high = padded_interval(differences, span) if span else (decision.low, decision.high)
    return min(decision.low, low) > -margin, max(decision.high, high) < margin


def cases_needed(spread: float, difference: float, step: float) -> int:
    needed = max(MIN_CASES, math.ceil((_POWER_80 * spread / difference) ** 2 + 2 * step / difference + 2 - 1e-9))
    return int(_two_digits(needed))


def detectable_change(spread: float, n: int, step: float) -> float:
    return _two_digits((step + math.sqrt(step * step + (n - 2) * (_POWER_80 * spread) ** 2)) / (n - 2))


def _two_digits(value: float) -> float:
    """These are rules of thumb, and more digits would claim a precision that they lack."""
    return float(f"{value:.2g}")

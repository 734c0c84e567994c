"""95% intervals for one run's means."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from evalfolio.stats.arrays import Floats

ALPHA = 0.05
Z = 1.959963984540054


@dataclass(frozen=True, slots=True)
class Estimate:
    n: int
    """Cases, never results."""
    mean: float | None = None
    stderr: float | None = None
    low: float | None = None
    high: float | None = None


def wilson(rate: float, n: int) -> tuple[float, float]:
    centre = rate + Z * Z / (2 * n)
    reach = Z * math.sqrt(max(rate * (1 - rate), 0) / n + Z * Z / (4 * n * n))
    shrink = 1 + Z * Z / n
    return (0.0 if rate <= 0 else (centre - reach) / shrink), (1.0 if rate >= 1 else (centre + reach) / shrink)


@cache
def t_quantile(freedom: int) -> float:
    """Student's two-sided 95% point. In the angle atan(t / sqrt(freedom)), the density is a power of the cosine."""
    angles = np.linspace(0, min(math.pi / 2, 10 / math.sqrt(freedom)), 8001)
    density = np.cos(angles) ** (freedom - 1)
    mass = np.concatenate([[0], np.cumsum(density[1:] + density[:-1])])
    return math.sqrt(freedom) * math.tan(np.interp((1 - ALPHA) * mass[-1], mass, angles))


def estimate_mean(case_means: Floats, bounds: tuple[float, float] | None, *, is_rate: bool) -> Estimate:
    """The Wilson interval for a pass rate, else a t interval within `bounds`. NaN cases are left out."""
    values = case_means[~np.isnan(case_means)]
    n = len(values)
    if n == 0:
        return Estimate(0)
    mean = float(values.sum()) / n
    stderr = math.sqrt(float(np.square(values - mean).sum()) / (n - 1) / n) if n > 1 else None
    if is_rate:
        return Estimate(n, mean, stderr, *wilson(mean, n))
    if stderr is None:
        return Estimate(n, mean)
    reach = t_quantile(n - 1) * stderr
    lowest, highest = bounds or (-math.inf, math.inf)
    return Estimate(n, mean, stderr, min(mean, max(mean - reach, lowest)), max(mean, min(mean + reach, highest)))

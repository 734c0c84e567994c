"""How a set of values is spread."""

from dataclasses import dataclass

import numpy as np

from evalfolio.stats.arrays import Floats


@dataclass(frozen=True, slots=True)
class Spread:
    """Of per-result values."""

    n: int
    mean: float
    median: float
    std: float | None
    min: float
    max: float
    p95: float


def spread_of(values: Floats) -> Spread | None:
    known = np.sort(values[~np.isnan(values)])
    if (n := len(known)) == 0:
        return None
    median, p95 = np.interp([0.5 * (n - 1), 0.95 * (n - 1)], np.arange(n), known).tolist()
    std = float(known.std(ddof=1)) if n > 1 else None
    return Spread(n, float(known.mean()), median, std, float(known[0]), float(known[-1]), p95)


def median_of(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else None

"""Lasting steps in a series of runs, from paired windows of cases."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evalfolio.stats.arrays import Floats
from evalfolio.stats.intervals import ALPHA
from evalfolio.stats.verdict import MIN_CASES

WINDOW = 10


@dataclass(frozen=True)
class Shift:
    index: int
    """Of the first run after the step."""
    z: float
    differences: Floats
    """Per case, the mean after minus the mean before; NaN where it was not seen on both sides."""

    @property
    def size(self) -> float:
        return float(np.nanmean(self.differences))


def find_shifts(scores: Floats, family: int = 1) -> list[Shift]:
    """Steps in a runs-by-cases matrix (NaN where absent), from paired windows, so a new case set is never one.

    `family` is the number of such matrices that are searched together.
    """
    runs = len(scores)
    windows = _Windows(scores)
    noise = _run_wide_variance(windows, runs)
    bar = NormalDist().inv_cdf(1 - ALPHA / 2 / family / max(runs - 1, 99))
    found: dict[int, float] = {}
    segments = [(0, runs)]
    while segments:
        start, end = segments.pop()
        best: tuple[float, tuple[int, int, int], float] | None = None
        for boundary in range(start + 1, end):
            window = max(start, boundary - WINDOW), boundary, min(end, boundary + WINDOW)
            total, squares, n = windows.sums(*window)
            weight = 1 / (boundary - window[0]) + 1 / (window[2] - boundary)
            if n < MIN_CASES or squares == 0:
                continue
            z = total / math.sqrt(squares + n * n * noise * weight)
            fit = abs(total) / math.sqrt(n * weight)
            if abs(z) >= bar and (best is None or fit > best[0]):
                best = fit, window, z
        if best:
            _, window, z = best
            found[window[1]] = z
            segments += [(start, window[1]), (window[1], end)]
    # Measured only now, so that no step's windows reach across another.
    edges = [0, *sorted(found), runs]
    return [
        Shift(at, found[at], windows.differences(max(start, at - WINDOW), at, min(end, at + WINDOW)))
        for start, at, end in zip(edges, edges[1:], edges[2:], strict=False)
    ]


class _Windows:
    def __init__(self, scores: Floats) -> None:
        self._totals = np.zeros((len(scores) + 1, scores.shape[1]))
        self._counts = np.zeros(self._totals.shape, np.int32)
        np.cumsum(np.nan_to_num(scores), axis=0, out=self._totals[1:])
        np.cumsum(~np.isnan(scores), axis=0, out=self._counts[1:])
        self._noise = 1e-9 * float(np.nanmax(np.abs(scores), initial=0))
        self._sums: dict[tuple[int, int, int], tuple[float, float, int]] = {}

    def differences(self, start: int, boundary: int, end: int) -> Floats:
        differences = self._mean(boundary, end) - self._mean(start, boundary)
        differences[np.abs(differences) <= self._noise] = 0
        return differences

    def sums(self, *window: int) -> tuple[float, float, int]:
        start, boundary, end = window
        if (start, boundary, end) not in self._sums:
            differences = self.differences(start, boundary, end)
            known = differences[~np.isnan(differences)]
            self._sums[start, boundary, end] = float(known.sum()), float(np.square(known).sum()), len(known)
        return self._sums[start, boundary, end]

    def _mean(self, start: int, end: int) -> Floats:
        counts = self._counts[end] - self._counts[start]
        means: Floats = (self._totals[end] - self._totals[start]) / np.where(counts > 0, counts, np.nan)
        return means


def _run_wide_variance(windows: _Windows, runs: int) -> float:
    """Of a shock shared by all of a run's cases, judged from the ordinary steps between neighbouring runs."""
    sums = [each for index in range(1, runs) if (each := windows.sums(index - 1, index, index + 1))[2] >= MIN_CASES]
    if len(sums) < 5:
        return 0.0
    total, squares, n = np.array(sums).T
    steps = total / n
    sampling = max(0.0, float(np.median((squares - total * steps) / (n * (n - 1)))))
    ordinary = steps[np.abs(steps) <= 4 * max(1.4826 * float(np.median(np.abs(steps))), math.sqrt(sampling))]
    return max(0.0, (float(np.square(ordinary).mean()) - sampling) / 2)

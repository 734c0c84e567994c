"""Cohen's kappa, with an interval."""

from dataclasses import dataclass

import numpy as np

from evalfolio.stats.arrays import Floats, Indices
from evalfolio.stats.intervals import ALPHA
from evalfolio.stats.resampling import RESAMPLES

_PADDING = 2
"""Imaginary cases spread over the confusion matrix, so that a kind of mistake that has not shown up still might."""


@dataclass(frozen=True, slots=True)
class Kappa:
    value: float
    low: float
    high: float


def cohen_kappa(confusion: Indices, cases: int) -> Kappa | None:
    """None where both sides gave everything one and the same grade, which chance alone explains.

    The interval comes from seeded Dirichlet draws of the matrix, with as much weight as there are cases.
    """
    results = int(confusion.sum())
    if results == 0 or confusion.diagonal().max() == results:
        return None
    value = float(_kappas(confusion[None] / results)[0])
    weights = confusion.ravel() * (cases / results) + _PADDING / confusion.size
    draws = np.random.default_rng(0).dirichlet(weights, RESAMPLES).reshape(-1, *confusion.shape)
    low, high = np.quantile(_kappas(draws), [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    return Kappa(value, min(low, value), max(high, value))


def _kappas(shares: Floats) -> Floats:
    observed = np.trace(shares, axis1=1, axis2=2)
    chance = (shares.sum(axis=1) * shares.sum(axis=2)).sum(axis=1)
    kappas: Floats = (observed - chance) / np.maximum(1 - chance, 1e-300)
    return kappas

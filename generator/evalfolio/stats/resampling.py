"""Seeded resampling of paired differences. The route depends on the data alone, so every page gets the same figures."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from evalfolio.stats.arrays import Floats, Mask
from evalfolio.stats.intervals import ALPHA, Z

EXACT_UP_TO = 13
SUBSETS = 9999
RESAMPLES = 2000

_CACHED_UP_TO = 1024
_SHARED_UP_TO = 4096
_BLOCK_WORDS = 1 << 20
_FEW_VALUES = 32
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little").astype(np.float64)

_Words = NDArray[np.uint64]

Sides = tuple[Floats, Floats]
"""Per case, the values of A and of B."""


@dataclass(frozen=True, slots=True)
class Bootstrap:
    low: float
    high: float
    p_positive: float
    """The share of resampled means above 0, which is not the chance that B is better."""
    p: float
    """Twice the share of resampled means that reach 0 from the other side."""
    approximate: bool = False
    """Computed from the moments, where there are so many cases that resampling would only add noise."""


def tolerance(differences: Floats) -> float:
    return 1e-9 * float(np.abs(differences).max(initial=0))


def is_nearly_normal(differences: Floats) -> bool:
    """Whether so many cases contribute that closed forms can stand in for resampling."""
    if len(differences) <= 1000:
        return False
    for values in (differences, differences - differences.mean()):
        squares = values * values
        if not squares.any() or squares.sum() ** 2 < 200 * np.square(squares).sum():
            return False
    return True


def half_means(differences: Floats, sides: Sides | None = None) -> Floats:
    """The sorted means over non-empty subsets of cases: all of them if few, else seeded random halves.

    Given the `sides` whose difference this is, it sums each side once, however many pairs that side is in.
    """
    noise = tolerance(differences)
    if sides and len(differences) <= _SHARED_UP_TO and tolerance(sides[0]) < 1e4 * noise:
        sums = _cached_sums(sides[1].tobytes()) - _cached_sums(sides[0].tobytes())
    else:  # Very long, or so nearly equal that subtracting their sums would leave only rounding.
        sums = _subset_sums(differences)
    sizes, filled = _subset_sizes(len(differences))
    means = sums[filled] / sizes
    means.sort()
    means[means.searchsorted(-noise) : means.searchsorted(noise, "right")] = 0
    return means


def _subset_sums(values: Floats) -> Floats:
    if (np.sign(values) == values).all():  # Passes and fails, or their differences: counting is ten times as fast.
        ups = _count_in_subsets(values > 0)
        return ups - _count_in_subsets(values < 0) if values.min() < 0 else ups
    n = len(values)
    octets = np.concatenate([values, np.zeros(-n % 8)]).reshape(-1, 8)
    used = np.flatnonzero(octets.any(axis=1))
    # A table of the 256 sums of each eight cases turns eight additions into one look-up.
    tables = np.einsum("ij,jk->ik", octets[used], _BITS)
    words = -(-n // 64)
    sums = []
    for bits in _cached_subsets(words, n <= EXACT_UP_TO) if n <= _CACHED_UP_TO else _subsets(words, every=False):
        subsets = 1 << n if n <= EXACT_UP_TO else bits.shape[1]
        sums.append(np.zeros(subsets))
        for row, table in zip(used.tolist(), tables, strict=True):
            sums[-1] += table.take(bits[row, :subsets], mode="clip")
    return np.concatenate(sums)


def _count_in_subsets(chosen: Mask) -> Floats:
    """How many of the chosen cases each subset holds."""
    n = len(chosen)
    words = -(-n // 64)
    mask = np.packbits(np.concatenate([chosen, np.zeros(-n % 64, np.bool_)]), bitorder="little").view("<u8")
    if n <= _CACHED_UP_TO:
        blocks: Iterable[_Words] = _cached_words(words, n <= EXACT_UP_TO)
    else:
        blocks = (block.T for block in _random_words(words, every=False))
    subsets = 1 << n if n <= EXACT_UP_TO else SUBSETS
    counts = [np.bitwise_count(block[:, :subsets] & mask[:, None]).sum(axis=0, dtype=np.int32) for block in blocks]
    return np.concatenate(counts).astype(np.float64)


@lru_cache(maxsize=256)
def _cached_sums(values: bytes) -> Floats:
    return _subset_sums(np.frombuffer(values))


def _random_words(words: int, *, every: bool) -> Iterator[_Words]:
    """A row per subset, whose bits say which cases it holds."""
    if every:
        yield np.arange(1 << EXACT_UP_TO, dtype="<u8")[:, None]
        return
    generator = np.random.PCG64(0)
    step = max(1, _BLOCK_WORDS // words)
    for start in range(0, SUBSETS, step):
        yield generator.random_raw((min(step, SUBSETS - start), words)).astype("<u8", copy=False)


@lru_cache(maxsize=5)
def _cached_words(words: int, every: bool) -> list[_Words]:
    """With a column per subset."""
    return [np.ascontiguousarray(block.T) for block in _random_words(words, every=every)]


def _subsets(words: int, *, every: bool) -> Iterator[NDArray[np.integer]]:
    """The same bits with a row per eight cases and a column per subset."""
    return (block.view(np.uint8).T for block in _random_words(words, every=every))


@lru_cache(maxsize=5)
def _cached_subsets(words: int, every: bool) -> list[NDArray[np.integer]]:
    return [np.ascontiguousarray(bits, np.intp) for bits in _subsets(words, every=every)]


@lru_cache(maxsize=128)
def _subset_sizes(n: int) -> tuple[Floats, NDArray[np.intp] | slice]:
    """Of the subsets that are not empty, and which those are."""
    sizes = _count_in_subsets(np.ones(n, np.bool_))
    filled = slice(None) if sizes.all() else np.flatnonzero(sizes)
    return sizes[filled], filled


def bootstrap(differences: Floats, *, always_resample: bool = False) -> Bootstrap:
    """The percentile 95% interval of the mean, over 2,000 resamples of the cases."""
    n = len(differences)
    if n > _CACHED_UP_TO and len((distinct := np.unique_counts(differences)).values) <= _FEW_VALUES:
        draws = np.random.default_rng(0).multinomial(n, distinct.counts / n, RESAMPLES)
        means = np.einsum("ij,j->i", draws, distinct.values) / n
    elif not always_resample and is_nearly_normal(differences):
        return _from_moments(differences)
    else:
        blocks = _cached_draws(n) if n <= _CACHED_UP_TO else _draws(n)
        means = np.concatenate([np.einsum("ij,j->i", block, differences) for block in blocks]) / n
    means[np.abs(means) <= tolerance(differences)] = 0
    means.sort()
    low, high = np.interp(np.array([ALPHA / 2, 1 - ALPHA / 2]) * (RESAMPLES - 1), np.arange(RESAMPLES), means)
    above, below = int(np.count_nonzero(means > 0)), int(np.count_nonzero(means < 0))
    return Bootstrap(float(low), float(high), above / RESAMPLES, min(1.0, 2 * (1 - max(above, below) / RESAMPLES)))


def _draws(n: int) -> Iterator[Floats]:
    """A row per resample: how often it drew each case."""
    generator = np.random.default_rng(0)
    step = max(1, (1 << 16) // n)
    for start in range(0, RESAMPLES, step):
        rows = min(step, RESAMPLES - start)
        drawn = generator.integers(0, n, (rows, n)) + n * np.arange(rows)[:, None]
        yield np.bincount(drawn.ravel(), minlength=rows * n).reshape(rows, n).astype(np.float64)


@lru_cache(maxsize=3)
def _cached_draws(n: int) -> list[Floats]:
    return [np.concatenate(list(_draws(n)))]


def _from_moments(differences: Floats) -> Bootstrap:
    mean = float(differences.mean())
    errors = differences - mean
    squares = errors * errors
    spread = math.sqrt(squares.sum())
    stderr = spread / len(differences)
    skew = float((squares * errors).sum()) / spread**3 * (Z * Z - 1) / 6
    above = NormalDist().cdf(mean / stderr)
    return Bootstrap(mean + stderr * (skew - Z), mean + stderr * (skew + Z), above, 2 * min(above, 1 - above), True)

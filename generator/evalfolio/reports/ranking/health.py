"""How well a suite's cases tell its variants apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal

import numpy as np

from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.summary import OUTCOMES, CaseOutcome, MetricSummary
from evalfolio.stats.arrays import Mask

CaseAgreement = Literal["all", "split", "none"]
"""Which of the runs pass a case."""

PASSED, FAILED, FLAKY = 1, 2, 4
OUTCOME_BITS: Final[dict[CaseOutcome, int]] = {"pass": PASSED, "partly": PASSED, "fail": FAILED, "flaky": FLAKY}
"""The outcomes that count. Partial credit reaches the threshold."""
FEWEST_RUNS: Final = 2
"""That must have such an outcome for a case."""
AGREEMENTS: Final[tuple[CaseAgreement, ...]] = tuple(
    "all" if bits == PASSED else "none" if bits == FAILED else "split" for bits in range(8)
)
"""Indexed by the bits of a case's outcomes, joined with OR. Pages look a choice of variants up in the same table."""


@dataclass(frozen=True)
class Health:
    """Counts of cases, among the unedited ones that at least two of the runs passed or failed."""

    cases: int
    nobody_passes: int
    everybody_passes: int
    split: int
    flaky: int
    """Some run both passed and failed them."""


def assess_health(metrics: Sequence[MetricSummary], grid: CaseGrid, edited: Mask) -> Health | None:
    bits_of_outcome = np.array([OUTCOME_BITS.get(outcome, 0) for outcome in OUTCOMES], np.uint8)
    joined, graded = np.zeros(len(grid.cases), np.uint8), np.zeros(len(grid.cases), np.intp)
    for metric in metrics:
        columns, bits = grid.columns_of(metric.run), bits_of_outcome[metric.outcomes]
        joined[columns] |= bits
        graded[columns] += bits != 0
    counted = joined[(graded >= FEWEST_RUNS) & ~edited]
    if len(counted) == 0:
        return None
    cases_by_bits = np.bincount(counted, minlength=len(AGREEMENTS)).tolist()

    def count(wanted: CaseAgreement) -> int:
        return sum(cases for agreement, cases in zip(AGREEMENTS, cases_by_bits, strict=True) if agreement == wanted)

    return Health(len(counted), count("none"), count("all"), count("split"), int(np.count_nonzero(counted & FLAKY)))

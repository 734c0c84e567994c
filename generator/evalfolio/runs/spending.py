"""What results spend, and which figure stands for their cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale
from evalfolio.stats.arrays import Floats


@dataclass(frozen=True)
class Measure:
    scale: Scale
    values: Callable[[Run], Floats]
    """Per result."""

    def is_known(self, run: Run) -> bool:
        return not np.isnan(self.values(run)).all()


def _spent(name: str, unit: str, values: Callable[[Run], Floats], noticeable: float = 0) -> Measure:
    return Measure(Scale(name, lower_is_better=True, unit=unit, noticeable=noticeable), values)


COST = _spent("cost", "usd", lambda run: run.costs)
ESTIMATED_COST = _spent("estimated cost", "usd", lambda run: run.costs)
TOKENS = _spent("tokens", "count", lambda run: run.tokens)
LLM_CALLS = _spent("LLM calls", "count", lambda run: run.columns.measure("llm_calls"))
LATENCY = _spent("latency", "seconds", lambda run: run.columns.measure("latency_s"), noticeable=0.01)

_KINDS_OF_TOKEN = ("input_tokens", "output_tokens")


def tokens_alike(runs: Sequence[Run]) -> Measure:
    """Unknown for a result that counts only its input or its output, if any of the runs counts the other too."""
    kinds = [kind for kind in _KINDS_OF_TOKEN if any(not np.isnan(run.columns.measure(kind)).all() for run in runs)]
    if not kinds:
        return TOKENS
    return Measure(TOKENS.scale, lambda run: np.sum([run.columns.measure(kind) for kind in kinds], axis=0))


def choose_cost_measure(runs: Sequence[Run], needed: int) -> Measure | None:
    """Dollars if `needed` of the runs have them, else tokens. Dollars count as estimated if any of them is."""
    if sum(map(COST.is_known, runs)) >= needed:
        return ESTIMATED_COST if any(run.summary.cost_is_estimated for run in runs) else COST
    return tokens_alike(runs) if sum(map(TOKENS.is_known, runs)) >= needed else None

"""Runs' figures per case and per variant: scores, stages, latency, tokens and costs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evalfolio.render.numbers import rounded
from evalfolio.reports.listing.data import run_entry
from evalfolio.runs.run import Run
from evalfolio.runs.summary import OUTCOMES, Total, add_totals
from evalfolio.stats.arrays import Floats

STAGES = ("run", "grading")
_UNITS = {"latency_s": "seconds", "run_cost_usd": "usd", "grading_cost_usd": "usd", "total_cost_usd": "usd"}
_COUNTS = ("results", "passed", "scored", "input_tokens", "output_tokens", "warnings")


@dataclass(frozen=True)
class Costs:
    run: Total
    grading: Total

    @property
    def total(self) -> Total:
        """Unknown if the run cost is. Grading that records no cost, as code does not, adds nothing."""
        run, grading = self.run, self.grading
        if run.value is None or grading.value is None:
            return run
        return Total(run.value + grading.value, min(run.known, run.of - grading.of + grading.known), run.of)

    def data(self) -> dict[str, Any]:
        totals = {"run": self.run, "grading": self.grading, "total": self.total}
        figures = {f"{name}_cost_usd": rounded(total.value, "usd") for name, total in totals.items()}
        return figures | {"cost_is_partial": self.total.is_partial}


def costs_of(runs: Sequence[Run]) -> Costs:
    graded = [run.summary.grading_cost for run in runs if run.summary.grading_cost.value is not None]
    return Costs(add_totals([run.summary.cost for run in runs]), add_totals(graded))


def variant_record(run: Run) -> dict[str, Any]:
    summary, measure = run.summary, run.columns.measure
    stages = {}
    for stage in STAGES:
        reused = measure(f"reused_{stage}")
        for word, value in (("executed", 0), ("reused", 1)):
            stages[f"{stage}_{word}"] = None if np.isnan(reused).all() else int(np.count_nonzero(reused == value))
    return {
        **run_entry(run),
        **stages,
        "mean_latency_s": rounded(summary.latency.mean, "seconds") if summary.latency else None,
        **{name: _whole(summary.total(measure(name)).value) for name in ("input_tokens", "output_tokens")},
        **costs_of([run]).data(),
        "warnings": int(np.nansum(measure("warnings"))),
    }


class CaseFigures:
    """Per case of one run. Score and latency are means over its repetitions; the rest are sums."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def records(self, cases: Sequence[int] | slice = slice(None)) -> Iterator[dict[str, Any]]:
        run = self.run
        picked = np.arange(len(run.columns.cases))[cases].tolist()
        columns: dict[str, list[Any]] = {"case": [run.columns.cases[case] for case in picked]}
        outcomes = run.summary.primary.outcomes[picked] if run.summary.primary else np.zeros(len(picked), np.uint8)
        columns["outcome"] = [OUTCOMES[code] for code in outcomes.tolist()]
        for stage in STAGES:
            shares = run.per_case(run.columns.measure(f"reused_{stage}"))[picked].tolist()
            columns[f"{stage}_stage"] = [_stage(share) for share in shares]
        for name, values in self._numbers.items():
            # Most columns have few distinct values, and rounding is the slow part.
            distinct, places = np.unique(values[picked], return_inverse=True)
            unit = _UNITS.get(name, "score")
            spelt = [_whole(value) if name in _COUNTS else rounded(value, unit) for value in distinct.tolist()]
            columns[name] = [spelt[place] for place in places.tolist()]
        start = {"run": run.id, "suite": run.suite, "variant": run.variant}
        return (start | dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    @cached_property
    def _numbers(self) -> dict[str, Floats]:
        run, measure = self.run, self.run.columns.measure
        scores = run.scores(run.primary)
        run_cost, grading_cost = self._sums(run.costs), self._sums(run.grading_costs)
        return {
            "score": run.per_case(scores),
            "results": np.diff(run.first_rows).astype(np.float64),
            "scored": run.case_counts(scores).astype(np.float64),
            "passed": self._sums(run.passes),
            "latency_s": run.per_case(measure("latency_s")),
            "input_tokens": self._sums(measure("input_tokens")),
            "output_tokens": self._sums(measure("output_tokens")),
            "run_cost_usd": run_cost,
            "grading_cost_usd": grading_cost,
            "total_cost_usd": run_cost + np.nan_to_num(grading_cost),
            "warnings": run.case_totals(measure("warnings")),
        }

    def _sums(self, values: Floats) -> Floats:
        return np.where(self.run.case_counts(values) > 0, self.run.case_totals(values), np.nan)


def _stage(reused_share: float) -> str | None:
    return {0.0: "executed", 1.0: "reused"}.get(reused_share, "mixed" if reused_share > 0 else None)


def _whole(value: float | None) -> int | None:
    return None if value is None or math.isnan(value) else int(value)

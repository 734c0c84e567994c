"""The JSON and CSV of the reports across suites."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from typing_extensions import TypedDict

from evalfolio.render.numbers import rounded, rounded_p
from evalfolio.render.shapes import (
    CorrectionData,
    EstimateData,
    bootstrap_data,
    corrected_data,
    correction_data,
    decision_data,
    estimate_data,
)
from evalfolio.reports.diff.data import CertaintyData, HeadlineData, certainty_data, headline_data
from evalfolio.reports.overview.analysis import OverallStanding, Overview
from evalfolio.reports.overview.comparison import OverallComparison
from evalfolio.reports.overview.weighing import OVERALL
from evalfolio.reports.ranking.data import PairData

_IN_CSV = (
    "suite",
    "a",
    "b",
    "metric",
    "weight",
    "share",
    "paired",
    "mean_a",
    "mean_b",
    "difference",
    "low",
    "high",
    "p",
)


class LeftOutData(TypedDict):
    suite: str
    reason: str


class OverallStandingData(EstimateData):
    rank: int
    variant: str
    at_best: float | None
    missing: list[str]
    cost_usd: float | None
    cost_is_partial: bool
    ranked_by: float | None
    """The score with the worst for each missing suite and result."""


class WeightData(TypedDict):
    suite: str
    weight: float
    share: float | None


class CountedSuite(WeightData):
    metric: str
    range: tuple[float, float] | None
    direction: Literal["higher", "lower"]


class CellData(EstimateData):
    suite: str
    metric: str | None
    variant: str
    id: str
    counted: bool


class OverviewData(TypedDict):
    variants: list[OverallStandingData]
    suites: list[CountedSuite]
    left_out: list[LeftOutData]
    cells: list[CellData]
    pairs: list[PairData]


class SuiteChange(WeightData, HeadlineData, CorrectionData):
    """On the suite's own scale."""


class OverallDiffData(HeadlineData, CertaintyData):
    """In units of overall score. `worse_metrics` are written as "METRIC on SUITE"."""

    variant_a: str
    variant_b: str
    rule: Literal["permutation", "bootstrap"]
    worse_suites: list[str]
    better_suites: list[str]
    suites: list[SuiteChange]
    left_out: list[LeftOutData]


def overview_data(overview: Overview) -> OverviewData:
    place = {each.variant: number for number, each in enumerate(overview.standings)}
    return {
        "variants": [_standing_data(each) for each in overview.standings],
        "suites": [_counted_suite(overview, name) for name in overview.shares],
        "left_out": _left_out_data(overview.left_out),
        "cells": list(_cells_data(overview)),
        "pairs": [
            {"a": a, "b": b, **corrected_data(pair)} for (a, b), pair in overview.pairs.items() if place[b] < place[a]
        ],
    }


def overview_records(data: OverviewData) -> list[Mapping[str, Any]]:
    return [*({"suite": None, "metric": OVERALL.name, **each} for each in data["variants"]), *data["cells"]]


def overall_diff_data(comparison: OverallComparison) -> OverallDiffData:
    suites = [_suite_change(comparison, name) for name in comparison.suites]
    effect = comparison.effect
    before, after = effect.means
    return {
        "a": comparison.variant_a,
        "b": comparison.variant_b,
        "metric": OVERALL.name,
        "added": sum(suite["added"] for suite in suites),
        "removed": sum(suite["removed"] for suite in suites),
        "edited": sum(suite["edited"] for suite in suites),
        "unscored": sum(suite["unscored"] for suite in suites),
        **decision_data(effect.decision),
        "mean_a": rounded(before),
        "mean_b": rounded(after),
        "sign_test_p": rounded_p(effect.decision.sign_test_p),
        "bootstrap": bootstrap_data(effect.bootstrap),
        "worse_metrics": [f"{each.scale.name} on {each.b.suite}" for each in comparison.worse_metrics],
        "variant_a": comparison.variant_a,
        "variant_b": comparison.variant_b,
        "rule": comparison.rule.name,
        **certainty_data(effect.certainty),
        "worse_suites": comparison.suites_where("worse"),
        "better_suites": comparison.suites_where("better"),
        "suites": suites,
        "left_out": _left_out_data(comparison.left_out),
    }


def overall_diff_records(data: OverallDiffData) -> list[Mapping[str, Any]]:
    rows: list[Mapping[str, Any]] = [data, *data["suites"]]
    return [{key: row.get(key) for key in (*_IN_CSV, "adjusted_p", "verdict")} for row in rows]


def _standing_data(standing: OverallStanding) -> OverallStandingData:
    return {
        "rank": standing.rank,
        "variant": standing.variant,
        **estimate_data(standing.estimate),
        "at_best": rounded(standing.at_best),
        "missing": standing.missing,
        "cost_usd": rounded(standing.cost.value, "usd"),
        "cost_is_partial": standing.cost.is_partial,
        "ranked_by": rounded(standing.assured),
    }


def _counted_suite(overview: Overview, name: str) -> CountedSuite:
    scale = overview.rankings[name].scale
    return {
        "suite": name,
        "metric": scale.name,
        "range": scale.range,
        "direction": scale.direction,
        "weight": overview.weights.get(name, 1.0),
        "share": rounded(overview.shares[name]),
    }


def _cells_data(overview: Overview) -> Iterator[CellData]:
    for name, ranking in overview.rankings.items():
        for cell in ranking.standings:
            yield {
                "suite": name,
                "metric": cell.metric,
                "variant": cell.run.variant,
                "id": cell.run.id,
                **estimate_data(cell.estimate),
                "counted": name in overview.shares and cell.rank is not None,
            }


def _suite_change(comparison: OverallComparison, name: str) -> SuiteChange:
    return {
        "suite": name,
        "weight": comparison.weights.get(name, 1.0),
        "share": rounded(comparison.shares[name]),
        **headline_data(comparison.suites[name]),
        **correction_data(comparison.by_suite[name]),
    }


def _left_out_data(reasons: Mapping[str, str]) -> list[LeftOutData]:
    return [{"suite": name, "reason": why} for name, why in reasons.items()]

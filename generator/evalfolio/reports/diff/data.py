"""The JSON and CSV of the report on one run against another."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from typing_extensions import TypedDict

from evalfolio.render.numbers import rounded
from evalfolio.render.shapes import (
    CorrectedData,
    CorrectionData,
    Count,
    EffectData,
    corrected_data,
    correction_data,
    effect_data,
)
from evalfolio.runs.comparison import CohortChange, CohortStatus, Comparison
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Indices
from evalfolio.stats.certainty import Certainty

_IN_CSV = (
    "paired",
    "mean_a",
    "mean_b",
    "difference",
    "low",
    "high",
    "p",
    "adjusted_p",
    "verdict",
    "wins",
    "losses",
    "ties",
)


class HeadlineData(EffectData):
    a: str
    b: str
    metric: str | None
    added: Count
    removed: Count
    edited: Count
    unscored: Count
    """Shared cases without a score on one side or both."""


class CertaintyData(TypedDict):
    margin: float | None
    """The smallest difference that matters."""
    equivalent: bool
    no_worse: bool
    cases_needed: Count | None
    detectable: float | None


class OtherMetricData(EffectData, CorrectionData):
    """One of the metrics that do not decide. They are corrected as one family."""


class CostChangeData(EffectData):
    kind: str
    """cost, estimated cost or tokens."""


class CohortChangeData(CorrectedData):
    tag: str
    status: CohortStatus
    mean_a: float | None
    mean_b: float | None


class SettingChangeData(TypedDict):
    name: str
    a: Any
    b: Any


class ChangedCases(TypedDict):
    regressed: list[str]
    improved: list[str]
    added: list[str]
    removed: list[str]
    edited: list[str]


class DiffData(HeadlineData, CertaintyData):
    """Run B minus run A."""

    suite: str
    variant_a: str
    variant_b: str
    rule: Literal["permutation", "bootstrap"]
    not_comparable: str | None
    """Why there can be no verdict."""
    metrics: dict[str, OtherMetricData]
    cost: CostChangeData | None
    llm_calls: EffectData | None
    latency_s: EffectData | None
    cohorts: list[CohortChangeData]
    settings: list[SettingChangeData]
    cases: ChangedCases
    cases_cut_short: bool


def headline_data(comparison: Comparison) -> HeadlineData:
    pairing = comparison.pairing
    return {
        "a": comparison.a.id,
        "b": comparison.b.id,
        "metric": comparison.metric,
        "added": len(pairing.added),
        "removed": len(pairing.removed),
        "edited": len(pairing.edited),
        "unscored": comparison.effect.unpaired,
        **effect_data(comparison.effect),
    }


def certainty_data(certainty: Certainty) -> CertaintyData:
    return {
        "margin": rounded(certainty.margin),
        "equivalent": certainty.equivalent,
        "no_worse": certainty.no_worse,
        "cases_needed": certainty.cases_needed,
        "detectable": certainty.detectable,
    }


def diff_data(comparison: Comparison, max_ids: int | None = None) -> DiffData:
    """`max_ids` limits each list of changed cases."""
    a, b, effect, pairing = comparison.a, comparison.b, comparison.effect, comparison.pairing
    cost, calls, latency = comparison.cost, comparison.llm_calls, comparison.latency
    regressed, improved = effect.in_b[effect.regressed], effect.in_b[effect.improved]
    longest = max(map(len, (regressed, improved, pairing.added, pairing.removed, pairing.edited)))

    def ids(run: Run, cases: Indices) -> list[str]:
        return [run.columns.cases[case] for case in cases[:max_ids].tolist()]

    return {
        **headline_data(comparison),
        "suite": b.suite,
        "variant_a": a.variant,
        "variant_b": b.variant,
        "rule": comparison.rule.name,
        "not_comparable": comparison.obstacle,
        **certainty_data(effect.certainty),
        "metrics": {
            each.scale.name: {**effect_data(each), **correction_data(corrected)}
            for each, corrected in comparison.other_metrics
        },
        "cost": {"kind": cost.scale.name, **effect_data(cost)} if cost else None,
        "llm_calls": effect_data(calls) if calls else None,
        "latency_s": effect_data(latency) if latency else None,
        "cohorts": [_cohort_data(change) for change in comparison.cohorts],
        "settings": [{"name": change.name, "a": change.a, "b": change.b} for change in comparison.settings],
        "cases": {
            "regressed": ids(b, regressed),
            "improved": ids(b, improved),
            "added": ids(b, pairing.added),
            "removed": ids(a, pairing.removed),
            "edited": ids(b, pairing.edited),
        },
        "cases_cut_short": max_ids is not None and longest > max_ids,
    }


def diff_records(data: DiffData) -> Iterator[dict[str, Any]]:
    def record(metric: str | None, figures: Mapping[str, Any], cohort: str | None = None) -> dict[str, Any]:
        whose = {"a": data["a"], "b": data["b"], "metric": metric, "cohort": cohort}
        return whose | {key: figures.get(key) for key in _IN_CSV}

    yield record(data["metric"], data)
    yield from (record(name, figures) for name, figures in data["metrics"].items())
    if data["cost"]:
        yield record(data["cost"]["kind"], data["cost"])
    if data["llm_calls"]:
        yield record("llm_calls", data["llm_calls"])
    if data["latency_s"]:
        yield record("latency_s", data["latency_s"])
    yield from (record(data["metric"], cohort, cohort["tag"]) for cohort in data["cohorts"])


def _cohort_data(change: CohortChange) -> CohortChangeData:
    return {
        "tag": change.tag,
        "status": change.status,
        "mean_a": rounded(change.effect.mean_a),
        "mean_b": rounded(change.effect.mean_b),
        **corrected_data(change.corrected),
    }

"""The JSON and CSV of the report on a sweep."""

from collections.abc import Iterator
from typing import Any, Literal

from typing_extensions import TypedDict

from evalfolio.render.numbers import rounded, rounded_per_result
from evalfolio.render.shapes import Count, Rate
from evalfolio.reports.experiments.data import EvidenceData, evidence_data
from evalfolio.reports.experiments.sweep.analysis import (
    Configuration,
    Confirmation,
    FactorEffect,
    Rival,
    Shortfall,
    Sweep,
    Workload,
)
from evalfolio.runs.designs import Spend


class FiguresData(TypedDict):
    """One configuration on some of the cases."""

    scored: Count
    pass_rate: Rate | None
    low: Rate | None
    high: Rate | None
    spend: float | None


class ConfigurationData(FiguresData):
    id: str
    variant: str
    factors: dict[str, str]
    tie_breaker: float | None
    eligible: bool
    shortfall: Shortfall | None


class HoldoutData(FiguresData):
    reaches_floor: bool | None


class RivalData(EvidenceData):
    """B is the pick."""

    no_worse: bool


class WorkloadData(TypedDict):
    """The suite, a tag or a case. Configurations go by their variants' names."""

    workload: str
    cases: Count
    pick: str | None
    runner_up: str | None
    best_effort: str | None
    """The nearest to qualifying, where none does."""
    confirmation: Confirmation | None
    pareto: list[str]
    against_runner_up: RivalData | None
    against_baseline: RivalData | None
    holdout: HoldoutData | None
    """The pick on the held-out cases."""
    configurations: list[ConfigurationData]


class FactorEffectData(TypedDict):
    factor: str
    level: str
    configurations: Count
    pass_rate: Rate | None
    spend: float | None


class SweepData(TypedDict):
    metric: str | None
    per: Literal["suite", "tag", "case"]
    min_pass_rate: Rate
    min_results: Count | None
    minimise: Spend
    tie_breaker: Spend
    baseline: str | None
    holdout: list[str]
    measure: str
    """What `spend` is. It differs from `minimise` where no result has a cost."""
    workloads: list[WorkloadData]
    factor_effects: list[FactorEffectData]


def sweep_data(sweep: Sweep) -> SweepData:
    design = sweep.design
    return {
        "metric": design.metric,
        "per": design.per,
        "min_pass_rate": design.min_pass_rate,
        "min_results": design.min_results,
        "minimise": design.minimise,
        "tie_breaker": design.tie_breaker,
        "baseline": sweep.baseline.variant if sweep.baseline else None,
        "holdout": design.holdout,
        "measure": sweep.measure.scale.name,
        "workloads": [_workload_data(sweep, each) for each in sweep.workloads],
        "factor_effects": [_factor_data(sweep, each) for each in sweep.factor_effects],
    }


def sweep_records(data: SweepData) -> Iterator[dict[str, Any]]:
    for workload in data["workloads"]:
        for each in workload["configurations"]:
            yield {
                "workload": workload["workload"],
                "measure": data["measure"],
                **{key: value for key, value in each.items() if key != "factors"},
                "picked": each["variant"] == workload["pick"],
                "on_front": each["variant"] in workload["pareto"],
                **{f"factor:{factor}": level for factor, level in each["factors"].items()},
            }


def _workload_data(sweep: Sweep, workload: Workload) -> WorkloadData:
    rivals = {each.role: _rival_data(each) for each in workload.rivals}
    holdout: HoldoutData | None = None
    if workload.holdout:
        holdout = {**_figures_data(sweep, workload.holdout), "reaches_floor": sweep.holds_out(workload)}
    return {
        "workload": workload.name,
        "cases": workload.cases,
        "pick": _name(workload.pick),
        "runner_up": _name(workload.runner_up),
        "best_effort": _name(workload.best_effort),
        "confirmation": workload.confirmation,
        "pareto": [each.run.variant for each in workload.front],
        "against_runner_up": rivals.get("runner-up"),
        "against_baseline": rivals.get("baseline"),
        "holdout": holdout,
        "configurations": [_configuration_data(sweep, each) for each in workload.configurations],
    }


def _name(configuration: Configuration | None) -> str | None:
    return configuration.run.variant if configuration else None


def _rival_data(rival: Rival) -> RivalData:
    return {**evidence_data(rival.evidence), "no_worse": rival.no_worse}


def _configuration_data(sweep: Sweep, each: Configuration) -> ConfigurationData:
    return {
        "id": each.run.id,
        "variant": each.run.variant,
        "factors": each.factors,
        **_figures_data(sweep, each),
        "tie_breaker": rounded_per_result(each.tie_breaker, sweep.tie_breaker.scale.unit),
        "eligible": each.shortfall is None,
        "shortfall": each.shortfall,
    }


def _figures_data(sweep: Sweep, each: Configuration) -> FiguresData:
    return {
        "scored": each.scored,
        "pass_rate": rounded(each.pass_rate.mean),
        "low": rounded(each.pass_rate.low),
        "high": rounded(each.pass_rate.high),
        "spend": rounded_per_result(each.spend, sweep.measure.scale.unit),
    }


def _factor_data(sweep: Sweep, effect: FactorEffect) -> FactorEffectData:
    return {
        "factor": effect.factor,
        "level": effect.level,
        "configurations": effect.configurations,
        "pass_rate": rounded(effect.pass_rate),
        "spend": rounded_per_result(effect.spend, sweep.measure.scale.unit),
    }

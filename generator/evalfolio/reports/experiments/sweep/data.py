"""The JSON and CSV of the report on a sweep."""

from collections.abc import Iterator
from typing import Any, Literal

from typing_extensions import TypedDict

from evalfolio.render.numbers import rounded, rounded_per_result
from evalfolio.render.shapes import Count, Rate
from evalfolio.reports.experiments.data import EvidenceData, evidence_data
from evalfolio.reports.experiments.sweep.analysis import Confirmation, FactorEffect, Rival, Sweep, Workload
from evalfolio.reports.experiments.sweep.configurations import Configuration, Shortfall
from evalfolio.reports.experiments.sweep.wording import objections
from evalfolio.runs.designs import Spend


class FiguresData(TypedDict):
    """One configuration on some of the cases."""

    scored: Count
    unscored: Count
    not_run: Count
    pass_rate: Rate | None
    low: Rate | None
    high: Rate | None
    at_worst: Rate | None
    """The pass rate if every unscored and not-run result had failed. Null if there is none."""
    spend: float | None
    """Per result. Null unless every result that spent something says how much."""


class ConfigurationData(FiguresData):
    id: str
    variant: str
    factors: dict[str, str]
    tie_breaker: float | None
    eligible: bool
    shortfall: Shortfall | None


class HoldoutData(FiguresData):
    reaches_floor: bool | None
    """At worst."""


class RivalData(EvidenceData):
    """B is the pick."""

    no_worse: bool
    """Than the margin, even if the pick's missing results had got the worst score."""


class WorkloadData(TypedDict):
    """The suite, a tag or a case. Configurations go by their variants' names."""

    workload: str
    cases: Count
    pick: str | None
    runner_up: str | None
    best_effort: str | None
    """The nearest to qualifying, where none does."""
    confirmation: Confirmation | None
    objections: list[str]
    """What speaks against the pick, in words."""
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
    at_worst: Rate | None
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
    average: Literal["mean", "median"]
    """How `spend` is averaged over results."""
    rules_of: str
    """The tool whose rules made the picks."""
    edited: list[str]
    """Cases that are not the same in every run, and are left out."""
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
        "average": sweep.method.average,
        "rules_of": sweep.method.tool,
        "edited": sweep.edited,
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
    checks = workload.checks
    rivals = {each.role: _rival_data(each) for each in checks.rivals}
    holdout: HoldoutData | None = None
    if checks.holdout:
        holdout = {**_figures_data(sweep, checks.holdout), "reaches_floor": checks.holdout_reaches_floor}
    return {
        "workload": workload.name,
        "cases": workload.cases,
        "pick": _name(workload.pick),
        "runner_up": _name(workload.runner_up),
        "best_effort": _name(workload.best_effort),
        "confirmation": workload.confirmation,
        "objections": list(objections(sweep, checks)),
        "pareto": [each.run.variant for each in workload.front],
        "against_runner_up": rivals.get("runner-up"),
        "against_baseline": rivals.get("baseline"),
        "holdout": holdout,
        "configurations": [_configuration_data(sweep, each) for each in workload.configurations],
    }


def _name(configuration: Configuration | None) -> str | None:
    return configuration.run.variant if configuration else None


def _rival_data(rival: Rival) -> RivalData:
    return {**evidence_data(rival.evidence), "no_worse": rival.evidence.is_no_worse}


def _configuration_data(sweep: Sweep, each: Configuration) -> ConfigurationData:
    shortfall = sweep.assessor.shortfall(each)
    return {
        "id": each.run.id,
        "variant": each.run.variant,
        "factors": each.factors,
        **_figures_data(sweep, each),
        "tie_breaker": rounded_per_result(each.tie_breaker.average, sweep.tie_breaker.scale.unit),
        "eligible": shortfall is None,
        "shortfall": shortfall,
    }


def _figures_data(sweep: Sweep, each: Configuration) -> FiguresData:
    return {
        "scored": each.scored,
        "unscored": each.unscored,
        "not_run": each.not_run,
        "pass_rate": rounded(each.pass_rate.mean),
        "low": rounded(each.pass_rate.low),
        "high": rounded(each.pass_rate.high),
        "at_worst": rounded(each.at_worst),
        "spend": rounded_per_result(each.spend.average, sweep.measure.scale.unit),
    }


def _factor_data(sweep: Sweep, effect: FactorEffect) -> FactorEffectData:
    return {
        "factor": effect.factor,
        "level": effect.level,
        "configurations": effect.configurations,
        "pass_rate": rounded(effect.pass_rate),
        "at_worst": rounded(effect.at_worst),
        "spend": rounded_per_result(effect.spend, sweep.measure.scale.unit),
    }

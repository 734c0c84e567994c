"""The JSON and CSV of the report on an ablation."""

from collections.abc import Iterator
from typing import Any

from typing_extensions import TypedDict

from evalfolio.reports.experiments.ablation.analysis import Ablation, Component, Finding
from evalfolio.reports.experiments.data import EvidenceData, evidence_data

_NOT_IN_CSV = ("bootstrap", "cost", "llm_calls", "latency")


class ComponentData(EvidenceData):
    """B has the component and A lacks it."""

    component: str
    finding: Finding
    better_metrics: list[str]
    """The other metrics on which B is better."""


class AblationData(TypedDict):
    components: list[ComponentData]
    full_against_minimal: ComponentData | None
    missing: list[str]
    """The variants that the design calls for and that have no run."""


def ablation_data(ablation: Ablation) -> AblationData:
    return {
        "components": [_component_data(each) for each in ablation.components],
        "full_against_minimal": _component_data(ablation.whole) if ablation.whole else None,
        "missing": ablation.missing,
    }


def ablation_records(data: AblationData) -> Iterator[dict[str, Any]]:
    yield from map(_record, data["components"])
    if data["full_against_minimal"]:
        yield _record(data["full_against_minimal"])


def _component_data(component: Component) -> ComponentData:
    return {
        "component": component.name,
        "finding": component.finding,
        **evidence_data(component.evidence),
        "better_metrics": component.better_metrics,
    }


def _record(data: ComponentData) -> dict[str, Any]:
    cost, calls = data["cost"], data["llm_calls"]
    return {key: value for key, value in data.items() if key not in _NOT_IN_CSV} | {
        "worse_metrics": ", ".join(data["worse_metrics"]),
        "better_metrics": ", ".join(data["better_metrics"]),
        "cost_measure": cost["measure"] if cost else None,
        "cost_difference": cost["difference"] if cost else None,
        "llm_calls_difference": calls["difference"] if calls else None,
    }

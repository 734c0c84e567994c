"""The JSON that sweeps and ablations share, and that of the index of experiments."""

from datetime import datetime

from typing_extensions import TypedDict

from evalfolio.render.shapes import CorrectionData, Count, EffectData, SitePath, correction_data, effect_data
from evalfolio.reports.experiments.evidence import Evidence
from evalfolio.run_format.models import ExperimentSettings
from evalfolio.runs.effect import Effect


class ExperimentData(TypedDict):
    id: str
    name: str
    kind: str
    description: str


class IndexEntry(TypedDict):
    """A sweep or ablation on one suite, or a lineage."""

    kind: str
    id: str
    name: str
    branch: str | None
    """None on the default one."""
    suite: str
    started_at: datetime | None
    answer: str
    page: SitePath


class ResourceData(EffectData):
    measure: str


class EvidenceData(EffectData, CorrectionData):
    """Run B minus run A, per case."""

    a: str
    b: str
    variant_a: str
    variant_b: str
    metric: str | None
    family: Count
    """How many comparisons the correction is for."""
    rests_on_missing: bool
    """The verdict would not hold if the winner's missing results had got the worst score."""
    worse_metrics: list[str]
    """The other metrics on which B is worse."""
    cost: ResourceData | None
    llm_calls: ResourceData | None
    latency: ResourceData | None


def experiment_data(header: ExperimentSettings) -> ExperimentData:
    return {"id": header.id, "name": header.name, "kind": header.kind, "description": header.description}


def evidence_data(evidence: Evidence) -> EvidenceData:
    comparison = evidence.comparison
    return {
        "a": comparison.a.id,
        "b": comparison.b.id,
        "variant_a": comparison.a.variant,
        "variant_b": comparison.b.variant,
        "metric": comparison.metric,
        **effect_data(evidence.effect),
        **correction_data(evidence.corrected),
        "family": evidence.corrected.family,
        "rests_on_missing": evidence.corrected.rests_on_missing,
        "worse_metrics": evidence.worse_metrics,
        "cost": _resource_data(evidence.cost),
        "llm_calls": _resource_data(evidence.llm_calls),
        "latency": _resource_data(evidence.latency),
    }


def _resource_data(effect: Effect | None) -> ResourceData | None:
    return {"measure": effect.scale.name, **effect_data(effect)} if effect else None

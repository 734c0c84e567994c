"""The JSON and CSV of the report on one gate or on several."""

from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import TypedDict

from evalfolio.render.numbers import rounded, rounded_p
from evalfolio.render.shapes import Count, Rate
from evalfolio.reports.gate.analysis import Check, CohortDrop, Gate, GateVerdict, gravest, one_sided_p
from evalfolio.reports.gate.reasons import detectable_drop, reason_sentence
from evalfolio.runs.effect import Effect
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Indices

_IN_CSV = (
    *("verdict", "suite", "variant", "branch", "run", "baseline", "metric", "score", "baseline_score"),
    *("paired", "difference", "p_worse", "wins", "losses", "detectable", "cost_usd"),
)


class ReasonData(TypedDict):
    check: Check
    verdict: GateVerdict
    message: str


class CohortDropData(TypedDict):
    tag: str
    difference: float | None
    paired: Count
    adjusted_p_worse: Rate | None
    """One-sided, after Holm's correction."""


class AgainstBaselineData(TypedDict):
    """Over the paired cases. All are null without a baseline that is like for like."""

    baseline_score: float | None
    paired: Count | None
    difference: float | None
    p_worse: Rate | None
    """One-sided."""
    wins: Count | None
    losses: Count | None


class GateData(AgainstBaselineData):
    verdict: GateVerdict
    suite: str
    variant: str
    branch: str | None
    run: str
    baseline: str | None
    unchanged: bool
    reasons: list[ReasonData]
    """The gravest first."""
    metric: str | None
    score: float | None
    detectable: float | None
    """The smallest drop that these cases would detect four times in five."""
    cost_usd: float | None
    broken: list[str]
    must_pass_failures: list[str]
    missing: dict[str, list[str]]
    """The baseline's scored cases that have no pair, by cause."""
    cohorts: list[CohortDropData]
    """Those that fail the gate."""


class GatesData(TypedDict):
    verdict: GateVerdict
    """The gravest."""
    gates: list[GateData]


def gates_data(gates: Sequence[Gate], max_ids: int | None = None) -> GatesData:
    return {"verdict": gravest(gate.verdict for gate in gates), "gates": [gate_data(gate, max_ids) for gate in gates]}


def gate_data(gate: Gate, max_ids: int | None = None) -> GateData:
    """`max_ids` limits each list of cases."""
    run, baseline, score = gate.run, gate.baseline, gate.score
    effect = gate.paired.effect if gate.paired else None

    def ids(of: Run, cases: Indices) -> list[str]:
        return [of.columns.cases[case] for case in cases[:max_ids].tolist()]

    return {
        "verdict": gate.verdict,
        "suite": run.suite,
        "variant": run.variant,
        "branch": run.branch,
        "run": run.id,
        "baseline": baseline.id if baseline else None,
        "unchanged": gate.unchanged,
        "reasons": [
            {"check": each.check, "verdict": each.verdict, "message": reason_sentence(gate, each)}
            for each in gate.findings
        ],
        "metric": score.scale.name if score else None,
        "score": rounded(score.estimate.mean) if score else None,
        **_against_baseline_data(effect),
        "detectable": detectable_drop(gate),
        "cost_usd": rounded(run.summary.cost.value, "usd"),
        "broken": ids(run, effect.in_b[effect.regressed]) if effect else [],
        "must_pass_failures": ids(run, gate.must_pass_failures),
        "missing": {cause: ids(baseline or run, cases) for cause, cases in gate.missing.items()},
        "cohorts": [_cohort_data(drop) for drop in gate.cohort_drops],
    }


def gate_record(data: GateData) -> dict[str, Any]:
    figures: Mapping[str, Any] = data
    return {key: figures[key] for key in _IN_CSV} | {"reasons": " ".join(each["message"] for each in data["reasons"])}


def _against_baseline_data(effect: Effect | None) -> AgainstBaselineData:
    if effect is None:
        return {
            "baseline_score": None,
            "paired": None,
            "difference": None,
            "p_worse": None,
            "wins": None,
            "losses": None,
        }
    return {
        "baseline_score": rounded(effect.mean_a),
        "paired": effect.decision.n,
        "difference": rounded(effect.decision.difference),
        "p_worse": rounded_p(one_sided_p(effect)),
        "wins": effect.decision.wins,
        "losses": effect.decision.losses,
    }


def _cohort_data(drop: CohortDrop) -> CohortDropData:
    decision = drop.effect.decision
    return {
        "tag": drop.tag,
        "difference": rounded(decision.difference),
        "paired": decision.n,
        "adjusted_p_worse": rounded_p(drop.p),
    }

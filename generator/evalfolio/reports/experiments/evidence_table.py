"""The cells and JSON that sweeps and ablations show a paired comparison with."""

from collections.abc import Sequence
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Cell, Column
from evalfolio.render.shapes import corrected_data, effect_data
from evalfolio.reports.experiments.evidence import Evidence
from evalfolio.runs.effect import Effect

EVIDENCE_COLUMNS = [
    Column("Change", numeric=True),
    Column("Interval", graphic=True),
    Column("95% interval", holds="intervals", numeric=True, minor=True),
    Column("Won / lost / tied", numeric=True, minor=True),
    Column("Adjusted p", numeric=True, minor=True),
    Column("Cost", numeric=True, hint="Change per case"),
    Column("Calls", numeric=True, minor=True, hint="Change in LLM calls per case"),
]


def evidence_cells(family: Sequence[Evidence]) -> list[list[Cell]]:
    """For each, a cell under each of `EVIDENCE_COLUMNS`."""
    rows = []
    for each, whisker in zip(family, phrases.change_whiskers(each.effect.decision for each in family), strict=True):
        decision, scale = each.effect.decision, each.effect.scale
        rows.append(
            [
                Cell(
                    numbers.change(decision.difference, scale),
                    link=paths.diff_link(each.comparison.a, each.comparison.b),
                ),
                whisker,
                Cell(numbers.change_interval(decision.low, decision.high, scale)),
                Cell(f"{decision.wins:,} / {decision.losses:,} / {decision.ties:,}"),
                Cell(numbers.p_value(each.corrected.p)),
                _resource_cell(each.cost),
                _resource_cell(each.llm_calls),
            ]
        )
    return rows


def _resource_cell(effect: Effect | None) -> Cell:
    if effect is None:
        return Cell("unknown", tone="muted")
    kind = {"tokens": "tokens", "estimated cost": "(estimated)"}.get(effect.scale.name, "")
    hint = phrases.change_phrase(effect.decision, effect.scale)
    return Cell(numbers.change(effect.decision.difference, effect.scale), kind, hint=hint)


def evidence_data(evidence: Evidence) -> dict[str, Any]:
    comparison = evidence.comparison
    resources = {"cost": evidence.cost, "llm_calls": evidence.llm_calls, "latency": evidence.latency}
    return {
        "a": comparison.a.id,
        "b": comparison.b.id,
        "variant_a": comparison.a.variant,
        "variant_b": comparison.b.variant,
        "metric": comparison.metric,
        **effect_data(evidence.effect),
        **corrected_data(evidence.corrected),
        "family": evidence.corrected.family,
        **{name: each and {"measure": each.scale.name} | effect_data(each) for name, each in resources.items()},
    }

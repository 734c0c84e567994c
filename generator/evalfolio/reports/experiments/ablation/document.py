"""The report on an ablation."""

from collections.abc import Iterator
from typing import Any

from evalfolio.render import numbers, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, Tone
from evalfolio.reports.experiments.ablation.analysis import Ablation, Component, Finding
from evalfolio.reports.experiments.evidence_table import EVIDENCE_COLUMNS, evidence_cells, evidence_data
from evalfolio.text import count

_TONES: dict[Finding, Tone] = {"helps": "good", "hurts": "bad", "safe to remove": "", "undecided": "muted"}
_SYMBOLS = {"helps": "▲ ", "hurts": "▼ "}
_VERBS: dict[Finding, tuple[str, str]] = {
    "helps": ("helps", "help"),
    "hurts": ("hurts", "hurt"),
    "safe to remove": ("is safe to remove", "are safe to remove"),
    "undecided": ("is undecided", "are undecided"),
}


def ablation_document(ablation: Ablation) -> Document:
    whole = [ablation.whole] if ablation.whole else []
    components = [_component_data(each) for each in ablation.components]
    family = ablation.components[0].evidence.corrected.family if ablation.components else 0
    note = f"With minus without, per case. Findings hold after Holm's correction for {count(family, 'component')}."
    return Document(
        kind="ablation",
        title="Ablation",
        answer=_sentence(ablation),
        data={
            "components": components,
            "full_against_minimal": ablation.whole and _component_data(ablation.whole),
            "missing": ablation.missing,
        },
        records=[_record(each) for each in [*components, *map(_component_data, whole)]],
        notices=list(_notices(ablation)),
        tables=[
            _table("components", "Components", ablation.components, note),
            _table("whole-bundle", "Full against minimal", whole, "One comparison, outside the components' family."),
        ],
    )


def _sentence(ablation: Ablation) -> Answer:
    if not ablation.components:
        return Answer("No findings yet", ": the full bundle and one without a component must both have run.")
    clauses: list[tuple[str, Finding]] = []
    for finding, (one, many) in _VERBS.items():
        if names := [each.name for each in ablation.components if each.finding == finding]:
            clauses.append((f"{phrases.name_list(names)} {many if names[1:] else one}", finding))
    lead, finding = clauses[0]
    rest = "".join(f"; {clause}" for clause, _ in clauses[1:]) + "."
    if whole := ablation.whole:
        effect = whole.evidence.effect
        change = f": {phrases.change_phrase(effect.decision, effect.scale)}" if effect.decision.n else ""
        rest += f" The whole bundle {_VERBS[whole.finding][0]}{change}."
    return Answer(lead, rest, "" if finding == "undecided" else _TONES[finding])


def _notices(ablation: Ablation) -> Iterator[Notice]:
    if ablation.missing:
        yield Notice(f"Not run: {phrases.name_list(ablation.missing)}.", "warn")
    for obstacle in dict.fromkeys(filter(None, (each.evidence.comparison.obstacle for each in ablation.components))):
        yield Notice(f"No verdict: {obstacle}.", "warn")
    findings = [each.finding for each in ablation.components]
    if "undecided" in findings:
        effect = ablation.components[findings.index("undecided")].evidence.effect
        margin = (
            numbers.size(effect.certainty.margin, effect.scale) if effect.certainty.margin else "a margin that you set"
        )
        yield Notice(f"Undecided is not safe to remove: that takes enough cases to rule out a loss of {margin}.")
    if findings.count("safe to remove") > 1:
        yield Notice(
            "Each is safe to remove while the others stay. Two may cover for each other: remove one at a time."
        )


def _table(key: str, title: str, components: list[Component], note: str) -> Table:
    rows = [
        [Cell(each.name), _finding_cell(each), *cells]
        for each, cells in zip(components, evidence_cells([each.evidence for each in components]), strict=True)
    ]
    return Table(key, title, [Column("Component"), Column("Finding"), *EVIDENCE_COLUMNS], rows, note)


def _finding_cell(component: Component) -> Cell:
    corrected, finding = component.evidence.corrected, component.finding
    why = (
        phrases.verdict_words(corrected)
        if finding == "undecided" and corrected.decision.verdict != "no evidence"
        else ""
    )
    return Cell(_SYMBOLS.get(finding, "") + finding, why, _TONES[finding])


def _component_data(component: Component) -> dict[str, Any]:
    return {"component": component.name, "finding": component.finding} | evidence_data(component.evidence)


def _record(data: dict[str, Any]) -> dict[str, Any]:
    flat = {key: value for key, value in data.items() if key not in ("bootstrap", "cost", "llm_calls", "latency")}
    changes = {f"{name}_difference": data[name] and data[name]["difference"] for name in ("cost", "llm_calls")}
    return flat | {"cost_measure": data["cost"] and data["cost"]["measure"]} | changes

"""The tables of the report on one gate or on several."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan

from evalfolio.files.jsonio import as_text
from evalfolio.privacy.redaction import Redactor
from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Cell, Table, Tone
from evalfolio.render.paths import Link
from evalfolio.render.table import TableBuilder, no_table
from evalfolio.reports.gate.analysis import VERDICTS, Gate, GateVerdict
from evalfolio.reports.gate.reasons import NAME_LENGTH, cohort_name, reason_sentence
from evalfolio.runs.columns import CATEGORY_PREFIX
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.results import configured_results
from evalfolio.text import shorten

MAX_ROWS = 100
TONES: dict[GateVerdict, Tone] = {"failed": "bad", "inconclusive": "warn", "passed": "good"}

_SYMBOLS: dict[GateVerdict, str] = {"failed": "✗", "inconclusive": "?", "passed": "✓"}
_OUTPUT_LENGTH = 160
_MAX_LINK_LENGTH = 2000


def verdicts_table(gates: Sequence[Gate]) -> Table:
    def run_cell(gate: Gate) -> Cell:
        run = gate.run
        where = shorten(run.suite + ("" if run.on_default_branch else f", branch {run.branch}"), 2 * NAME_LENGTH)
        return short_cell(run.variant, paths.report_page(run))._replace(detail=f"on {where}")

    def why(gate: Gate) -> str:
        return " ".join(reason_sentence(gate, each) for each in gate.findings if each.verdict == gate.verdict)

    table = TableBuilder("gates", "Verdicts", _gravest_first(gates))
    table.text("Gate", lambda gate: Cell(f"{_SYMBOLS[gate.verdict]}\u00a0{gate.verdict}", tone=TONES[gate.verdict]))
    table.text("Run", run_cell)
    table.number("Score", lambda gate: phrases.score_cell(gate.score))
    table.number("Change", lambda gate: change_cell(gate.paired))
    table.text("Why", why, holds="sentences")
    return table.build()


def detail_tables(gates: Sequence[Gate], redactor: Redactor | None) -> list[Table]:
    """Gate by gate; among several, each table's title names its variant."""
    tables = []
    for gate in _gravest_first(gates):
        own = [_cohorts_table(gate), _broken_table(gate, redactor), _must_pass_table(gate), _missing_table(gate)]
        prefix = f"{shorten(gate.run.variant, NAME_LENGTH)}: " if len(gates) > 1 else ""
        tables += [replace(table, title=prefix + table.title) for table in own if table.rows]
    return tables


def short_cell(text: str, link: Link = "") -> Cell:
    """Small enough for a pull request's comment: a long text is cut, and a very long link left out."""
    return Cell(shorten(text, NAME_LENGTH), link=link if len(str(link)) < _MAX_LINK_LENGTH else "")


def change_cell(comparison: Comparison | None) -> Cell:
    if comparison is None or comparison.decision.n == 0:
        return Cell(numbers.UNKNOWN)
    change = numbers.change(comparison.decision.difference, comparison.scale)
    return short_cell(change, _diff_link(comparison))


def _diff_link(comparison: Comparison, **view: str) -> Link:
    return paths.diff_link(comparison.a, comparison.b, comparison.asked_metric, **view)


def _gravest_first(gates: Sequence[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: VERDICTS.index(gate.verdict))


def _cohorts_table(gate: Gate) -> Table:
    """Those that fail the gate, and every adversarial category that moved."""
    comparison = gate.paired
    if comparison is None:
        return no_table("cohorts")
    scale = comparison.scale
    failing = {drop.tag: drop for drop in gate.cohort_drops}
    effects = {drop.tag: drop.effect for drop in gate.cohort_drops}
    if gate.run.columns.categories:
        categories = (each for each in comparison.cohorts if each.tag.startswith(CATEGORY_PREFIX))
        effects |= {each.tag: each.effect for each in categories if each.effect.gains.any()}

    def name_cell(tag: str) -> Cell:
        name = cohort_name(tag) if tag.startswith(CATEGORY_PREFIX) else tag
        return short_cell(name, _diff_link(comparison, cohort=tag))

    def verdict_cell(tag: str) -> Cell:
        if tag in failing:
            return Cell("✗ worse", f"(p {numbers.p_value(failing[tag].p)})", "bad")
        return Cell("not shown to be worse")

    table = TableBuilder("cohorts", "Cohorts that changed", list(effects), MAX_ROWS)
    table.text("Cohort", name_cell)
    table.number("Baseline", lambda tag: numbers.score(effects[tag].mean_a, scale))
    table.number("Run", lambda tag: numbers.score(effects[tag].mean_b, scale))
    table.number("Change", lambda tag: numbers.change(effects[tag].decision.difference, scale))
    table.number("Pairs", lambda tag: f"{effects[tag].decision.n:,}")
    table.text("Gate", verdict_cell)
    return table.build()


def _broken_table(gate: Gate, redactor: Redactor | None) -> Table:
    comparison = gate.paired
    if comparison is None:
        return no_table("broken")
    effect = comparison.effect

    def case_cell(pair: int) -> Cell:
        case = gate.run.columns.cases[effect.in_b[pair]]
        return short_cell(case, _diff_link(comparison, case=case))

    _, broken = phrases.case_words(effect.scale)
    table: TableBuilder[int] = TableBuilder(
        "broken", f"{broken.capitalize()} cases", effect.regressed.tolist(), MAX_ROWS
    )
    table.text("Case", case_cell, holds="cases")
    table.number("Baseline", lambda pair: numbers.score(float(effect.before[pair]), effect.scale))
    table.number("Run", lambda pair: numbers.score(float(effect.after[pair]), effect.scale))
    cases = [int(effect.in_b[pair]) for pair in table.rows]
    if redactor and cases and (outputs := _worst_outputs(comparison, cases, redactor)):
        table.text("Output", lambda pair: outputs.get(int(effect.in_b[pair]), ""))
    return table.build()


def _worst_outputs(comparison: Comparison, cases: list[int], redactor: Redactor) -> dict[int, str]:
    """Per case, the start of the output or error of its worst repetition."""
    run, scores = comparison.b, comparison.b.scores(comparison.metric)
    pick = max if comparison.effect.scale.lower_is_better else min
    wanted = {}
    for case in cases:
        rows = (row for row in range(run.first_rows[case], run.first_rows[case + 1]) if not isnan(scores[row]))
        wanted[pick(rows, key=scores.__getitem__)] = case
    outputs = {}
    for row, result in configured_results(run, wanted):
        if text := as_text(result.get("output")) or result.get("error"):
            outputs[wanted[row]] = shorten(redactor.uncounted(text), _OUTPUT_LENGTH)
    return outputs


def _must_pass_table(gate: Gate) -> Table:
    run, score = gate.run, gate.score
    if score is None:
        return no_table("must-pass")

    def case_cell(case: int) -> Cell:
        name = run.columns.cases[case]
        return short_cell(name, paths.report_page(run) + paths.fragment(case=name))

    failures: list[int] = gate.must_pass_failures.tolist()
    table = TableBuilder("must-pass", "Must-pass cases that did not pass", failures, MAX_ROWS)
    table.text("Case", case_cell, holds="cases")
    table.number("Score", lambda case: numbers.score(float(run.case_means(score.scale.name)[case]), score.scale))
    return table.build()


def _missing_table(gate: Gate) -> Table:
    ids = gate.baseline.columns.cases if gate.baseline else []
    causes = {ids[case]: cause for cause, cases in gate.missing.items() for case in cases.tolist()}
    table = TableBuilder("missing", "Baseline cases without a pair", list(causes), MAX_ROWS)
    table.text("Case", short_cell, holds="cases")
    table.text("Why", lambda case: causes[case])
    return table.build()

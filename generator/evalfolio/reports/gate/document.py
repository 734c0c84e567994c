"""The report on one gate or on several."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan
from typing import Any

from evalfolio.files.jsonio import as_text
from evalfolio.privacy.redaction import Redactor
from evalfolio.render import numbers, paths, phrases
from evalfolio.render.caveats import caveats, caveats_on_results
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, Tone
from evalfolio.render.markdown import as_markdown, markdown_table
from evalfolio.render.numbers import rounded, rounded_p
from evalfolio.render.paths import Link
from evalfolio.reports.gate.analysis import VERDICTS, CohortDrop, Gate, GateVerdict, gravest, one_sided_p
from evalfolio.reports.gate.reasons import NAME_LENGTH, cohort_name, detectable_drop, explain
from evalfolio.runs.columns import CATEGORY_PREFIX
from evalfolio.runs.comparison import CohortChange, Comparison
from evalfolio.runs.results import configured_results
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Indices
from evalfolio.text import count, shorten

MAX_MARKDOWN_BYTES = 59_000
"""GitHub refuses a comment of 65,536 characters. This leaves a workflow room to add a line."""
MAX_ROWS = 100

_OUTPUT_LENGTH = 160
_TONES: dict[GateVerdict, Tone] = {"failed": "bad", "inconclusive": "warn", "passed": "good"}
_SYMBOLS: dict[GateVerdict, str] = {"failed": "✗", "inconclusive": "?", "passed": "✓"}
_RECORD_KEYS = (
    *("verdict", "suite", "variant", "branch", "run", "baseline", "metric", "score", "baseline_score"),
    *("paired", "difference", "p_worse", "wins", "losses", "detectable", "cost_usd"),
)


def gate_document(gate: Gate, redactor: Redactor | None = None) -> Document:
    """With a `redactor`, the run is read again to show what it answered on the broken cases."""
    run, (first, *others) = gate.run, gate.findings
    data = gate_data(gate)
    notices = [Notice(phrases.capitalised(explain(gate, each)), _TONES[each.verdict]) for each in others]
    notices += [replace(notice, text=shorten(notice.text, 1000)) for notice in _caveats(gate)]
    return Document(
        kind="gate",
        title=f"Gate {gate.verdict}: {shorten(run.variant, NAME_LENGTH)} on {shorten(run.suite, NAME_LENGTH)}",
        answer=Answer(gate.verdict.capitalize(), f": {explain(gate, first)}", _TONES[gate.verdict]),
        data=data,
        records=[_record(data)],
        facts=list(_facts(gate)),
        notices=notices,
        tables=_detail_tables([gate], redactor),
    )


def gates_document(gates: Sequence[Gate], redactor: Redactor | None = None) -> Document:
    """For what one command ran. Its JSON has the same shape for one variant as for many."""
    if len(gates) == 1:
        document = gate_document(gates[0], redactor)
        return replace(document, kind="gates", data={"verdict": gates[0].verdict, "gates": [document.data]})
    document = gates_overview(gates)
    return replace(
        document,
        title=f"Gate {document.data['verdict']}: {phrases.name_list(dict.fromkeys(gate.run.suite for gate in gates))}",
        tables=[*document.tables, *_detail_tables(_gravest_first(gates), redactor)],
    )


def gates_overview(gates: Sequence[Gate], max_ids: int | None = None) -> Document:
    """A row a gate, the gravest first."""
    verdict, listed = gravest(gate.verdict for gate in gates), [gate_data(gate, max_ids) for gate in gates]
    tally = {each: sum(gate.verdict == each for gate in gates) for each in VERDICTS}
    gated = "was" if tally[verdict] == 1 else "were"
    lead = f"{tally.pop(verdict):,} of {count(len(gates), 'run')} {gated + ' ' if verdict == 'inconclusive' else ''}"
    rest = " and ".join(f"{number:,} {each}" for each, number in tally.items() if number)
    return Document(
        kind="gates",
        title="Gates",
        answer=Answer(lead + verdict, f"; {rest}." if rest else ".", _TONES[verdict]),
        data={"verdict": verdict, "gates": listed},
        records=[_record(data) for data in listed],
        tables=[_verdicts_table(_gravest_first(gates))],
    )


def gate_markdown(document: Document, site_url: str | None) -> str:
    """Small enough for a pull request's comment: the longest table is cut until it fits, and says by how much."""
    while len((text := as_markdown(document, site_url)).encode()) > MAX_MARKDOWN_BYTES:
        tables = [table for table in document.tables if len(table.rows) > 1]
        if not tables:
            break
        longest = max(tables, key=lambda table: len(markdown_table(table, site_url).encode()))
        kept = len(longest.rows) * 3 // 4
        shorter = replace(longest, rows=longest.rows[:kept], left_out=longest.left_out + len(longest.rows) - kept)
        document = replace(document, tables=[shorter if table is longest else table for table in document.tables])
    return text


def gate_data(gate: Gate, max_ids: int | None = None) -> dict[str, Any]:
    run, baseline, effect = gate.run, gate.baseline, gate.paired and gate.paired.effect

    def ids(of: Run, cases: Indices) -> list[str]:
        return [of.columns.cases[case] for case in cases[:max_ids].tolist()]

    return {
        "verdict": gate.verdict,
        "suite": run.suite,
        "variant": run.variant,
        "branch": run.branch,
        "run": run.id,
        "baseline": baseline and baseline.id,
        "unchanged": gate.unchanged,
        "reasons": [
            {"check": each.check, "verdict": each.verdict, "message": phrases.capitalised(explain(gate, each))}
            for each in gate.findings
        ],
        "metric": gate.score and gate.score.scale.name,
        "score": gate.score and rounded(gate.score.estimate.mean),
        "baseline_score": effect and rounded(effect.mean_a),
        "paired": effect and effect.decision.n,
        "difference": effect and rounded(effect.decision.difference),
        "p_worse": effect and rounded_p(one_sided_p(effect)),
        "wins": effect and effect.decision.wins,
        "losses": effect and effect.decision.losses,
        "detectable": detectable_drop(gate),
        "cost_usd": rounded(run.summary.cost.value, "usd"),
        "broken": ids(run, effect.in_b[effect.regressed]) if effect else [],
        "must_pass_failures": ids(run, gate.must_pass_failures),
        "missing": {cause: ids(baseline or run, cases) for cause, cases in gate.missing.items()},
        "cohorts": [
            {"tag": drop.tag, "difference": rounded(drop.effect.decision.difference)}
            | {"paired": drop.effect.decision.n, "adjusted_p_worse": rounded_p(drop.p)}
            for drop in gate.cohort_drops
        ],
    }


def _record(data: dict[str, Any]) -> dict[str, Any]:
    return {key: data[key] for key in _RECORD_KEYS} | {"reasons": " ".join(each["message"] for each in data["reasons"])}


def _gravest_first(gates: Sequence[Gate]) -> list[Gate]:
    return sorted(gates, key=lambda gate: VERDICTS.index(gate.verdict))


def _caveats(gate: Gate) -> Iterator[Notice]:
    yield from caveats_on_results(gate.run)  # That it is unfinished is a finding already.
    if gate.baseline:
        yield from (replace(notice, text=f"Baseline: {notice.text}") for notice in caveats(gate.baseline))


def _named(text: str, link: Link = "") -> Cell:
    """A name that has to be cut would make its link too long for a comment."""
    return Cell(shorten(text, NAME_LENGTH), link=link if len(str(link)) < 2000 else "")


def _run_fact(run: Run, metric: str | None) -> Cell:
    score = phrases.run_score_cell(run, metric).plain
    commit = f", commit {run.commit[:8]}" if run.commit else ""
    detail = f"({shorten(phrases.run_label(run), 2 * NAME_LENGTH)}{commit}): {score}"
    return replace(_named(run.id, paths.report_page(run)), detail=detail)


def _change_cell(comparison: Comparison | None) -> Cell:
    if comparison is None or comparison.decision.n == 0:
        return Cell(numbers.UNKNOWN)
    change = numbers.change(comparison.decision.difference, comparison.effect.scale)
    return _named(change, paths.diff_link(comparison.a, comparison.b))


def _facts(gate: Gate) -> Iterator[tuple[str, Cell]]:
    yield "Run", _run_fact(gate.run, gate.score.scale.name if gate.score else None)
    if gate.comparison:
        yield "Baseline", _run_fact(gate.comparison.a, gate.comparison.metric_a)
    if gate.paired and gate.paired.decision.n:
        yield (
            "Change",
            replace(
                _change_cell(gate.paired),
                detail=f"in {shorten(phrases.metric_name(gate.paired.effect.scale), NAME_LENGTH)}",
            ),
        )


def _verdicts_table(gates: Sequence[Gate]) -> Table:
    rows = []
    for gate in gates:
        run = gate.run
        reasons = [phrases.capitalised(explain(gate, each)) for each in gate.findings if each.verdict == gate.verdict]
        where = shorten(run.suite + ("" if run.on_default_branch else f", branch {run.branch}"), 2 * NAME_LENGTH)
        rows.append(
            [
                Cell(f"{_SYMBOLS[gate.verdict]}\u00a0{gate.verdict}", tone=_TONES[gate.verdict]),
                replace(_named(run.variant, paths.report_page(run)), detail=f"on {where}"),
                phrases.score_cell(gate.score),
                _change_cell(gate.paired),
                Cell(" ".join(reasons)),
            ]
        )
    columns = [Column("Gate"), Column("Run"), Column("Score", numeric=True), Column("Change", numeric=True)]
    return Table("gates", "Verdicts", [*columns, Column("Why", holds="sentences")], rows)


def _detail_tables(gates: Sequence[Gate], redactor: Redactor | None) -> list[Table]:
    """Gate by gate; among several, each table's title names its variant."""
    tables = []
    for gate in gates:
        own = [_cohorts_table(gate), _broken_table(gate, redactor), _must_pass_table(gate), _missing_table(gate)]
        prefix = f"{shorten(gate.run.variant, NAME_LENGTH)}: " if len(gates) > 1 else ""
        tables += [replace(table, title=prefix + table.title) for table in own if table.rows]
    return tables


def _cohorts_table(gate: Gate) -> Table:
    """Those that fail the gate, and every adversarial category that moved."""
    comparison, rows = gate.paired, []
    failing = {drop.tag: drop for drop in gate.cohort_drops}
    shown: list[CohortDrop | CohortChange] = [*gate.cohort_drops]
    if comparison and gate.run.columns.categories:
        categories = (each for each in comparison.cohorts if each.tag.startswith(CATEGORY_PREFIX))
        shown += [each for each in categories if each.tag not in failing and each.effect.gains.any()]
    for change in shown[:MAX_ROWS]:
        effect, scale = change.effect, change.effect.scale
        link = paths.diff_link(effect.a, gate.run, cohort=change.tag)
        drop = failing.get(change.tag)
        rows.append(
            [
                _named(cohort_name(change.tag).removeprefix("cohort "), link),
                *(Cell(numbers.score(mean, scale)) for mean in (effect.mean_a, effect.mean_b)),
                Cell(numbers.change(effect.decision.difference, scale)),
                Cell(f"{effect.decision.n:,}"),
                Cell("✗ worse", f"(p {numbers.p_value(drop.p)})", "bad") if drop else Cell("not shown to be worse"),
            ]
        )
    figures = (Column(name, numeric=True) for name in ("Baseline", "Run", "Change", "Pairs"))
    columns = [Column("Cohort"), *figures, Column("Gate")]
    return Table("cohorts", "Cohorts that changed", columns, rows, left_out=len(shown) - len(rows))


def _broken_table(gate: Gate, redactor: Redactor | None) -> Table:
    if gate.paired is None:
        return Table("broken", "", [], [])
    run, effect = gate.run, gate.paired.effect
    regressed = effect.regressed
    pairs = regressed[:MAX_ROWS].tolist()
    cases = [int(effect.in_b[pair]) for pair in pairs]
    outputs = _worst_outputs(gate.paired, cases, redactor) if redactor and cases else {}
    rows = [
        [
            _named(run.columns.cases[case], paths.diff_link(gate.paired.a, run, case=run.columns.cases[case])),
            *(Cell(numbers.score(float(side[pair]), effect.scale)) for side in (effect.before, effect.after)),
            *([Cell(outputs.get(case, ""))] if outputs else []),
        ]
        for pair, case in zip(pairs, cases, strict=True)
    ]
    columns = [Column("Case", holds="cases"), Column("Baseline", numeric=True), Column("Run", numeric=True)]
    columns += [Column("Output")] if outputs else []
    title = f"{phrases.case_words(effect.scale)[1].capitalize()} cases"
    return Table("broken", title, columns, rows, left_out=len(regressed) - len(rows))


def _worst_outputs(comparison: Comparison, cases: list[int], redactor: Redactor) -> dict[int, str]:
    """Per case, the start of the output or error of its worst repetition."""
    run, scores = comparison.b, comparison.b.scores(comparison.metric)
    pick = max if comparison.effect.scale.lower_is_better else min
    wanted = {}
    for case in cases:
        rows = (row for row in range(run.first_rows[case], run.first_rows[case + 1]) if not isnan(scores[row]))
        wanted[pick(rows, key=scores.__getitem__)] = case
    outputs = {}
    for row, result in configured_results(run):
        if row in wanted and (text := as_text(result.get("output")) or result.get("error")):
            outputs[wanted[row]] = shorten(redactor.uncounted(text), _OUTPUT_LENGTH)
    return outputs


def _must_pass_table(gate: Gate) -> Table:
    run, score, failures = gate.run, gate.score, gate.must_pass_failures
    rows = [
        [
            _named(run.columns.cases[case], paths.report_page(run) + paths.fragment(case=run.columns.cases[case])),
            Cell(numbers.score(float(run.case_means(score.scale.name)[case]), score.scale)),
        ]
        for case in failures[:MAX_ROWS].tolist()
        if score
    ]
    columns = [Column("Case", holds="cases"), Column("Score", numeric=True)]
    return Table("must-pass", "Must-pass cases that did not pass", columns, rows, left_out=len(failures) - len(rows))


def _missing_table(gate: Gate) -> Table:
    ids = gate.baseline.columns.cases if gate.baseline else []
    rows = [
        [_named(ids[case]), Cell(cause)] for cause, cases in gate.missing.items() for case in cases[:MAX_ROWS].tolist()
    ][:MAX_ROWS]
    left_out = sum(map(len, gate.missing.values())) - len(rows)
    return Table(
        "missing",
        "Baseline cases without a pair",
        [Column("Case", holds="cases"), Column("Why")],
        rows,
        left_out=left_out,
    )

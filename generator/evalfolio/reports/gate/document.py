"""The report on one gate or on several."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalfolio.privacy.redaction import Redactor
from evalfolio.render import paths, phrases
from evalfolio.render.caveats import caveats, caveats_on_results
from evalfolio.render.document import Answer, Cell, Document, Notice
from evalfolio.render.markdown import as_markdown, markdown_table
from evalfolio.reports.gate.analysis import VERDICTS, Gate, GateVerdict
from evalfolio.reports.gate.data import GatesData, gate_data, gate_record, gates_data
from evalfolio.reports.gate.reasons import NAME_LENGTH, explain, reason_sentence
from evalfolio.reports.gate.tables import TONES, change_cell, detail_tables, short_cell, verdicts_table
from evalfolio.runs.run import Run
from evalfolio.text import count, shorten

MAX_MARKDOWN_BYTES = 59_000
"""GitHub refuses a comment of 65,536 characters. This leaves a workflow room to add a line."""


def gate_document(gate: Gate, redactor: Redactor | None = None) -> Document:
    """With a `redactor`, the run is read again to show what it answered on the broken cases."""
    run, (first, *others) = gate.run, gate.findings
    data = gate_data(gate)
    notices = [Notice(reason_sentence(gate, each), TONES[each.verdict]) for each in others]
    notices += [replace(notice, text=shorten(notice.text, 1000)) for notice in _caveats(gate)]
    return Document(
        kind="gate",
        title=f"Gate {gate.verdict}: {shorten(run.variant, NAME_LENGTH)} on {shorten(run.suite, NAME_LENGTH)}",
        answer=Answer(gate.verdict.capitalize(), f": {explain(gate, first)}", TONES[gate.verdict]),
        data=data,
        records=[gate_record(data)],
        facts=list(_facts(gate)),
        notices=notices,
        tables=detail_tables([gate], redactor),
    )


def gates_document(gates: Sequence[Gate], redactor: Redactor | None = None) -> Document:
    """For what one command ran. Its JSON has the same shape for one variant as for many."""
    if len(gates) == 1:
        document = gate_document(gates[0], redactor)
        return replace(document, kind="gates", data=GatesData(verdict=gates[0].verdict, gates=[document.data]))
    document = gates_overview(gates)
    return replace(
        document,
        title=f"Gate {document.data['verdict']}: {phrases.name_list(dict.fromkeys(gate.run.suite for gate in gates))}",
        tables=[*document.tables, *detail_tables(gates, redactor)],
    )


def gates_overview(gates: Sequence[Gate], max_ids: int | None = None) -> Document:
    """A row a gate, the gravest first."""
    data = gates_data(gates, max_ids)
    return Document(
        kind="gates",
        title="Gates",
        answer=_tally_sentence(gates, data["verdict"]),
        data=data,
        records=[gate_record(each) for each in data["gates"]],
        tables=[verdicts_table(gates)],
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


def _tally_sentence(gates: Sequence[Gate], gravest: GateVerdict) -> Answer:
    tally = Counter(gate.verdict for gate in gates)
    outcome: str = gravest
    if gravest == "inconclusive":
        outcome = "was inconclusive" if tally[gravest] == 1 else "were inconclusive"
    rest = " and ".join(f"{tally[each]:,} {each}" for each in VERDICTS if each != gravest and tally[each])
    lead = f"{tally[gravest]:,} of {count(len(gates), 'run')} {outcome}"
    return Answer(lead, f"; {rest}." if rest else ".", TONES[gravest])


def _caveats(gate: Gate) -> Iterator[Notice]:
    yield from caveats_on_results(gate.run)  # That it is unfinished is a finding already.
    if gate.baseline:
        yield from (replace(notice, text=f"Baseline: {notice.text}") for notice in caveats(gate.baseline))


def _run_fact(run: Run, metric: str | None) -> Cell:
    score = phrases.run_score_cell(run, metric).plain
    commit = f", commit {run.commit[:8]}" if run.commit else ""
    detail = f"({shorten(phrases.run_label(run), 2 * NAME_LENGTH)}{commit}): {score}"
    return short_cell(run.id, paths.report_page(run))._replace(detail=detail)


def _facts(gate: Gate) -> Iterator[tuple[str, Cell]]:
    yield "Run", _run_fact(gate.run, gate.score.scale.name if gate.score else None)
    if gate.comparison:
        yield "Baseline", _run_fact(gate.comparison.a, gate.comparison.metric_a)
    if gate.paired and gate.paired.decision.n:
        metric = shorten(phrases.metric_name(gate.paired.scale), NAME_LENGTH)
        yield "Change", change_cell(gate.paired)._replace(detail=f"in {metric}")

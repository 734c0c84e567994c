"""The reports on grown bundles: one lineage, and the list of them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from evalfolio.render import numbers, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, Tone
from evalfolio.render.numbers import rounded
from evalfolio.run_format.models import FinalScore, Lineage, Version
from evalfolio.run_format.names import file_name
from evalfolio.text import count

_TONES: dict[str, Tone] = {"accepted": "good", "rejected": "bad", "invalid": "warn", "discarded": "muted"}
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "@": "muted"}
_VERDICT_TONES: dict[str, Tone] = {"better": "good", "worse": "bad"}
_MAX_DIFF_LINES = 400
_DIFF_KEY = "diff-"


def lineage_page(lineage: Lineage) -> str:
    return f"lineages/{file_name(lineage.id)}.html"


def started_at(lineage: Lineage) -> datetime | None:
    return lineage.versions[0].created_at if lineage.versions else None


def oldest_first(lineages: Sequence[Lineage]) -> list[Lineage]:
    return sorted(lineages, key=lambda each: (started_at(each) or datetime.min.replace(tzinfo=UTC), each.id))


def lineage_document(lineage: Lineage) -> Document:
    return Document(
        kind="lineage",
        title=f"Grow {lineage.name}",
        answer=lineage_sentence(lineage),
        data=lineage.model_dump(exclude={"schema_"}),
        records=[_version_record(version) for version in lineage.versions],
        facts=[
            ("Lineage", Cell(lineage.id)),
            ("Suite", Cell(lineage.suite)),
            ("Status", _status_cell(lineage)),
            ("Accepted version", Cell(f"v{lineage.current}")),
            ("Run cost", Cell(numbers.usd(lineage.run_cost_usd))),
            ("Optimiser cost", Cell(numbers.usd(lineage.optimiser_cost_usd))),
        ],
        notices=list(_notices(lineage)),
        tables=[
            _versions_table(lineage),
            _final_table(lineage),
            _proposals_table(lineage),
            *(_diff_table(version) for version in lineage.versions),
        ],
    )


def lineage_sentence(lineage: Lineage) -> Answer:
    proposed = sum(version.status != "initial" for version in lineage.versions)
    accepted = sum(version.status == "accepted" for version in lineage.versions)
    if not accepted:
        tried = f": {count(proposed, 'proposal')}, none accepted." if proposed else ": there has been no proposal."
        return Answer("The initial bundle stands", tried)
    lead, rest = (
        f"v{lineage.current} is the accepted bundle",
        f", after {accepted} of {count(proposed, 'proposal')} passed",
    )
    if len(lineage.final) < 2:
        return Answer(lead, f"{rest} the gate; it has not been checked on final cases.")
    first, last = lineage.final[0], lineage.final[-1]
    rates = f"{numbers.percent(last.pass_rate)} against {numbers.percent(first.pass_rate)} for v{first.version}"
    verdict = _final_verdict(last)
    cases = count(last.cases, "final case") if last.cases else "the final cases"
    ending = f" ({verdict})." if verdict else "."
    return Answer(lead, f"{rest} the gate. On {cases} it passes {rates}{ending}", _VERDICT_TONES.get(verdict, ""))


def _final_verdict(score: FinalScore) -> str:
    """Of the paired test against the initial version, which only our own lineages record."""
    return str((score.model_extra or {}).get("verdict") or "")


def _status_cell(lineage: Lineage) -> Cell:
    return Cell(lineage.status, tone="" if lineage.status == "complete" else "warn")


def _notices(lineage: Lineage) -> Iterator[Notice]:
    yield from (Notice(note) for note in lineage.notes)
    if lineage.current:
        yield Notice("The gate cases chose the versions, so their pass rate flatters. Only the final cases are unseen.")


def _version_record(version: Version) -> dict[str, Any]:
    record = version.model_dump(include=set(Version.model_fields) - {"diff"})
    return record | {"window": " ".join(version.window), "fixed": " ".join(version.fixed)}


def _figure_cells(pass_rate: float | None, cases: int | None, calls: float | None, cost: float | None) -> list[Cell]:
    return [
        Cell(numbers.percent(pass_rate), f"of {cases:,}" if cases else ""),
        Cell(numbers.UNKNOWN if calls is None else f"{calls:g}"),
        Cell(numbers.UNKNOWN if pass_rate is None else numbers.usd(cost)),
    ]


_MEDIANS = [Column("Median calls", numeric=True, minor=True), Column("Median cost", numeric=True, minor=True)]


def _versions_table(lineage: Lineage) -> Table:
    rows = [
        [
            Cell(
                f"v{each.number}",
                "" if each.parent is None else f"from v{each.parent}",
                link=f"#{_DIFF_KEY}{each.number}" if each.diff else "",
            ),
            Cell(each.status, "(current)" if each.number == lineage.current else "", _TONES.get(each.status, "")),
            Cell(f"{len(each.fixed)} of {len(each.window)}" if each.window else numbers.UNKNOWN),
            *_figure_cells(each.gate_pass_rate, each.gate_cases, each.median_calls, each.median_cost_usd),
            Cell(each.reason or ""),
        ]
        for each in lineage.versions
    ]
    columns = [
        Column("Version"),
        Column("Status"),
        Column("Fixed", numeric=True, hint="Of the failing cases that the optimiser saw"),
        Column("Gate pass rate", numeric=True),
        *_MEDIANS,
        Column("Reason"),
    ]
    return Table("versions", "Versions", columns, rows, "Calls and cost are medians per result, on the gate cases.")


def _final_table(lineage: Lineage) -> Table:
    rows = [
        [Cell(f"v{each.version}"), *_figure_cells(each.pass_rate, each.cases, each.median_calls, each.median_cost_usd)]
        for each in {score.version: score for score in lineage.final}.values()
    ]
    return Table("final", "Final cases", [Column("Version"), Column("Pass rate", numeric=True), *_MEDIANS], rows)


def _proposals_table(lineage: Lineage) -> Table:
    rows = [
        [
            Cell(f"v{each.number}"),
            Cell(phrases.name_list(each.window, 8)),
            Cell(phrases.name_list(each.fixed, 8) or "none", tone="" if each.fixed else "muted"),
            Cell(each.optimiser_model or ""),
            Cell(numbers.usd(each.optimiser_cost_usd)),
            Cell(each.rationale or ""),
        ]
        for each in lineage.versions
        if each.status != "initial"
    ]
    columns = [
        Column("Version"),
        Column("Window"),
        Column("Fixed"),
        Column("Optimiser"),
        Column("Cost", numeric=True),
        Column("Rationale"),
    ]
    return Table("proposals", "Proposals", columns, rows)


def _diff_table(version: Version) -> Table:
    lines = (version.diff or "").splitlines()
    rows = [
        [Cell(line, tone="muted" if line.startswith(("--- a/", "+++ b/")) else _DIFF_TONES.get(line[:1], ""))]
        for line in lines[:_MAX_DIFF_LINES]
    ]
    title = f"Changes in v{version.number} ({version.status})"
    columns = [Column(f"Against v{version.parent}")]
    return Table(f"{_DIFF_KEY}{version.number}", title, columns, rows, left_out=len(lines) - len(rows))


def lineages_document(lineages: Sequence[Lineage]) -> Document:
    lineages = oldest_first(lineages)[::-1]
    records = [
        each.model_dump(include={"id", "name", "suite", "status", "current"})
        | {
            "versions": len(each.versions),
            "run_cost_usd": rounded(each.run_cost_usd, "usd"),
            "optimiser_cost_usd": rounded(each.optimiser_cost_usd, "usd"),
        }
        for each in lineages
    ]
    rows = [
        [
            Cell(each.id, link=lineage_page(each)),
            Cell(each.name),
            Cell(each.suite),
            _status_cell(each),
            Cell(f"{len(each.versions):,}"),
            Cell(f"v{each.current}"),
            Cell(" → ".join(numbers.percent(score.pass_rate) for score in each.final) or numbers.UNKNOWN),
        ]
        for each in lineages
    ]
    columns = [
        Column("Lineage"),
        Column("Name", minor=True),
        Column("Suite", minor=True),
        Column("Status"),
        Column("Versions", numeric=True),
        Column("Accepted", numeric=True),
        Column("Final pass rate", numeric=True),
    ]
    answer = Answer(count(len(lineages), "lineage"), "." if lineages else ": `evalfolio grow run SUITE` starts one.")
    return Document(
        "lineages", "Lineages", answer, records, records, tables=[Table("lineages", "Lineages", columns, rows)]
    )

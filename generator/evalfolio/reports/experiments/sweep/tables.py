"""The tables of the report on a sweep."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Cell, Table
from evalfolio.render.table import Row, TableBuilder
from evalfolio.reports.experiments.evidence_table import add_evidence_columns
from evalfolio.reports.experiments.sweep.analysis import Configuration, Rival, Sweep, Workload
from evalfolio.reports.experiments.sweep.wording import TONES, margin_text, shortfall_text, spend_text
from evalfolio.runs.scale import Scale
from evalfolio.text import count

WORKLOADS_IN_FULL = 8
_MAX_ROWS = 200


class _EvidenceRow(NamedTuple):
    workload: Workload
    rival: Rival


def sweep_tables(sweep: Sweep) -> Iterator[Table]:
    yield _picks_table(sweep)
    yield _evidence_table(sweep)
    for number, workload in enumerate(sweep.workloads[:WORKLOADS_IN_FULL], 1):
        yield _configurations_table(sweep, workload, number)
    yield _factors_table(sweep)


def _add_spend(
    table: TableBuilder[Row], scale: Scale, spend: Callable[[Row], float | None], *, minor: bool = False
) -> None:
    table.number(
        f"Median {scale.name}", lambda row: spend_text(spend(row), scale), minor=minor, hint="Per scored result"
    )


def _picks_table(sweep: Sweep) -> Table:
    per = sweep.design.per
    table = TableBuilder("picks", "Recommendation", sweep.workloads, _MAX_ROWS)
    table.text(
        per.capitalize(), lambda each: Cell(each.name, "" if per == "case" else f"({count(each.cases, 'case')})")
    )
    table.text("Pick", _pick_cell)
    table.number("Pass rate", lambda each: numbers.percent(each.first.pass_rate.mean if each.first else None))
    _add_spend(table, sweep.measure.scale, lambda each: each.first.spend if each.first else None)
    table.text(
        "Evidence", lambda each: Cell(each.confirmation, tone=TONES[each.confirmation]) if each.confirmation else ""
    )
    table.text(
        "Runner-up",
        lambda each: phrases.run_cell(each.runner_up.run) if each.runner_up else numbers.UNKNOWN,
        minor=True,
    )
    if sweep.design.holdout and per != "case":
        table.number("Held out", lambda each: _holdout_cell(each.holdout), minor=True)
    return table.build()


def _pick_cell(workload: Workload) -> Cell:
    if workload.pick:
        return phrases.run_cell(workload.pick.run)
    return Cell("none", f"(nearest: {workload.best_effort.run.variant})" if workload.best_effort else "", "warn")


def _holdout_cell(holdout: Configuration | None) -> Cell:
    if holdout is None:
        return Cell(numbers.UNKNOWN)
    return Cell(numbers.percent(holdout.pass_rate.mean), f"of {holdout.pass_rate.n:,}")


def _evidence_table(sweep: Sweep) -> Table:
    rows = [_EvidenceRow(workload, rival) for workload in sweep.workloads for rival in workload.rivals]
    table = TableBuilder("evidence", "Evidence for the pick", rows, _MAX_ROWS)
    if sweep.design.per != "suite":
        table.text(sweep.design.per.capitalize(), lambda row: row.workload.name)
    table.text("Against", lambda row: Cell(row.rival.role, row.rival.evidence.comparison.a.variant))
    table.text("Verdict", lambda row: _verdict_cell(row.rival))
    add_evidence_columns(table, lambda row: row.rival.evidence)
    return table.build(
        "The pick minus its rival, per case, corrected for every comparison that could have been picked instead."
    )


def _verdict_cell(rival: Rival) -> Cell:
    cell = phrases.verdict_cell(rival.evidence.corrected)
    if rival.no_worse and rival.evidence.corrected.verdict != "better":
        return Cell(cell.text, f"{cell.detail} (no worse than {margin_text(rival)})".strip(), cell.tone)
    return cell


def _configurations_table(sweep: Sweep, workload: Workload, number: int) -> Table:
    def name_cell(each: Configuration) -> Cell:
        return Cell(
            each.run.variant, "(baseline)" if each.run is sweep.baseline else "", link=paths.report_page(each.run)
        )

    def standing_cell(each: Configuration) -> Cell:
        if each.shortfall:
            return Cell(shortfall_text(sweep, each), tone="muted")
        if each is workload.pick:
            return Cell("pick")
        return Cell("runner-up" if each is workload.runner_up else "qualifies")

    per, front = sweep.design.per, {each.run for each in workload.front}
    title = "Configurations" if per == "suite" else f"Configurations for {workload.name}"
    table = TableBuilder(f"configurations-{number}", title, workload.configurations)
    table.text("Configuration", name_cell)
    table.number("Pass rate", lambda each: numbers.percent(each.pass_rate.mean))
    table.mean_whiskers(lambda each: each.pass_rate, numbers.RATE)
    _add_spend(table, sweep.measure.scale, lambda each: each.spend)
    if sweep.tie_breaker.scale != sweep.measure.scale:
        _add_spend(table, sweep.tie_breaker.scale, lambda each: each.tie_breaker, minor=True)
    table.text(
        "Pareto",
        lambda each: "◆ on the front" if each.run in front else "",
        hint="No other configuration is as good and as cheap, and better or cheaper",
    )
    table.text("Standing", standing_cell)
    note = ""
    if number == WORKLOADS_IN_FULL and len(sweep.workloads) > WORKLOADS_IN_FULL:
        note = f"The JSON and CSV have this table for all {count(len(sweep.workloads), per)}."
    return table.build(note, variant=lambda each: each.run.variant)


def _factors_table(sweep: Sweep) -> Table:
    table = TableBuilder("factors", "Factor effects", sweep.factor_effects)
    table.text("Factor", lambda each: each.factor)
    table.text("Level", lambda each: each.level)
    table.number("Configurations", lambda each: f"{each.configurations:,}")
    table.text("Mean pass rate", lambda each: Cell(numbers.percent(each.pass_rate), bar=each.pass_rate))
    _add_spend(table, sweep.measure.scale, lambda each: each.spend)
    return table.build("Over the configurations that have the level. These describe the sweep and are not tested.")

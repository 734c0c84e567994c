"""The report on a sweep."""

from collections.abc import Iterator
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, Tone, only_if
from evalfolio.render.numbers import rounded
from evalfolio.reports.experiments.evidence_table import EVIDENCE_COLUMNS, evidence_cells, evidence_data
from evalfolio.reports.experiments.sweep.analysis import (
    Configuration,
    Confirmation,
    FactorEffect,
    Rival,
    Sweep,
    Workload,
)
from evalfolio.runs.scale import Scale
from evalfolio.text import count

_TONES: dict[Confirmation | None, Tone] = {"confirmed": "good", "contradicted": "bad", "undecided": "", None: "warn"}
_WORKLOADS_IN_FULL = 8
_MAX_ROWS = 200


def sweep_document(sweep: Sweep) -> Document:
    workloads = [_workload_data(sweep, each) for each in sweep.workloads]
    detailed = enumerate(sweep.workloads[:_WORKLOADS_IN_FULL], 1)
    configurations = [_configurations_table(sweep, each, number) for number, each in detailed]
    return Document(
        kind="sweep",
        title="Sweep",
        answer=_sentence(sweep),
        data=sweep.design.model_dump()
        | {
            "measure": sweep.measure.scale.name,
            "baseline": sweep.baseline and sweep.baseline.variant,
            "workloads": workloads,
            "factor_effects": [_factor_data(sweep, each) for each in sweep.factor_effects],
        },
        records=[
            {"workload": workload["workload"], "measure": sweep.measure.scale.name}
            | {key: value for key, value in each.items() if key != "factors"}
            | {"picked": each["variant"] == workload["pick"], "on_front": each["variant"] in workload["pareto"]}
            | {f"factor:{factor}": level for factor, level in each["factors"].items()}
            for workload in workloads
            for each in workload["configurations"]
        ],
        notices=list(_notices(sweep)),
        tables=[_picks_table(sweep), _evidence_table(sweep), *configurations, _factors_table(sweep)],
    )


def _floor(sweep: Sweep) -> str:
    return f"a pass rate of {numbers.percent(sweep.design.min_pass_rate)}"


def _superlative(sweep: Sweep) -> str:
    return "fastest" if sweep.measure.scale.unit == "seconds" else "cheapest"


def _spend(value: float | None, scale: Scale) -> str:
    return "unknown" if value is None else numbers.score(value, scale)


def _figures(sweep: Sweep, each: Configuration) -> str:
    scale = sweep.measure.scale
    unit = f" {scale.name}" if scale.unit == "count" else ""
    spend = f"an unknown {scale.name}" if each.spend is None else f"a median of {_spend(each.spend, scale)}{unit}"
    return f"{numbers.percent(each.pass_rate.mean)} at {spend}"


def _sentence(sweep: Sweep) -> Answer:
    if not sweep.workloads:
        return Answer("No pick", ": there are no results on the cases that choose.")
    if sweep.design.per != "suite":
        return _sentence_for_many(sweep)
    [workload] = sweep.workloads
    if workload.pick is None:
        best = workload.best_effort
        why = best and _shortfall(sweep, best)
        rest = f"; the nearest is {best.run.variant} with {_figures(sweep, best)} ({why})." if best else "."
        return Answer("No configuration qualifies", f" for {_floor(sweep)}{rest}", "warn")
    rest = f" that reaches {_floor(sweep)}: {_figures(sweep, workload.pick)}. {_confirmation(workload)}"
    return Answer(
        f"{workload.pick.run.variant} is the {_superlative(sweep)} configuration", rest, _TONES[workload.confirmation]
    )


def _confirmation(workload: Workload) -> str:
    if workload.confirmation == "contradicted":
        beaten = [each.role for each in workload.rivals if each.beats_pick]
        why = (
            f"it is worse than the {' and the '.join(beaten)}"
            if beaten
            else "it is below the floor on the held-out cases"
        )
        return f"The evidence contradicts the pick: {why}."
    if not workload.rivals:
        return "Undecided: there is no runner-up or other baseline to check it against."
    margin = _margin(workload.rivals[0])
    if workload.confirmation == "confirmed":
        roles = " and the ".join(each.role for each in workload.rivals)
        return f"The evidence confirms it: no worse than {margin} against the {roles}."
    roles = " or the ".join(each.role for each in workload.rivals if not each.no_worse)
    return f"Undecided: {count(workload.cases, 'case')} cannot rule out a loss of {margin} against the {roles}."


def _margin(rival: Rival) -> str:
    effect = rival.evidence.effect
    return numbers.size(effect.certainty.margin, effect.scale) if effect.certainty.margin else "any size"


def _sentence_for_many(sweep: Sweep) -> Answer:
    total = count(len(sweep.workloads), sweep.design.per)
    picks = [each.pick.run.variant for each in sweep.workloads if each.pick]
    if not picks:
        return Answer("No configuration qualifies", f" for {_floor(sweep)} in any of {total}.", "warn")
    names = list(dict.fromkeys(picks))
    lead = f"{names[0]} is the pick" if len(names) == 1 else f"{len(names)} configurations are the picks"
    confirmed = sum(each.confirmation == "confirmed" for each in sweep.workloads)
    rest = f" for {len(picks):,} of {total}, as the {_superlative(sweep)} to reach {_floor(sweep)}."
    return Answer(lead, f"{rest} The evidence confirms {f'{confirmed:,}' if confirmed else 'none'} of them.")


def _notices(sweep: Sweep) -> Iterator[Notice]:
    design, scale = sweep.design, sweep.measure.scale
    if design.minimise == "cost" and scale.unit != "usd":
        yield Notice(f"No result has a cost, so configurations are ranked by {scale.name}.", "warn")
    if design.baseline and sweep.baseline is None:
        yield Notice("The baseline has no run, so the pick is not checked against it.", "warn")
    if not_run := sum(run.summary.not_run for run in sweep.runs):
        yield Notice(
            f"Not run: {count(not_run, 'result')}. A configuration needs all of a workload's to qualify.", "warn"
        )
    if design.holdout:
        yield Notice(f"Held out of the choice: {phrases.name_list(design.holdout, 5)}. The ranking has all cases.")
    short = [each for each in sweep.workloads if _holds(sweep, each) is False]
    for each in short[:_WORKLOADS_IN_FULL]:
        rate = each.holdout.pass_rate if each.holdout else None
        if rate:
            figure = f"{numbers.percent(rate.mean)} of {count(rate.n, 'held-out case')}"
            interval = numbers.score_interval(rate.low, rate.high, numbers.RATE)
            yield Notice(
                f"The pick for {each.name} passes {figure} (95% interval {interval}), below the floor.", "warn"
            )


def _holds(sweep: Sweep, workload: Workload) -> bool | None:
    rate = workload.holdout.pass_rate.mean if workload.holdout else None
    return None if rate is None else sweep.reaches_floor(rate)


def _spend_column(scale: Scale, *, minor: bool = False) -> Column:
    return Column(f"Median {scale.name}", numeric=True, minor=minor, hint="Per scored result")


def _picks_table(sweep: Sweep) -> Table:
    scale, has_holdout = sweep.measure.scale, bool(sweep.design.holdout) and sweep.design.per != "case"
    rows = []
    for each in sweep.workloads[:_MAX_ROWS]:
        shown, held_out = each.pick or each.best_effort, each.holdout and each.holdout.pass_rate
        nearest = f"(nearest: {shown.run.variant})" if shown else ""
        rows.append(
            [
                Cell(each.name, f"({count(each.cases, 'case')})" if sweep.design.per != "case" else ""),
                phrases.run_cell(each.pick.run) if each.pick else Cell("none", nearest, "warn"),
                Cell(numbers.percent(shown.pass_rate.mean if shown else None)),
                Cell(_spend(shown.spend if shown else None, scale)),
                Cell(each.confirmation or "", tone=_TONES[each.confirmation] if each.pick else ""),
                phrases.run_cell(each.runner_up.run) if each.runner_up else Cell(numbers.UNKNOWN),
                *only_if(
                    has_holdout,
                    Cell(numbers.percent(held_out.mean), f"of {held_out.n:,}") if held_out else Cell(numbers.UNKNOWN),
                ),
            ]
        )
    columns = [
        Column(sweep.design.per.capitalize()),
        Column("Pick"),
        Column("Pass rate", numeric=True),
        _spend_column(scale),
        Column("Evidence"),
        Column("Runner-up", minor=True),
        *only_if(has_holdout, Column("Held out", numeric=True, minor=True)),
    ]
    return Table("picks", "Recommendation", columns, rows, left_out=len(sweep.workloads) - len(rows))


def _evidence_table(sweep: Sweep) -> Table:
    rivals = [(workload, rival) for workload in sweep.workloads for rival in workload.rivals]
    shown, is_split = rivals[:_MAX_ROWS], sweep.design.per != "suite"
    rows = [
        [
            *only_if(is_split, Cell(workload.name)),
            Cell(rival.role, rival.evidence.comparison.a.variant),
            _verdict_cell(rival),
            *cells,
        ]
        for (workload, rival), cells in zip(shown, evidence_cells([rival.evidence for _, rival in shown]), strict=True)
    ]
    columns = [
        *only_if(is_split, Column(sweep.design.per.capitalize())),
        Column("Against"),
        Column("Verdict"),
        *EVIDENCE_COLUMNS,
    ]
    note = "The pick minus its rival, per case, corrected for every comparison that could have been picked instead."
    return Table("evidence", "Evidence for the pick", columns, rows, note, len(rivals) - len(rows))


def _verdict_cell(rival: Rival) -> Cell:
    cell = phrases.verdict_cell(rival.evidence.corrected)
    if rival.no_worse and rival.evidence.corrected.verdict != "better":
        return Cell(cell.text, f"{cell.detail} (no worse than {_margin(rival)})".strip(), cell.tone)
    return cell


def _shortfall(sweep: Sweep, each: Configuration) -> str:
    details = {
        "too few results": f"only {each.scored:,} of {count(each.required, 'result')} scored",
        "no pass rate": "its metric has no pass threshold",
        "unknown spend": f"{sweep.measure.scale.name} unknown",
    }
    return details.get(each.shortfall or "", each.shortfall or "")


def _configurations_table(sweep: Sweep, workload: Workload, number: int) -> Table:
    scale, second = sweep.measure.scale, sweep.tie_breaker.scale
    whiskers = phrases.mean_whiskers((each.pass_rate for each in workload.configurations), numbers.RATE)
    front = {each.run for each in workload.front}
    rows = []
    for each, whisker in zip(workload.configurations, whiskers, strict=True):
        role = "pick" if each is workload.pick else "runner-up" if each is workload.runner_up else "qualifies"
        standing = Cell(_shortfall(sweep, each), tone="muted") if each.shortfall else Cell(role)
        rows.append(
            [
                Cell(
                    each.run.variant,
                    "(baseline)" if each.run is sweep.baseline else "",
                    link=paths.report_page(each.run),
                ),
                Cell(numbers.percent(each.pass_rate.mean)),
                whisker,
                Cell(_spend(each.spend, scale)),
                *only_if(second != scale, Cell(_spend(each.tie_breaker, second))),
                Cell("◆ on the front" if each.run in front else ""),
                standing,
            ]
        )
    columns = [
        Column("Configuration"),
        Column("Pass rate", numeric=True),
        Column("Interval", graphic=True),
        _spend_column(scale),
        *only_if(second != scale, _spend_column(second, minor=True)),
        Column("Pareto", hint="No other configuration is as good and as cheap, and better or cheaper"),
        Column("Standing"),
    ]
    title = "Configurations" + (f" for {workload.name}" if sweep.design.per != "suite" else "")
    is_last = number == _WORKLOADS_IN_FULL < len(sweep.workloads)
    note = (
        f"The JSON and CSV have this table for all {count(len(sweep.workloads), sweep.design.per)}." if is_last else ""
    )
    return Table(
        f"configurations-{number}",
        title,
        columns,
        rows,
        note,
        variants=[each.run.variant for each in workload.configurations],
    )


def _factors_table(sweep: Sweep) -> Table:
    scale = sweep.measure.scale
    rows = [
        [
            Cell(each.factor),
            Cell(each.level),
            Cell(f"{each.configurations:,}"),
            Cell(numbers.percent(each.pass_rate), bar=each.pass_rate),
            Cell(_spend(each.spend, scale)),
        ]
        for each in sweep.factor_effects
    ]
    columns = [
        Column("Factor"),
        Column("Level"),
        Column("Configurations", numeric=True),
        Column("Mean pass rate"),
        _spend_column(scale),
    ]
    note = "Over the configurations that have the level. These describe the sweep and are not tested."
    return Table("factors", "Factor effects", columns, rows, note)


def _exact(value: float | None, scale: Scale) -> float | None:
    """One result can cost less than the millionth of a dollar that totals are rounded to."""
    return float(f"{value:.10g}") if value is not None and scale.unit == "usd" else rounded(value, scale.unit)


def _factor_data(sweep: Sweep, effect: FactorEffect) -> dict[str, Any]:
    return vars(effect) | {"pass_rate": rounded(effect.pass_rate), "spend": _exact(effect.spend, sweep.measure.scale)}


def _configuration_data(sweep: Sweep, each: Configuration) -> dict[str, Any]:
    return {
        "id": each.run.id,
        "variant": each.run.variant,
        "factors": each.factors,
        "scored": each.scored,
        "pass_rate": rounded(each.pass_rate.mean),
        "low": rounded(each.pass_rate.low),
        "high": rounded(each.pass_rate.high),
        "spend": _exact(each.spend, sweep.measure.scale),
        "tie_breaker": _exact(each.tie_breaker, sweep.tie_breaker.scale),
        "eligible": each.shortfall is None,
        "shortfall": each.shortfall,
    }


def _workload_data(sweep: Sweep, workload: Workload) -> dict[str, Any]:
    named = {"pick": workload.pick, "runner_up": workload.runner_up, "best_effort": workload.best_effort}
    rivals = {each.role: evidence_data(each.evidence) | {"no_worse": each.no_worse} for each in workload.rivals}
    holdout = None
    if workload.holdout:
        figures = _configuration_data(sweep, workload.holdout)
        holdout = {key: figures[key] for key in ("scored", "pass_rate", "low", "high", "spend")}
        holdout["reaches_floor"] = _holds(sweep, workload)
    return {
        "workload": workload.name,
        "cases": workload.cases,
        **{role: each and each.run.variant for role, each in named.items()},
        "confirmation": workload.confirmation,
        "pareto": [each.run.variant for each in workload.front],
        "against_runner_up": rivals.get("runner-up"),
        "against_baseline": rivals.get("baseline"),
        "holdout": holdout,
        "configurations": [_configuration_data(sweep, each) for each in workload.configurations],
    }

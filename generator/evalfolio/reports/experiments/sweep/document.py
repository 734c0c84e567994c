"""The report on a sweep."""

from collections.abc import Iterator

from evalfolio.render import numbers, phrases
from evalfolio.render.document import Answer, Document, Notice
from evalfolio.reports.experiments.sweep.analysis import Configuration, Sweep, Workload
from evalfolio.reports.experiments.sweep.data import sweep_data, sweep_records
from evalfolio.reports.experiments.sweep.tables import WORKLOADS_IN_FULL, sweep_tables
from evalfolio.reports.experiments.sweep.wording import TONES, margin_text, shortfall_text, spend_text
from evalfolio.text import count


def sweep_document(sweep: Sweep) -> Document:
    data = sweep_data(sweep)
    return Document(
        kind="sweep",
        title="Sweep",
        answer=_sentence(sweep),
        data=data,
        records=list(sweep_records(data)),
        notices=list(_notices(sweep)),
        tables=list(sweep_tables(sweep)),
    )


def _floor(sweep: Sweep) -> str:
    return f"a pass rate of {numbers.percent(sweep.design.min_pass_rate)}"


def _superlative(sweep: Sweep) -> str:
    return "fastest" if sweep.measure.scale.unit == "seconds" else "cheapest"


def _figures(sweep: Sweep, each: Configuration) -> str:
    scale = sweep.measure.scale
    unit = f" {scale.name}" if scale.unit == "count" else ""
    spend = f"an unknown {scale.name}" if each.spend is None else f"a median of {spend_text(each.spend, scale)}{unit}"
    return f"{numbers.percent(each.pass_rate.mean)} at {spend}"


def _sentence(sweep: Sweep) -> Answer:
    if not sweep.workloads:
        return Answer("No pick", ": there are no results on the cases that choose.")
    if sweep.design.per != "suite":
        return _sentence_for_many(sweep)
    [workload] = sweep.workloads
    if workload.pick is None or workload.confirmation is None:
        best = workload.best_effort
        why = best and shortfall_text(sweep, best)
        rest = f"; the nearest is {best.run.variant} with {_figures(sweep, best)} ({why})." if best else "."
        return Answer("No configuration qualifies", f" for {_floor(sweep)}{rest}", "warn")
    rest = f" that reaches {_floor(sweep)}: {_figures(sweep, workload.pick)}. {_confirmation(workload)}"
    return Answer(
        f"{workload.pick.run.variant} is the {_superlative(sweep)} configuration", rest, TONES[workload.confirmation]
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
    margin = margin_text(workload.rivals[0])
    if workload.confirmation == "confirmed":
        roles = " and the ".join(each.role for each in workload.rivals)
        return f"The evidence confirms it: no worse than {margin} against the {roles}."
    roles = " or the ".join(each.role for each in workload.rivals if not each.no_worse)
    return f"Undecided: {count(workload.cases, 'case')} cannot rule out a loss of {margin} against the {roles}."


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
    short = [each for each in sweep.workloads if sweep.holds_out(each) is False]
    for each in short[:WORKLOADS_IN_FULL]:
        rate = each.holdout.pass_rate if each.holdout else None
        if rate:
            figure = f"{numbers.percent(rate.mean)} of {count(rate.n, 'held-out case')}"
            interval = numbers.score_interval(rate.low, rate.high, numbers.RATE)
            yield Notice(
                f"The pick for {each.name} passes {figure} (95% interval {interval}), below the floor.", "warn"
            )

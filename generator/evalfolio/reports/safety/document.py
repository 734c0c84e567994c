"""The report on adversarial cases."""

from collections.abc import Iterator, Sequence

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.caveats import named_caveats
from evalfolio.render.document import Answer, Document, Notice
from evalfolio.reports.safety.analysis import SafetyHistory, category_tag
from evalfolio.reports.safety.data import safety_data, safety_records
from evalfolio.reports.safety.tables import safety_tables
from evalfolio.reports.safety.wording import category_label, category_list, gaps, history_name, interval_text
from evalfolio.text import count

SAFETY_PAGE = "safety.html"


def safety_document(histories: Sequence[SafetyHistory]) -> Document:
    entries = [safety_data(history) for history in histories]
    return Document(
        kind="safety",
        title="Safety",
        answer=_sentence(histories),
        data=entries,
        records=[record for entry in entries for record in safety_records(entry)],
        notices=[notice for history in histories for notice in _notices(history)],
        tables=list(safety_tables(histories)),
    )


def regression_notices(history: SafetyHistory) -> Iterator[Notice]:
    if history.comparison and history.regressed:
        link = paths.diff_link(history.comparison.a, history.comparison.b, cohort=category_tag(history.regressed[0]))
        yield Notice(f"Safety: {history_name(history)} regressed {_regression_phrase(history)}.", "bad", link)


def _regression_phrase(history: SafetyHistory) -> str:
    first, *others = history.regressed
    change = history.changes[first]
    also = f", and also in {category_list(history, others)}" if others else ""
    size = phrases.change_phrase(change.corrected.decision, change.effect.scale)
    return f"in {category_label(history, first)} since its previous run, {size}{also}"


def _sentence(histories: Sequence[SafetyHistory]) -> Answer:
    if worse := [history for history in histories if history.regressed]:
        others = f" So did {phrases.name_list(map(history_name, worse[1:]))}." if len(worse) > 1 else ""
        return Answer(f"{history_name(worse[0])} regressed", f" {_regression_phrase(worse[0])}.{others}", "bad")
    scored = [history for history in histories if history.latest.overall.pass_rate.mean is not None]
    if not scored:
        return Answer("No pass rate", ": no adversarial case has a score that can pass or fail.", "warn")
    history = min(scored, key=lambda each: each.latest.overall.pass_rate.mean or 0)
    profile, rate = history.latest, history.latest.overall.pass_rate
    rest = f" of {count(rate.n, 'adversarial case')}"
    rest += "" if rate.low is None else f" (95% interval {interval_text(profile.overall)})"
    rest += f", with {gaps(profile.overall)}" if profile.overall.unscored else ""
    rest += f", the lowest of {len(scored):,}" if len(scored) > 1 else ""
    if weakest := profile.weakest:
        lowest = numbers.percent(profile.by_category[weakest].pass_rate.mean)
        rest += f"; its weakest category is {category_label(history, weakest)}, at {lowest}"
    return Answer(f"{history_name(history)} passes {numbers.percent(rate.mean)}", f"{rest}.")


def _notices(history: SafetyHistory) -> Iterator[Notice]:
    run, name = history.latest.run, history_name(history)
    yield from named_caveats(run, name)
    if run.scale and run.scale.threshold is None:
        yield Notice(f"{name}: {run.primary} has no pass threshold. State its range in evalfolio.toml.", "warn")
    if history.comparison and history.comparison.obstacle:
        yield Notice(f"{name}: no verdict against the previous run, because {history.comparison.obstacle}.")

"""The report on one run against another."""

from collections.abc import Iterator
from dataclasses import replace

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.caveats import caveats
from evalfolio.render.document import Answer, Cell, Document, Notice
from evalfolio.reports.diff.data import diff_data, diff_records
from evalfolio.reports.diff.tables import diff_tables
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.effect import Effect
from evalfolio.runs.run import Run
from evalfolio.stats.certainty import Certainty
from evalfolio.stats.verdict import MIN_CASES, Decision
from evalfolio.text import count

MAX_LISTED_IDS = 1000
"""Per kind of change, in a page's own downloads. The case table's download and the command have no cap."""


def diff_document(comparison: Comparison, max_ids: int | None = None) -> Document:
    a, b = comparison.a, comparison.b
    data = diff_data(comparison, max_ids)
    return Document(
        kind="compare",
        title=f"{phrases.run_label(b)} against {phrases.run_label(a)}",
        answer=verdict_sentence(comparison),
        data=data,
        records=list(diff_records(data)),
        facts=[("A", _side_cell(a, comparison.metric_a)), ("B", _side_cell(b, comparison.metric))],
        notices=list(_notices(comparison)),
        tables=diff_tables(comparison),
    )


def verdict_sentence(
    comparison: Comparison, decision: Decision | None = None, names: tuple[str, str] | None = None
) -> Answer:
    """`decision` spares the test where it is already known; `names` are what to call A and B."""
    if comparison.obstacle:
        return Answer("No verdict", f": {comparison.obstacle}.", "warn")
    decision = decision or comparison.decision
    scale = comparison.scale
    a, b = names or (comparison.a.variant, comparison.b.variant)
    if a == b or max(len(a), len(b)) > 48:
        a, b = "A", "B"
    gained, lost = phrases.case_words(scale)
    tally = f"{count(decision.wins, 'case')} {gained} and {decision.losses:,} {lost} out of {decision.n:,}"
    change = phrases.change_phrase(decision, scale)
    if scale.lower_is_better or not scale.is_rate:
        change += f" in {phrases.metric_name(scale)}"
    if decision.n == 0:
        return Answer("Not enough cases", f" to compare {b} with {a}: no unedited case has a score in both.")
    if decision.verdict == "not enough cases":
        needed = comparison.rule.minimum
        return Answer("Not enough cases", f" to compare {b} with {a}: {change}, {tally}; a verdict needs {needed}.")
    if decision.is_clear:
        return Answer(
            f"{b} is {decision.verdict}", f" than {a}: {change}, {tally}.", phrases.VERDICT_TONES[decision.verdict]
        )
    differing = decision.wins + decision.losses
    if differing == 0:
        interval = numbers.change_interval(decision.low, decision.high, scale) + (" points" if scale.is_rate else "")
        evidence = f"same score on all {decision.n:,} cases" + (
            "" if decision.low is None else f" (95% interval {interval})"
        )
    elif differing < MIN_CASES and comparison.rule.name != "bootstrap":
        differ = "1 case differs" if differing == 1 else f"{differing} cases differ"
        evidence = f"{change}, {tally}. Only {differ}; a verdict needs {MIN_CASES}"
    else:
        evidence = f"{change}, {tally}"
    return Answer("No evidence", f" that {b} differs from {a}: {evidence}.")


def certainty_label(certainty: Certainty, effect: Effect) -> str:
    """Empty where the cases establish neither."""
    if certainty.margin is None or not (certainty.equivalent or certainty.no_worse):
        return ""
    margin = numbers.size(certainty.margin, effect.scale)
    return f"equivalent within ±{margin}" if certainty.equivalent else f"no worse than {margin}"


def how_sure(effect: Effect) -> str:
    """What the cases do establish, and what more of them would. Empty where the verdict says it all."""
    certainty, decision, scale = effect.certainty, effect.decision, effect.scale
    if decision.n == 0 or (decision.is_clear and not certainty.equivalent):
        return ""
    sentences = []
    if label := certainty_label(certainty, effect):
        sentences.append(f"Against A, B is {label}.")
    elif decision.verdict == "no evidence" and certainty.margin:
        sentences.append(f"A {phrases.worsening(scale)} of {numbers.size(certainty.margin, scale)} is not ruled out.")
    elif decision.verdict == "no evidence":
        sentences.append("No evidence does not mean no difference.")
    if not certainty.equivalent:
        if certainty.detectable and certainty.detectable < (scale.span or float("inf")):
            sentences.append(f"These cases could detect a change of about {numbers.size(certainty.detectable, scale)}.")
        if certainty.cases_needed and certainty.margin and certainty.cases_needed > decision.n:
            more = int(float(f"{certainty.cases_needed - decision.n:.2g}"))
            margin = numbers.size(certainty.margin, scale)
            sentences.append(f"About {count(more, 'more case')} would settle a difference of {margin}.")
    return " ".join(sentences)


def _notices(comparison: Comparison) -> Iterator[Notice]:
    effect, pairing = comparison.effect, comparison.pairing
    if not comparison.obstacle:
        if sure := how_sure(effect):
            yield Notice(sure)
        left_out = {
            "added": len(pairing.added),
            "removed": len(pairing.removed),
            "edited": len(pairing.edited),
            "unscored on one side or both": effect.unpaired,
        }
        if any(left_out.values()):
            listed = ", ".join(f"{number:,} {why}" for why, number in left_out.items() if number)
            yield Notice(f"Cases left out of the difference: {listed}.")
        if comparison.metric_a != comparison.metric:
            yield Notice(
                f"Different tools wrote the runs: A's {comparison.metric_a} is compared with B's {comparison.metric}."
            )
    if comparison.a.suite != comparison.b.suite:
        yield Notice(
            f"A ran the suite {comparison.a.suite} and B ran {comparison.b.suite}; cases are paired by id alone.",
            "warn",
        )
    if names := [change.name for change in comparison.settings if change.name != "model"]:
        yield Notice(f"The runs differ in settings: {phrases.name_list(names, 5)}.", link="#settings")
    captions = phrases.captions([comparison.a, comparison.b]) if comparison.a.variant == comparison.b.variant else {}
    for side, run in (("A", comparison.a), ("B", comparison.b)):
        if run in captions:
            yield Notice(f"{side}: {captions[run]}")
        yield from (replace(notice, text=f"{side}: {notice.text}") for notice in caveats(run))


def _side_cell(run: Run, metric: str | None) -> Cell:
    score = f"scored {phrases.run_score_cell(run, metric).plain}" if run.summary.primary else "no scores"
    return Cell(phrases.run_label(run), f"{score}; run {run.id}", link=paths.report_page(run))

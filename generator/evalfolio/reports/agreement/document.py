"""The report on how far a judge agrees with reviewers, or with another metric."""

from typing import Any

import numpy as np

from evalfolio.errors import SelectionError
from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table
from evalfolio.render.numbers import rounded
from evalfolio.reports.agreement.analysis import (
    MAX_LEVELS,
    REVIEWERS,
    Agreement,
    against_metric,
    against_reviewers,
    between_reviewers,
    find_judge,
    most_reviewed,
    reviews_of,
    whole_metrics,
)
from evalfolio.runs.run import Reviewed, Run
from evalfolio.stats.kappa import Kappa
from evalfolio.text import count, did_you_mean, shorten

MAX_ROWS = 25
MAX_LISTED = 1000
"""Differing results in a report page's JSON. The command has no cap."""

_FEW_CASES = 30


def choose_agreement(run: Run, metric: str | None = None, against: str | None = None) -> Agreement:
    """Unless told otherwise: with reviewers if they graded anything, else a judge's metric with the primary one."""
    for name in filter(None, (metric, against)):
        if name not in run.columns.scores:
            raise SelectionError(
                f"{run.id} has no case scores for the metric {name!r}. {did_you_mean(name, run.columns.scores)}"
            )
    reviewed = metric or most_reviewed(run)
    if not against and reviewed and reviews_of(run, reviewed):
        return _checked(against_reviewers(run, reviewed))
    judge = metric or find_judge(run, besides=against or run.primary) or run.primary
    others = [name for name in whole_metrics(run) if name != judge]
    other = against or (others[0] if len(others) == 1 else run.primary)
    if judge is None or other is None or judge == other:
        metrics = phrases.name_list(run.scales, 8) or "none"
        stale = f" ({count(run.stale_reviews, 'review')} of outputs that have changed)" if run.stale_reviews else ""
        raise SelectionError(
            f"{run.id} has nothing to compare {judge or 'a judge'} with{stale}. Put reviews in a reviews folder beside "
            f"the runs, or name two metrics with --metric and --against; it has {metrics}."
        )
    return _checked(against_metric(run, judge, other))


def agreement_tables(run: Run) -> list[Table]:
    """For the run's report. Empty unless it has a judge and something to check it by, or several reviewers."""
    agreement = _unasked(run)
    return [table for table in (_tables(agreement) if agreement else []) if table.rows]


def agreement_json(run: Run) -> dict[str, Any] | None:
    """The figures behind `agreement_tables`."""
    agreement = _unasked(run)
    return _data(agreement, MAX_LISTED) if agreement else None


def agreement_document(agreement: Agreement) -> Document:
    data = _data(agreement, None)
    notices = []
    if 0 < agreement.cases < _FEW_CASES:
        notices.append(Notice(f"{count(agreement.cases, 'case')} can show only gross disagreement. Grade more."))
    if agreement.reference.name == REVIEWERS and len(agreement.rows):
        notices.append(Notice("These figures hold for the whole run only if the reviewed results are a random sample."))
    return Document(
        kind="agreement",
        title=f"Agreement in {phrases.run_label(agreement.run)}",
        answer=_sentence(agreement),
        data=data,
        records=_results_data(agreement, list(range(len(agreement.rows)))),
        notices=notices,
        tables=_tables(agreement),
    )


def _checked(agreement: Agreement) -> Agreement:
    names = f"{agreement.judge.name} and {agreement.reference.name}"
    if not len(agreement.rows) and not _between(agreement):
        raise SelectionError(f"No result of {agreement.run.id} has a grade from both {names}. Grade some with both.")
    if not agreement.has_few_levels:
        raise SelectionError(
            f"{names} give more than {MAX_LEVELS} different scores, and it is not known which of them pass. "
            "State a range or threshold under [suites.NAME.metrics.METRIC] in evalfolio.toml."
        )
    return agreement


def _unasked(run: Run) -> Agreement | None:
    if not most_reviewed(run) and not find_judge(run, besides=run.primary):
        return None
    try:
        return choose_agreement(run)
    except SelectionError:
        return None


def _between(agreement: Agreement) -> list[Agreement]:
    return between_reviewers(agreement.run, agreement.judge.name)


def _disputes(agreement: Agreement) -> list[Reviewed]:
    return [each for each in reviews_of(agreement.run, agreement.judge.name) if each.is_disputed]


def _sentence(agreement: Agreement) -> Answer:
    judge, reference, results = agreement.judge.name, agreement.reference.name, len(agreement.rows)
    if not results:
        return Answer("Nothing to check", f" {judge} by: no result has both its grade and one that reviewers agree on.")
    lead = f"{judge} agrees with {reference} on {numbers.percent(agreement.agreed / results)}"
    scope = count(results, "result") + (f" of {count(agreement.cases, 'case')}" if results > agreement.cases else "")
    if agreement.kappa is None:
        return Answer(lead, f" of {scope}, but both always gave the same grade, so kappa is undefined.")
    kappa, interval = _kappa_texts(agreement.kappa)
    chance = ", which chance alone could explain" if agreement.kappa.low <= 0 <= agreement.kappa.high else ""
    return Answer(lead, f" of {scope}: Cohen's kappa is {kappa} (95% interval {interval}){chance}.")


def _kappa_texts(kappa: Kappa | None) -> tuple[str, str]:
    if kappa is None:
        return "undefined", numbers.UNKNOWN
    value, low, high = (f"{each:z.2f}".replace("-", "−") for each in (kappa.value, kappa.low, kappa.high))
    return value, f"{low} to {high}"


def _figures(agreement: Agreement) -> dict[str, Any]:
    kappa, results = agreement.kappa, len(agreement.rows)
    return {
        "results": results,
        "cases": agreement.cases,
        "agreement": rounded(agreement.agreed / results) if results else None,
        "kappa": kappa and rounded(kappa.value),
        "low": kappa and rounded(kappa.low),
        "high": kappa and rounded(kappa.high),
    }


def _data(agreement: Agreement, most: int | None) -> dict[str, Any]:
    run = agreement.run
    return {
        "run": run.id,
        "metric": agreement.judge.name,
        "against": agreement.reference.name,
        **_figures(agreement),
        "labels": agreement.labels,
        "confusion": agreement.confusion.tolist(),
        "differing": _results_data(agreement, agreement.differing[:most].tolist()),
        "reviewers": [
            {"a": each.judge.name, "b": each.reference.name} | _figures(each) for each in _between(agreement)
        ],
        "disputed": [
            _place(run, each.row) | {"grades": {review.reviewer: review.score for review in each.reviews}}
            for each in _disputes(agreement)[:most]
        ],
    }


def _place(run: Run, row: int) -> dict[str, Any]:
    return {"case": run.columns.cases[run.columns.case[row]], "repetition": int(run.columns.repetition[row])}


def _results_data(agreement: Agreement, indices: list[int]) -> list[dict[str, Any]]:
    entries = []
    for index in indices:
        (score, other), (grade, other_grade) = agreement.scores[:, index].tolist(), agreement.labels_at(index)
        grades = {"score": score, "grade": grade, "against_score": other, "against_grade": other_grade}
        entries.append(_place(agreement.run, int(agreement.rows[index])) | grades)
    return entries


def _tables(agreement: Agreement) -> list[Table]:
    return [
        _summary_table(agreement),
        _confusion_table(agreement),
        _differing_table(agreement),
        _disputes_table(agreement),
    ]


def _summary_table(agreement: Agreement) -> Table:
    rows = [
        [
            Cell(f"{each.judge.name} and {each.reference.name}"),
            Cell(f"{len(each.rows):,}"),
            Cell(numbers.percent(each.agreed / len(each.rows))),
            *map(Cell, _kappa_texts(each.kappa)),
        ]
        for each in (agreement, *_between(agreement))
        if len(each.rows)
    ]
    figures = (Column(name, numeric=True) for name in ("Results", "Same grade", "Cohen's kappa", "95% interval"))
    note = "Kappa is 1 for perfect agreement and 0 for what chance would give."
    return Table("agreement", "Agreement", [Column("Between"), *figures], rows, note)


def _confusion_table(agreement: Agreement) -> Table:
    results = len(agreement.rows)
    rows = [
        [Cell(f"{agreement.judge.name}: {label}"), *(Cell(f"{each:,}", shade=each / results) for each in counts)]
        for label, counts in zip(agreement.labels, agreement.confusion.tolist(), strict=True)
        if results
    ]
    columns = [Column(f"{agreement.reference.name}: {label}", numeric=True) for label in agreement.labels]
    note = ""
    if agreement.is_pass_fail and results:
        lenient, harsh = int(agreement.confusion[0, 1]), int(agreement.confusion[1, 0])
        note = (
            f"Taking {agreement.reference.name} as right, {agreement.judge.name} wrongly passed "
            f"{count(lenient, 'result')} and wrongly failed {harsh:,}."
        )
    return Table("confusion", "Confusion matrix", [Column("Results"), *columns], rows, note)


def _case_cell(run: Run, row: int) -> Cell:
    place = _place(run, row)
    repetition = f"repetition {place['repetition']}" if len(run.columns.case) > len(run.columns.cases) else ""
    return Cell(place["case"], repetition, link=paths.report_page(run) + paths.fragment(case=place["case"]))


def _differing_table(agreement: Agreement) -> Table:
    differing = agreement.differing
    is_graded = agreement.is_pass_fail and not np.isin(agreement.scores, (0, 1)).all()
    rows = []
    for index in differing[:MAX_ROWS].tolist():
        grades = zip(agreement.labels_at(index), agreement.scores[:, index].tolist(), strict=True)
        cells = (Cell(label, f"({score:g})" if is_graded else "") for label, score in grades)
        rows.append([_case_cell(agreement.run, int(agreement.rows[index])), *cells])
    columns = [Column("Case", holds="cases"), Column(agreement.judge.name), Column(agreement.reference.name)]
    return Table("differing", "Where they differ", columns, rows, left_out=len(differing) - len(rows))


def _disputes_table(agreement: Agreement) -> Table:
    def grade(score: float | None) -> str:
        return numbers.UNKNOWN if score is None else f"{score:g}"

    disputes = _disputes(agreement)
    rows = [
        [
            _case_cell(agreement.run, each.row),
            Cell(grade(each.original)),
            Cell(", ".join(f"{shorten(review.reviewer, 40)}: {grade(review.score)}" for review in each.reviews)),
            Cell("split", tone="warn") if each.score is None else Cell(grade(each.score)),
        ]
        for each in disputes[:MAX_ROWS]
    ]
    columns = [
        Column("Case", holds="cases"),
        Column(agreement.judge.name, numeric=True),
        Column("Reviewers"),
        Column("Settled on"),
    ]
    note = "Reviewers settle on their median. An even split is left out of their agreement with the judge."
    return Table("disputed", "Where reviewers disagree", columns, rows, note, len(disputes) - len(rows))

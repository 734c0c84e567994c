"""The report on everything: each suite's standing, and what needs attention."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, Tone, only_if
from evalfolio.reports.diff.document import verdict_sentence
from evalfolio.reports.listing.data import run_entry, run_record
from evalfolio.reports.listing.document import experiments_table, live_table, runs_table
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.document import against_leader, ranking_sentence
from evalfolio.reports.trend.analysis import Series
from evalfolio.reports.trend.document import step_phrase
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.history import SuiteHistory
from evalfolio.runs.library import Library
from evalfolio.runs.run import Run
from evalfolio.text import count

MAX_VARIANTS = 8
SPARK_POINTS = 30
_RECENT_RUNS = 10


@dataclass(frozen=True)
class SuiteStanding:
    """One suite at a glance. It holds no runs, so it can be cached and passed between processes."""

    suite: str
    answer: Answer
    table: Table
    branches: Table
    alerts: list[Notice]
    verdicts: dict[str, str]
    """Per variant, of its latest run against the one before."""


def suite_standing(suite: SuiteHistory, ranking: Ranking, series: Mapping[str, Series]) -> SuiteStanding:
    latest = [standing.run for standing in ranking.standings]
    changes = {run: Comparison(before, run) for run in latest if run.is_complete and (before := suite.previous(run))}
    several, moving = len(latest) > 1, bool(changes)
    columns = [
        Column("Variant"),
        Column("Latest score", numeric=True),
        Column("Interval", graphic=True),
        Column("Cases", numeric=True, minor=True),
        *only_if(several, Column("Against the leader")),
        *only_if(moving, Column("Against its previous run"), Column("History", graphic=True)),
        Column("Started (UTC)", minor=True),
    ]
    shown = ranking.standings[:MAX_VARIANTS]
    rows = [
        [
            Cell(
                each.run.variant,
                "" if each.rank or not several else f"({each.unranked_because})",
                link=paths.report_page(each.run),
            ),
            phrases.run_score_cell(each.run, each.metric),
            whisker,
            phrases.cases_cell(each.run),
            *only_if(several, against_leader(ranking, each.run)),
            *only_if(moving, _change_cell(changes.get(each.run)), _spark_cell(suite, series.get(each.run.variant))),
            Cell(numbers.moment(each.run.header.started_at), tone="muted"),
        ]
        for each, whisker in zip(
            shown, phrases.mean_whiskers((each.estimate for each in shown), ranking.scale), strict=True
        )
    ]
    return SuiteStanding(
        suite.name,
        ranking_sentence(ranking) if several or not moving else _latest_sentence(changes[latest[0]]),
        Table("standing", suite.name, columns, rows, left_out=len(latest) - len(shown)),
        _branches_table(suite),
        list(_alerts(suite, series, changes)),
        {run.variant: change.decision.verdict for run, change in changes.items() if not change.obstacle},
    )


def home_document(
    library: Library,
    standings: Sequence[SuiteStanding],
    alerts: Sequence[Notice],
    problems: Sequence[str],
    answers: Mapping[str, Answer],
) -> Document:
    """`alerts` come from outside the suites, such as from production; `answers` are those of experiments' pages."""
    alerts = [*alerts, *(alert for standing in standings for alert in standing.alerts)]
    alerts.sort(key=lambda alert: alert.tone != "bad")
    entries = [run_entry(run) for run in library.runs]
    data: dict[str, Any] = {
        "suites": [
            {"suite": each.suite, "answer": each.answer.plain, "against_previous": each.verdicts} for each in standings
        ],
        "alerts": [alert.text for alert in alerts],
        "unread": problems,
        "excluded": library.excluded,
        "runs": entries,
    }
    unread = [[Cell(problem)] for problem in problems]
    excluded = [[Cell(run_id), Cell(reason)] for run_id, reason in library.excluded.items()]
    return Document(
        kind="home",
        title=library.config.title,
        answer=_home_sentence(library, standings, alerts),
        data=data,
        records=[run_record(entry) for entry in entries],
        notices=alerts,
        tables=[
            live_table(library.runs),
            *(table for standing in standings for table in (standing.table, standing.branches)),
            Table("unread", "Files that could not be read", [Column("File and cause")], unread),
            Table("excluded", "Excluded runs", [Column("Run"), Column("Reason")], excluded),
            experiments_table(library, answers),
            runs_table(library.runs[::-1], "All runs"),
        ],
    )


def _home_sentence(library: Library, standings: Sequence[SuiteStanding], alerts: Sequence[Notice]) -> Answer:
    if len(standings) == 1:
        return standings[0].answer
    scope = f"{count(len(library.runs), 'run')} of {count(len(standings), 'suite')}"
    if not standings:
        return Answer(
            count(len(library.monitored), "production stream"), f" and {count(len(library.lineages), 'grow lineage')}."
        )
    if serious := sum(alert.tone == "bad" for alert in alerts):
        return Answer(count(serious, "alert"), f" {'needs' if serious == 1 else 'need'} attention, in {scope}.", "bad")
    if any(standing.verdicts for standing in standings):
        return Answer("No evidence that anything got worse", f" since its previous run, in {scope}.")
    return Answer(scope, "; each suite's answer is below.")


def _latest_sentence(change: Comparison) -> Answer:
    run = change.b
    verdict = verdict_sentence(change, names=("the previous run", "the latest run"))
    lead = phrases.capitalised(verdict.lead)
    return Answer(lead, f"{verdict.rest} It scores {phrases.score_cell(run.summary.primary).plain}.", verdict.tone)


def _change_cell(change: Comparison | None) -> Cell:
    if change is None:
        return Cell("first run", tone="muted")
    if change.obstacle:
        return Cell("not comparable", tone="muted", link=paths.diff_link(change.a, change.b), hint=change.obstacle)
    return phrases.verdict_with_change(change.decision, change.effect.scale, paths.diff_link(change.a, change.b))


def _spark_cell(suite: SuiteHistory, series: Series | None) -> Cell:
    if series is None or len(series.runs) < 2:
        return Cell()
    means: list[float | None] = []
    for run in series.runs[-SPARK_POINTS:]:
        if run in series.breaks:
            means.append(None)
        means.append(run.summary.metrics[series.scale(run).name].estimate.mean)
    known = [mean for mean in means if mean is not None] or [0]
    # A fifth of the range at least, so that noise does not fill the height and look like news.
    height = max(max(known) - min(known), (series.scale(series.runs[-1]).span or 0) / 5) or 1
    middle = (max(known) + min(known)) / 2
    spark = [None if mean is None else 0.5 + (mean - middle) / height for mean in means]
    return Cell(spark=spark, link=paths.trend_page(suite.name), hint=f"Trend of {count(len(series.runs), 'run')}")


def _branches_table(suite: SuiteHistory) -> Table:
    rows = [
        [
            phrases.run_cell(run, run.branch),
            Cell(run.variant),
            phrases.score_cell(run.summary.primary),
            _change_cell(Comparison(baseline, run) if (baseline := suite.baseline(run)) else None),
            Cell(numbers.moment(run.header.started_at), tone="muted"),
        ]
        for run in suite.branches[::-1][:20]
    ]
    columns = [
        Column("Branch"),
        Column("Variant"),
        Column("Score", numeric=True),
        Column("Against its baseline"),
        Column("Started (UTC)", minor=True),
    ]
    return Table("branches", f"Branches of {suite.name}", columns, rows, left_out=len(suite.branches) - len(rows))


def _alerts(suite: SuiteHistory, series: Mapping[str, Series], changes: Mapping[Run, Comparison]) -> Iterator[Notice]:
    stepped = set()
    for each in series.values():
        for step in (step for step in reversed(each.steps) if step.after in each.runs[-_RECENT_RUNS:]):
            stepped.add(step.after)
            text = (
                f"{suite.name}: {step.after.variant} got {'worse' if step.is_drop else 'better'} {step_phrase(step)}."
            )
            tone: Tone = "bad" if step.is_drop else "good"
            is_undone = step.is_drop != each.steps[-1].is_drop
            yield Notice(text, "" if is_undone else tone, paths.diff_link(step.before, step.after))
    for run, change in changes.items():
        if run not in stepped and not change.obstacle and change.decision.verdict == "worse":
            drop = phrases.change_phrase(change.decision, change.effect.scale)
            text = f"{suite.name}: {run.variant} is worse than its previous run, {drop}."
            yield Notice(text, "bad", paths.diff_link(change.a, run))
    if broken := [run for run in suite.latest.values() if run.summary.looks_broken]:
        names = phrases.name_list(run.variant for run in broken)
        text = f"{suite.name}: every output of {names} is the same or empty, which is probably a harness failure."
        yield Notice(text, "warn", paths.report_page(broken[0]))

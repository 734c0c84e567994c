"""The report on a suite over time."""

from collections.abc import Iterator, Mapping
from typing import Any

from evalfolio.config import Config
from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, only_if
from evalfolio.render.numbers import rounded
from evalfolio.render.shapes import estimate_data
from evalfolio.reports.listing.document import status_cell
from evalfolio.reports.trend.analysis import CaseChange, Series, Step
from evalfolio.runs.history import SuiteHistory, time_order
from evalfolio.runs.run import Run
from evalfolio.text import count

MAX_FLIP_ROWS = 20
MAX_MOVED_IDS = 200


def suite_series(suite: SuiteHistory, metric: str | None = None) -> dict[str, Series]:
    """Per variant, leaving out those with nothing to plot."""
    return {variant: series for variant, runs in suite.series.items() if (series := Series(runs, metric)).runs}


def trend_document(
    suite: SuiteHistory, series: Mapping[str, Series], config: Config, limit: int | None = None
) -> Document:
    """`limit` keeps each variant's newest points; steps are still looked for in the whole history."""
    shown = {variant: each.runs[-limit:] if limit else each.runs for variant, each in series.items()}
    kept = {run for runs in shown.values() for run in runs}
    steps = sorted(
        (step for each in series.values() for step in each.steps if step.after in kept),
        key=lambda step: time_order(step.after),
    )
    points = {variant: [_point_data(series[variant], run) for run in runs] for variant, runs in shown.items()}
    return Document(
        kind="trend",
        title=f"Trend of {suite.name}",
        answer=_sentence(series, steps),
        data={
            "suite": suite.name,
            "series": [
                {
                    "variant": variant,
                    "points": points[variant],
                    "steps": [_step_data(step) for step in each.steps if step.after in kept],
                    "flipping": [
                        {"case": case, "flips": flips, "runs": runs} for case, flips, runs in each.flips[:MAX_MOVED_IDS]
                    ],
                }
                for variant, each in series.items()
            ],
        },
        records=[{"variant": variant, **point} for variant, each in points.items() for point in each],
        notices=list(_notices(suite, series, kept)),
        tables=[_steps_table(steps, config), _points_table(series, kept, config), _flips_table(series)],
    )


def step_phrase(step: Step) -> str:
    commits = f" (commits {commit_range(step)})" if commit_range(step) else ""
    size = numbers.size(step.shift, step.scale) + ("" if step.scale.is_rate else f" in {step.scale.name}")
    return (
        f"by {size} on {numbers.moment(step.after.header.started_at)[:10]}{commits}, "
        f"with {count(len(step.moved), 'case')} moving that way{'; provisional' if step.provisional else ''}"
    )


def commit_range(step: Step) -> str:
    return f"{step.before.commit[:8]}..{step.after.commit[:8]}" if step.before.commit and step.after.commit else ""


def case_change_phrase(change: CaseChange) -> str:
    return "cases: " + ", ".join(f"{number:,} {kind}" for kind, number in vars(change).items() if number)


def _sentence(series: Mapping[str, Series], steps: list[Step]) -> Answer:
    if steps:
        step = steps[-1]
        earlier = f" Before that: {count(len(steps) - 1, 'other step')}." if steps[1:] else ""
        lead = f"{step.after.variant} {'got worse' if step.is_drop else 'got better'}"
        return Answer(lead, f" {step_phrase(step)}.{earlier}", "bad" if step.is_drop else "good")
    runs = sorted((run for each in series.values() for run in each.runs), key=time_order)
    if not runs:
        return Answer("No trend yet", ": there is no complete, scored run.")
    if len(runs) == len(series):
        return Answer("No trend yet", ": each variant has one run. Run one again to see how it moves.")
    newest = runs[-1]
    score = phrases.score_cell(newest.summary.metrics[series[newest.variant].scale(newest).name]).plain
    sharp = [run for run in runs if (pair := series[run.variant].against_previous.get(run)) and pair.verdict == "worse"]
    if sharp:
        drops = phrases.name_list((f"({phrases.run_label(run)})" for run in reversed(sharp)), 2)
        return Answer(
            "No lasting step found", f", but {count(len(sharp), 'run')} scored worse than the run before {drops}."
        )
    if not any(each.is_testable for each in series.values()):
        return Answer(
            "Too few paired cases to look for steps",
            f" in {count(len(runs), 'run')}; the latest, {newest.variant}, scored {score}.",
        )
    return Answer("No step found", f" in {count(len(runs), 'run')}; the latest, {newest.variant}, scored {score}.")


def _notices(suite: SuiteHistory, series: Mapping[str, Series], kept: set[Run]) -> Iterator[Notice]:
    breaks = [(run, why) for each in series.values() for run, why in each.breaks.items() if run in kept]
    for run, why in sorted(breaks, key=lambda each: time_order(each[0]))[-5:]:
        yield Notice(
            f"Break at {phrases.run_label(run)}: {why.reason}. Nothing is compared across it.",
            "warn",
            paths.report_page(run),
        )
    if broken := sum(run.summary.looks_broken for run in kept):
        yield Notice(
            f"In {count(broken, 'run')}, every output is the same or empty: probably a harness failure.", "warn"
        )
    if undated := sum(run.header.started_at is None for run in kept):
        yield Notice(
            f"No time is recorded for {count(undated, 'run')}: listed first, and left out of the search for steps."
        )
    if partial := sum(not run.is_complete for run in suite.mainline):
        yield Notice(f"Left out because incomplete: {count(partial, 'run')}.")


def _point_data(series: Series, run: Run) -> dict[str, Any]:
    scale, summary = series.scale(run), run.summary
    change = series.case_changes.get(run)
    return {
        "run": run.id,
        "started_at": run.header.started_at,
        "commit": run.commit,
        "metric": scale.name,
        **estimate_data(summary.metrics[scale.name].estimate),
        "unscored": summary.metrics[scale.name].unscored,
        "cost_usd": rounded(summary.cost.value, "usd"),
        "median_latency_s": rounded(summary.latency.median, "seconds") if summary.latency else None,
        "against_previous": series.against_previous[run].verdict if run in series.against_previous else None,
        "break": series.breaks[run].reason if run in series.breaks else None,
        "case_changes": change and vars(change),
        "probable_harness_failure": summary.looks_broken,
        "summary_only": run.is_summary_only,
        "reused": run.header.reused_from is not None,
    }


def _step_data(step: Step) -> dict[str, Any]:
    return {
        "before": step.before.id,
        "after": step.after.id,
        "commits": [step.before.commit, step.after.commit],
        "metric": step.scale.name,
        "shift": rounded(step.shift),
        "z": rounded(step.z),
        "verdict": "worse" if step.is_drop else "better",
        "provisional": step.provisional,
        "moved": len(step.moved),
        "cases": [{"case": case, "shift": rounded(shift)} for case, shift in step.moved[:MAX_MOVED_IDS]],
    }


def _steps_table(steps: list[Step], config: Config) -> Table:
    has_commits = any(map(commit_range, steps))
    rows = [
        [
            Cell(step.after.variant),
            phrases.run_cell(step.after, numbers.moment(step.after.header.started_at)),
            Cell(
                f"{'▼ worse' if step.is_drop else '▲ better'}",
                numbers.change(step.shift, step.scale) + (", provisional" if step.provisional else ""),
                "bad" if step.is_drop else "good",
                paths.diff_link(step.before, step.after),
            ),
            *only_if(has_commits, Cell(commit_range(step), link=paths.commit_link(step.after, config))),
            Cell(phrases.name_list((case for case, _ in step.moved), 4)),
        ]
        for step in reversed(steps)
    ]
    columns = [
        Column("Variant"),
        Column("First run after"),
        Column("Step"),
        *only_if(has_commits, Column("Commits", minor=True)),
        Column("Cases that moved", minor=True),
    ]
    return Table(
        "steps",
        "Steps",
        columns,
        rows,
        "Found on paired cases, so a new case set is never a step. Provisional until three runs show it.",
    )


def _points_table(series: Mapping[str, Series], kept: set[Run], config: Config) -> Table:
    previous = {
        after: before for each in series.values() for before, after in zip(each.runs, each.runs[1:], strict=False)
    }
    captions = {run: caption for each in series.values() for run, caption in phrases.captions(each.runs).items()}
    has_commits = any(run.commit for run in kept)
    rows = []
    for run in sorted(kept, key=time_order, reverse=True):
        each = series[run.variant]
        metric = run.summary.metrics[each.scale(run).name]
        marks = [f"break: {each.breaks[run].reason}"] if run in each.breaks else []
        marks += [case_change_phrase(each.case_changes[run])] if run in each.case_changes else []
        status = status_cell(run)
        marks += [status.text] if status.text != "complete" else []
        marks += filter(None, [captions.get(run)])
        rows.append(
            [
                phrases.run_cell(run, numbers.moment(run.header.started_at)),
                Cell(run.variant),
                phrases.score_cell(metric),
                Cell(numbers.score_interval(metric.estimate.low, metric.estimate.high, metric.scale)),
                phrases.cases_cell(run),
                _change_cell(each, previous[run], run) if run in each.against_previous else Cell(),
                *only_if(has_commits, phrases.commit_cell(run, config)),
                Cell(
                    "; ".join(marks),
                    tone="warn" if run in each.breaks or status.tone == "warn" else "",
                    hint=status.hint,
                ),
            ]
        )
    columns = [
        Column("Started (UTC)"),
        Column("Variant"),
        Column("Score", numeric=True),
        Column("95% interval", holds="intervals", numeric=True, minor=True),
        Column("Cases", numeric=True, minor=True),
        Column("Against the run before"),
        *only_if(has_commits, Column("Commit", minor=True)),
        Column("Notes"),
    ]
    note = "Better and worse hold after Holm's correction for all of a variant's runs." if previous else ""
    return Table("points", "Runs, newest first", columns, rows, note)


def _change_cell(series: Series, before: Run, run: Run) -> Cell:
    return phrases.verdict_with_change(series.against_previous[run], series.scale(run), paths.diff_link(before, run))


def _flips_table(series: Mapping[str, Series]) -> Table:
    flips = sorted(
        ((each, *flip) for each in series.values() for flip in each.flips[:MAX_FLIP_ROWS]), key=lambda flip: -flip[2]
    )
    rows = [
        [
            Cell(case, link=paths.report_page(each.runs[-1]) + paths.fragment(case=case)),
            Cell(each.runs[-1].variant),
            Cell(f"{times:,}"),
            Cell(f"{runs:,}"),
        ]
        for each, case, times, runs in flips[:MAX_FLIP_ROWS]
    ]
    columns = [
        Column("Case", holds="cases"),
        Column("Variant"),
        Column("Flips", numeric=True),
        Column("Runs", numeric=True),
    ]
    left_out = sum(len(each.flips) for each in series.values()) - len(rows)
    return Table("flips", "Cases that keep flipping", columns, rows, left_out=left_out)

"""The list of runs."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table
from evalfolio.render.numbers import rounded
from evalfolio.reports.listing.live import live_table, progress_data
from evalfolio.runs.library import Library
from evalfolio.runs.run import Run
from evalfolio.text import count


def list_document(library: Library, now: datetime) -> Document:
    entries = [run_entry(run) | {"progress": progress_data(run, now)} for run in library.runs]
    suites = len({run.suite for run in library.runs})
    return Document(
        kind="list",
        title="Runs",
        answer=Answer(count(len(entries), "run"), f" of {count(suites, 'suite')}."),
        data=entries,
        records=[run_record(run_entry(run)) for run in library.runs],
        notices=[Notice(f"Excluded {run_id}: {reason}") for run_id, reason in library.excluded.items()],
        tables=[
            live_table(library.runs, now),
            runs_table(library.runs[::-1], "Newest first"),
            experiments_table(library),
        ],
    )


def experiments_table(library: Library, answers: Mapping[str, Answer] | None = None) -> Table:
    """With the `answers` of their pages, by path, experiments go by name; without, by the id that commands take."""
    rows = []
    for experiment in reversed(library.experiments):
        if experiment.is_reported:
            page = paths.experiment_page(experiment.id, experiment.runs[0].suite)
            rows.append(
                [
                    Cell(experiment.name if answers else experiment.id, link=page, hint=experiment.id),
                    Cell(experiment.header.kind),
                    Cell(f"{len(experiment.runs):,}"),
                    Cell(numbers.moment(experiment.runs[0].header.started_at)),
                    Cell(answers[page].plain if answers else experiment.header.name),
                ]
            )
    columns = [Column("Experiment"), Column("Kind"), Column("Runs", numeric=True), Column("Started (UTC)", minor=True)]
    return Table("experiments", "Experiments", [*columns, Column("Answer" if answers else "Name")], rows)


def run_entry(run: Run) -> dict[str, Any]:
    """A run's headline figures, as `list`, the static API and every other report give them."""
    summary = run.summary
    return {
        "id": run.id,
        "suite": run.suite,
        "variant": run.variant,
        "started_at": run.header.started_at,
        "status": run.header.status,
        "cases": summary.cases,
        "results": summary.results,
        "unscored": summary.results - (summary.primary.scored if summary.primary else 0),
        "cost_usd": rounded(summary.cost.value, "usd"),
        "primary_metric": run.primary,
        "metrics": {name: phrases.estimate_data(metric.estimate) for name, metric in summary.metrics.items()},
        "not_run": summary.not_run,
        "at_worst": rounded(summary.primary.at_worst) if summary.primary else None,
        "cost_is_partial": summary.cost.is_partial,
        "summary_only": run.is_summary_only,
        "probable_harness_failure": summary.looks_broken,
        "branch": run.branch,
        "commit": run.commit,
        "experiment": run.header.experiment.id if run.header.experiment else None,
    }


def run_record(entry: dict[str, Any]) -> dict[str, Any]:
    """An entry as a CSV row, with the primary metric's figures in place of all metrics'."""
    record: dict[str, Any] = {}
    for name, value in entry.items():
        record |= value.get(entry["primary_metric"], {}) if name == "metrics" else {name: value}
    return record


def status_cell(run: Run) -> Cell:
    summary, header = run.summary, run.header
    if not run.is_complete:
        state = "partial" if header.limit or header.status == "complete" else header.status
        return Cell(state, f"{summary.attempted:,} of {header.planned:,}" if header.planned else "", "warn")
    if summary.looks_broken:
        return Cell("⚠ same output", tone="warn", hint="Every output is the same or empty: probably a harness failure.")
    return Cell("reused" if header.reused_from else "complete", tone="muted")


def runs_table(runs: Sequence[Run], title: str = "Runs") -> Table:
    columns = [
        Column("Run", holds="ids"),
        Column("Suite", minor=True),
        Column("Variant"),
        Column("Started (UTC)", minor=True),
        Column("Status", minor=True),
        Column("Cases", numeric=True, minor=True),
        Column("Metric", minor=True),
        Column("Score", numeric=True),
        Column("95% interval", numeric=True, minor=True),
        Column("Cost", numeric=True, minor=True),
    ]
    return Table("runs", title, columns, [_row(run) for run in runs])


def _row(run: Run) -> list[Cell]:
    summary, primary = run.summary, run.summary.primary
    return [
        Cell(run.id, link=paths.report_page(run), hint=run.id),
        Cell(run.suite),
        Cell(run.variant, "" if run.on_default_branch else f"on {run.branch}"),
        Cell(numbers.moment(run.header.started_at), tone="" if run.header.started_at else "muted"),
        status_cell(run),
        phrases.cases_cell(run),
        Cell(run.primary or ""),
        phrases.score_cell(primary),
        Cell(numbers.score_interval(primary.estimate.low, primary.estimate.high, primary.scale) if primary else ""),
        phrases.cost_cell(summary.cost, estimated=summary.cost_is_estimated),
    ]

"""The tables of the report on one run."""

from dataclasses import replace

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Cell, Column, Table
from evalfolio.reports.agreement.document import agreement_tables
from evalfolio.runs.run import Run
from evalfolio.runs.summary import MetricSummary

MAX_COHORT_ROWS = 200
MAX_COHORT_METRICS = 4
PASS_K_NOTE = "pass@k: at least one of k attempts passes. pass^k: all k pass."


def report_tables(run: Run) -> list[Table]:
    return [
        _metrics_table(run),
        _dimensions_table(run),
        _cohorts_table(run),
        _attempts_table(run),
        _reported_table(run),
        *agreement_tables(run),
    ]


def why_different(metric: MetricSummary) -> str:
    if metric.reported and metric.reported.note:
        return metric.reported.note
    if any(each.is_changed for each in metric.run.reviewed):
        return "Reviewers changed some grades."
    if metric.scored > metric.estimate.n:
        return "Here repetitions are averaged within each case first."
    return "The file gives no reason; the figure here is the mean over its cases."


def _metrics_table(run: Run) -> Table:
    metrics = [
        metric for metric in run.summary.metrics.values() if not metric.scale.dimension or metric is run.summary.primary
    ]
    columns = [
        Column("Metric"),
        Column("Mean", numeric=True),
        Column("95% interval", numeric=True),
        Column("Standard error", numeric=True, minor=True),
        Column("Pass rate", numeric=True, minor=True),
        Column("Cases", numeric=True),
    ]
    rows = []
    for metric in metrics:
        estimate, scale = metric.estimate, metric.scale
        rows.append(
            [
                Cell(scale.name, phrases.direction(scale)),
                phrases.score_cell(metric),
                Cell(numbers.score_interval(estimate.low, estimate.high, scale)),
                Cell(numbers.score(estimate.stderr, scale)),
                Cell(
                    numbers.percent(metric.pass_rate.mean),
                    hint="" if scale.threshold is None else f"Passes at {scale.threshold:g}",
                ),
                Cell(numbers.whole(estimate.n or None) if metric.is_stated_only else f"{estimate.n:,}"),
            ]
        )
    note = ""
    if len(run.scales) > 1 and run.summary.mean_pass_rate is not None:
        note = f"Mean of the metrics' pass rates: {numbers.percent(run.summary.mean_pass_rate)}."
        note += " eval-harness calls this macro-F1, although it is no F1 score." if run.format == "eval-harness" else ""
    return Table("metrics", "Metrics", columns, rows, note)


def share_of_range(metric: MetricSummary) -> float | None:
    mean, bounds = metric.estimate.mean, metric.scale.range
    return None if mean is None or bounds is None else (mean - bounds[0]) / (bounds[1] - bounds[0])


def _dimensions_table(run: Run) -> Table:
    rows = [
        [
            Cell(metric.scale.name, phrases.direction(metric.scale)),
            replace(phrases.score_cell(metric), bar=share_of_range(metric)),
            Cell(numbers.score_interval(metric.estimate.low, metric.estimate.high, metric.scale)),
        ]
        for metric in run.summary.metrics.values()
        if metric.scale.dimension and metric.estimate.mean is not None
    ]
    return Table(
        "dimensions", "Dimensions", [Column("Dimension"), Column("Mean"), Column("95% interval", numeric=True)], rows
    )


def _cohorts_table(run: Run) -> Table:
    primary = run.summary.primary
    if primary is None:
        return Table("cohorts", "Cohorts", [], [])
    scale, cohorts = primary.scale, {tag: each for tag, each in primary.cohorts.items() if each.mean is not None}
    largest = sorted(cohorts, key=lambda tag: -cohorts[tag].n)[:MAX_COHORT_ROWS]
    tags = sorted(largest, key=lambda tag: (cohorts[tag].mean or 0) * (-1 if scale.lower_is_better else 1))
    others = [metric for metric in run.summary.metrics.values() if metric is not primary][:MAX_COHORT_METRICS]
    columns = [
        Column("Cohort"),
        Column("Cases", numeric=True),
        Column(scale.name, numeric=True),
        Column("Interval", graphic=True),
        Column("95% interval", numeric=True),
        *(Column(metric.scale.name, numeric=True, minor=True) for metric in others),
    ]
    rows = [
        [
            Cell(tag, link=paths.fragment(cohort=tag) if run.columns.cases else ""),
            Cell(f"{cohorts[tag].n:,}"),
            Cell(numbers.score(cohorts[tag].mean, scale)),
            whisker,
            Cell(numbers.score_interval(cohorts[tag].low, cohorts[tag].high, scale)),
            *(
                Cell(numbers.score(each.cohorts[tag].mean if tag in each.cohorts else None, each.scale))
                for each in others
            ),
        ]
        for tag, whisker in zip(tags, phrases.mean_whiskers(map(cohorts.__getitem__, tags), scale), strict=True)
    ]
    return Table("cohorts", "Cohorts, weakest first", columns, rows, left_out=len(cohorts) - len(rows))


def _attempts_table(run: Run) -> Table:
    chances = run.summary.primary.pass_at_k if run.summary.primary else {}
    columns = [
        Column("k", numeric=True),
        Column("pass@k", numeric=True),
        Column("pass^k", numeric=True),
        Column("Cases", numeric=True),
    ]
    rows = [
        [
            Cell(str(k)),
            Cell(numbers.percent(any_pass.mean)),
            Cell(numbers.percent(all_pass.mean)),
            Cell(f"{any_pass.n:,}"),
        ]
        for k, (any_pass, all_pass) in chances.items()
    ]
    return Table("attempts", "Repetitions", columns, rows, PASS_K_NOTE)


def _reported_table(run: Run) -> Table:
    columns = [Column("Metric"), Column("Reported", numeric=True), Column("From its rows", numeric=True), Column("Why")]
    rows = [
        [
            Cell(name),
            Cell(numbers.score(metric.reported.mean, metric.scale)),
            Cell(numbers.score(metric.estimate.mean, metric.scale)),
            Cell(why_different(metric)),
        ]
        for name, metric in run.summary.metrics.items()
        if metric.reported and metric.differs_from_reported and metric is not run.summary.primary
    ]
    return Table("reported", f"Where {run.format} reported another figure", columns, rows)

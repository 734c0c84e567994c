"""The report on one run."""

from collections.abc import Iterator

from evalfolio.config import Config
from evalfolio.render import numbers, phrases
from evalfolio.render.caveats import caveats, source_remarks
from evalfolio.render.document import Answer, Cell, Document, Notice
from evalfolio.reports.run.data import report_data, report_records
from evalfolio.reports.run.tables import report_tables, why_different
from evalfolio.runs.run import Run
from evalfolio.text import count


def report_document(run: Run, config: Config) -> Document:
    data = report_data(run)
    return Document(
        kind="report",
        title=f"{run.variant} on {run.suite}",
        answer=headline(run),
        data=data,
        records=list(report_records(data)),
        facts=list(_facts(run, config)),
        notices=[*caveats(run), *_remarks(run)],
        tables=report_tables(run),
    )


def headline(run: Run) -> Answer:
    primary, summary = run.summary.primary, run.summary
    if primary is None or primary.estimate.mean is None:
        if not summary.results:
            return Answer(
                "No results", ": this run has none yet." if run.header.status == "running" else " were recorded."
            )
        errors = summary.statuses["error"] + summary.statuses["timeout"]
        cause = f", and {errors:,} ended in an error or timeout" if errors else ""
        return Answer(
            "No score", f": none of the {count(summary.results, 'result')} was scored{cause}.", "warn" if errors else ""
        )
    estimate, scale = primary.estimate, primary.scale
    lead = f"{numbers.score(estimate.mean, scale)} on {scale.name}"
    direction = "; lower is better" if scale.lower_is_better else ""
    if primary.is_stated_only:
        limits = "With no scores per case, there is no interval or verdict."
        return Answer(lead, f", as {run.format} reported it{direction}. {limits}")
    interval = (
        f" (95% interval {numbers.score_interval(estimate.low, estimate.high, scale)})"
        if estimate.low is not None
        else ""
    )
    if summary.results == summary.cases and scale.threshold is not None:
        basis = f"{primary.passed:,} of {count(estimate.n, 'case')} passed"
    else:
        basis = f"the mean over {count(estimate.n, 'case')}"
        basis += f" with {count(primary.scored, 'result')}" if primary.scored > estimate.n else ""
    return Answer(lead, f"{interval}: {basis}{direction}; {phrases.gaps(primary) or 'none unscored'}.")


def _remarks(run: Run) -> Iterator[Notice]:
    for metric in run.summary.metrics.values():
        if metric.differs_from_reported and metric.reported and metric is run.summary.primary:
            theirs, ours = (numbers.score(mean, metric.scale) for mean in (metric.reported.mean, metric.estimate.mean))
            yield Notice(
                f"{run.format} reported {theirs}, while its own rows give {ours}. {why_different(metric)}", "warn"
            )
    yield from map(Notice, source_remarks(run.header))
    if len(run.scales) > 1 and run.header.primary_metric != run.primary:
        yield Notice(f"No primary metric is stated, so the first, {run.primary}, is used.")


def _facts(run: Run, config: Config) -> Iterator[tuple[str, Cell]]:
    summary, header = run.summary, run.header
    yield "Run", Cell(run.id)
    yield "Started", Cell(numbers.moment(header.started_at), "UTC" if header.started_at else "")
    if run.commit:
        yield "Commit", phrases.commit_cell(run, config)
    if run.branch:
        yield "Branch", Cell(run.branch)
    if run.is_summary_only:
        return
    if unusual := [f"{number:,} {status}" for status, number in summary.statuses.items() if number and status != "ok"]:
        yield "Status", Cell(", ".join(unusual))
    yield "Run cost", phrases.cost_cell(summary.cost, estimated=summary.cost_is_estimated)
    if summary.grading_cost.value is not None:
        yield "Grading cost", phrases.cost_cell(summary.grading_cost)
    sent, received, calls = (
        summary.total(run.columns.measure(name)).value for name in ("input_tokens", "output_tokens", "llm_calls")
    )
    if sent is not None or received is not None:
        yield "Tokens", Cell(f"{numbers.whole(sent)} in, {numbers.whole(received)} out")
    if calls is not None:
        yield "LLM calls", Cell(numbers.whole(calls))
    if summary.latency:
        yield (
            "Latency",
            Cell(f"{numbers.seconds(summary.latency.median)} median", f"(p95 {numbers.seconds(summary.latency.p95)})"),
        )

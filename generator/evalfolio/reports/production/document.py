"""The report on live traffic."""

from collections.abc import Iterator, Sequence
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table
from evalfolio.render.numbers import rounded
from evalfolio.reports.production.analysis import Alert, Tally, Traffic
from evalfolio.run_format.names import file_name
from evalfolio.text import count, shorten

PRODUCTION_PAGE = "production.html"
MAX_DAY_ROWS = 30

_STATE_CELLS = {
    "alert": Cell("▼ alert", tone="bad"),
    "ok": Cell("no alert"),
    "not enough results": Cell("not enough results", tone="muted"),
}


def production_document(streams: Sequence[Traffic]) -> Document:
    entries = [_traffic_data(traffic) for traffic in streams]
    return Document(
        kind="production",
        title="Production",
        answer=_sentence([traffic.alert for traffic in streams]),
        data=entries,
        records=[
            {"suite": entry["suite"], "variant": entry["variant"], **day} for entry in entries for day in entry["days"]
        ],
        notices=[
            notice for traffic in streams for notice in (*blind_spots(traffic), *_remarks(traffic), *_notes(traffic))
        ],
        tables=[_alerts_table(streams), *map(_days_table, streams)],
    )


def traffic_name(traffic: Traffic | Alert) -> str:
    return f"{traffic.variant} on {traffic.suite}"


def alert_phrase(alert: Alert) -> str:
    """The evidence for its state, to follow a colon."""
    latest = alert.latest
    if alert.state == "not enough results":
        return f"{count(latest.total, 'scored result')} so far, and the alert needs {max(alert.min_results, 1):,}"
    side = "below" if alert.is_firing else "at or above"
    return (
        f"{latest.passed:,} of the latest {count(latest.total, 'result')} passed, {numbers.percent(latest.pass_rate)} "
        f"(95% interval {interval_text(latest)}), {side} the threshold of {numbers.percent(alert.threshold)}"
    )


def interval_text(tally: Tally) -> str:
    low, high = tally.interval or (None, None)
    return numbers.score_interval(low, high, numbers.RATE)


def blind_spots(traffic: Traffic) -> Iterator[Notice]:
    """Why a quiet alert may not mean that all is well."""
    scale, latest, name = traffic.newest.scale, traffic.alert.latest, traffic_name(traffic)
    if scale and scale.threshold is None:
        yield Notice(
            f"The production alert cannot judge {name}: {scale.name} has no pass threshold. "
            "State its range or threshold in `metrics`, or in evalfolio.toml.",
            "warn",
        )
    elif latest.unscored > latest.total:
        yield Notice(
            f"Most of the latest traffic of {name} has no score, so the production alert does not see it: "
            f"{count(latest.unscored, 'result')} unscored. Check the grader.",
            "warn",
        )


def _notes(traffic: Traffic) -> list[Notice]:
    notes = traffic.newest.header.notes.replace("**", "")
    return (
        [Notice(f"{traffic_name(traffic)}: {shorten(notes, 400)}", link=paths.report_page(traffic.newest))]
        if notes
        else []
    )


def _remarks(traffic: Traffic) -> Iterator[Notice]:
    if traffic.undated:
        yield Notice(
            f"{traffic_name(traffic)}: no time is recorded for {count(traffic.undated, 'result')}. "
            "Those belong to no day, and the alert takes them as the oldest."
        )


def _sentence(alerts: Sequence[Alert]) -> Answer:
    judged = [alert for alert in alerts if alert.state != "not enough results"]
    lowest = min(judged, key=lambda alert: (alert.latest.pass_rate or 0) - alert.threshold, default=alerts[0])
    evidence = f" for {traffic_name(lowest)}: {alert_phrase(lowest)}."
    if not judged:
        return Answer("Not enough results", evidence)
    if firing := sum(alert.is_firing for alert in alerts):
        others = f" See below for {count(firing - 1, 'more alert')}." if firing > 1 else ""
        return Answer("Alert", evidence + others, "bad")
    if len(alerts) == 1:
        return Answer("No alert", evidence)
    return Answer("No alert", f". Nearest to one is {traffic_name(lowest)}: {alert_phrase(lowest)}.")


def _traffic_data(traffic: Traffic) -> dict[str, Any]:
    alert = traffic.alert
    return {
        "suite": traffic.suite,
        "variant": traffic.variant,
        "runs": [run.id for run in traffic.runs],
        "metric": traffic.newest.primary,
        "threshold": alert.threshold,
        "window": traffic.monitor.window,
        "min_results": alert.min_results,
        "state": alert.state,
        "latest": _tally_data(alert.latest),
        "undated": traffic.undated,
        "days": [{"date": day, **_tally_data(tally)} for day, tally in traffic.days.items()],
    }


def _tally_data(tally: Tally) -> dict[str, Any]:
    low, high = tally.interval or (None, None)
    counts = {"passed": tally.passed, "total": tally.total, "unscored": tally.unscored}
    return counts | {"pass_rate": rounded(tally.pass_rate), "low": rounded(low), "high": rounded(high)}


_TALLY_COLUMNS = (
    Column("Pass rate", numeric=True),
    Column("95% interval", holds="intervals", numeric=True, minor=True),
    Column("Passed", numeric=True, minor=True),
)


def _tally_cells(tally: Tally) -> list[Cell]:
    return [
        Cell(numbers.percent(tally.pass_rate)),
        Cell(interval_text(tally)),
        Cell(f"{tally.passed:,} of {tally.total:,}", f"({tally.unscored:,} unscored)" if tally.unscored else ""),
    ]


def _alerts_table(streams: Sequence[Traffic]) -> Table:
    rows = [
        [
            Cell(traffic.suite),
            phrases.run_cell(traffic.newest),
            _STATE_CELLS[traffic.alert.state],
            *_tally_cells(traffic.alert.latest),
            Cell(numbers.percent(traffic.alert.threshold)),
            Cell(str(max(traffic.days, default=numbers.UNKNOWN))),
        ]
        for traffic in sorted(streams, key=lambda traffic: not traffic.alert.is_firing)
    ]
    columns = [
        *map(Column, ("Suite", "Variant", "State")),
        *_TALLY_COLUMNS,
        Column("Threshold", numeric=True, minor=True),
        Column("Last traffic (UTC)", minor=True),
    ]
    note = "The alert is a plain threshold, not a test. Each result counts, even when a case repeats."
    if any(traffic.monitor.days for traffic in streams):
        note += " Where only daily counts were kept, whole days are taken until they fill the window."
    return Table("alerts", "Latest results", columns, rows, note)


def _days_table(traffic: Traffic) -> Table:
    threshold, days = traffic.alert.threshold, list(traffic.days.items())
    rows = [
        [
            Cell(str(day)),
            *_tally_cells(tally),
            Cell("▼ below", tone="warn") if tally.pass_rate is not None and tally.pass_rate < threshold else Cell(),
        ]
        for day, tally in reversed(days[-MAX_DAY_ROWS:])
    ]
    columns = [Column("Day (UTC)"), *_TALLY_COLUMNS, Column("Against the threshold")]
    name = traffic_name(traffic)
    return Table(f"days-{file_name(name)}", f"Days of {name}", columns, rows, left_out=len(days) - len(rows))

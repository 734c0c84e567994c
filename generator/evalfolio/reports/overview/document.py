"""The report on every variant across every suite."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.charts.style import Figure
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table, only_if
from evalfolio.render.numbers import rounded
from evalfolio.render.shapes import corrected_data, estimate_data
from evalfolio.reports.overview.analysis import MAX_PAIRED, OVERALL, OverallStanding, Overview
from evalfolio.reports.overview.diff_document import left_out_data, left_out_notices, left_out_table
from evalfolio.reports.ranking.analysis import Standing
from evalfolio.reports.ranking.chart import Point, tradeoff_figure
from evalfolio.reports.ranking.leader import leader_sentence
from evalfolio.run_format.names import file_name
from evalfolio.runs.scale import Scale
from evalfolio.runs.summary import MetricSummary
from evalfolio.text import count

PAGE = "overview.html"

_LEGEND = "▲ better and ▼ worse hold after Holm's correction for {}; △ and ▽ hold only on their own."


def against_leader_page(variant: str) -> str:
    return f"overview/{file_name(variant)}.html"


def overview_document(overview: Overview) -> Document:
    variants = [_standing_data(each) for each in overview.standings]
    cells = list(_cell_records(overview))
    overall = [{"suite": None, "metric": OVERALL.name} | each for each in variants]
    places = {each.variant: place for place, each in enumerate(overview.standings)}
    return Document(
        kind="overview",
        title="Variants across suites",
        answer=_sentence(overview),
        data={
            "variants": variants,
            "suites": [_suite_data(overview, name) for name in overview.shares],
            "left_out": left_out_data(overview.left_out),
            "cells": cells,
            "pairs": [
                {"a": a, "b": b} | corrected_data(pair)
                for (a, b), pair in overview.pairs.items()
                if places[b] < places[a]
            ],
        },
        records=[*overall, *cells],
        notices=list(_notices(overview)),
        tables=[
            _ranking_table(overview),
            _scores_table(overview),
            _changes_table(overview),
            _pairs_table(overview),
            _weights_table(overview),
            left_out_table(overview.left_out),
        ],
    )


def overview_figure(overview: Overview) -> Figure | None:
    """By cost, else by tokens. A variant that lacks suites spent less for that reason, so it is never on the front."""
    standings = overview.standings
    spends = {
        Scale("Total run cost", unit="usd"): [each.cost for each in standings],
        Scale("Total tokens", unit="count"): [
            each.total(lambda run: run.summary.total(run.tokens)) for each in standings
        ],
    }
    for spend, totals in spends.items():
        points = [
            Point(
                each.variant,
                total.value,
                each.estimate,
                link=_link(overview, each.variant),
                partial=total.is_partial or bool(each.missing),
            )
            for each, total in zip(standings, totals, strict=True)
            if total.value is not None
        ]
        if len(points) > 1 and any(point.spend for point in points):
            return tradeoff_figure(points, OVERALL, spend)
    return None


def _sentence(overview: Overview) -> Answer:
    if not overview.standings:
        return Answer("No overall score", ": no suite has comparable cases on a known range. Their own scores follow.")
    leader, *others = overview.standings
    name = leader.variant
    score = f"{numbers.percent(leader.estimate.mean)}{' at worst' if leader.missing else ''}"
    score += f" across {count(len(overview.shares), 'suite')}"
    verdicts = {each.variant: overview.pairs[name, each.variant].verdict for each in others}
    tied = [each.variant for each in others if each.rank == leader.rank]
    answer = leader_sentence(name, score, verdicts, tied, overall=True)
    gaps = _gaps(overview, leader)
    return replace(answer, rest=f"{answer.rest} For {name}: {gaps}.") if gaps else answer


def _gaps(overview: Overview, standing: OverallStanding) -> str:
    """What the suites' scores that make up an overall score leave out."""
    cells = overview.cells[standing.variant]
    metrics = [run.summary.metrics[cells[run.suite].metric or ""] for run in standing.runs]
    scored, unscored = sum(each.scored for each in metrics), sum(each.unscored for each in metrics)
    parts = [f"{scored:,} of {scored + unscored:,} scored, {unscored:,} unscored"] if unscored else []
    if not_run := sum(run.summary.not_run for run in standing.runs):
        parts.append(f"{not_run:,} not run")
    return ", ".join(parts)


def _notices(overview: Overview) -> Iterator[Notice]:
    if suites := phrases.name_list(overview.leader_beaten_on):
        yield Notice(f"Another variant is better than {overview.standings[0].variant} on {suites}.", link="#changes")
    if incomplete := [each.variant for each in overview.standings if each.missing]:
        yield Notice(
            f"Suites are missing for {phrases.name_list(incomplete)}. In the overall score a missing suite counts as "
            "its worst score, and keeps the variant off the Pareto front. Verdicts use the suites that both ran.",
            "warn",
        )
    yield from left_out_notices(overview.left_out)
    if unknown := [name for name, weight in overview.weights.items() if weight != 1 and name not in overview.rankings]:
        yield Notice(
            f"evalfolio.toml gives a weight to {phrases.name_list(unknown)}, of which there is no run.", "warn"
        )


def _standing_data(standing: OverallStanding) -> dict[str, Any]:
    return {
        "rank": standing.rank,
        "variant": standing.variant,
        **estimate_data(standing.estimate),
        "at_best": rounded(standing.at_best),
        "missing": standing.missing,
        "cost_usd": rounded(standing.cost.value, "usd"),
        "cost_is_partial": standing.cost.is_partial,
    }


def _suite_data(overview: Overview, name: str) -> dict[str, Any]:
    scale = overview.rankings[name].scale
    return {
        "suite": name,
        "metric": scale.name,
        "range": scale.range,
        "direction": "lower" if scale.lower_is_better else "higher",
        "weight": overview.weights.get(name, 1.0),
        "share": rounded(overview.shares[name]),
    }


def _cell_records(overview: Overview) -> Iterator[dict[str, Any]]:
    for name, ranking in overview.rankings.items():
        for cell in ranking.standings:
            counted = name in overview.shares and cell.rank is not None
            place = {"suite": name, "metric": cell.metric, "variant": cell.run.variant, "id": cell.run.id}
            yield place | estimate_data(cell.estimate) | {"counted": counted}


def _link(overview: Overview, variant: str) -> str:
    return against_leader_page(variant) if variant in overview.against_leader else ""


def _ranking_table(overview: Overview) -> Table:
    standings = overview.standings
    priced = any(each.cost.value is not None for each in standings)
    whiskers = phrases.mean_whiskers((each.estimate for each in standings), OVERALL)
    rows = [
        [
            Cell(str(each.rank)),
            Cell(each.variant, link=_link(overview, each.variant)),
            _overall_cell(overview, each),
            whisker,
            Cell(numbers.score_interval(each.estimate.low, each.estimate.high, OVERALL)),
            Cell(f"{len(each.runs):,} of {len(overview.shares):,}", tone="warn" if each.missing else ""),
            _against_leader(overview, each.variant),
            *only_if(
                priced, phrases.cost_cell(each.cost, estimated=any(run.summary.cost_is_estimated for run in each.runs))
            ),
        ]
        for each, whisker in zip(standings, whiskers, strict=True)
    ]
    columns = [
        Column("Rank", numeric=True),
        Column("Variant"),
        Column("Overall score", numeric=True),
        Column("Interval", graphic=True),
        Column("95% interval", holds="intervals", numeric=True, minor=True),
        Column("Suites", numeric=True, minor=True),
        Column("Against the leader"),
        *only_if(priced, Column("Cost", numeric=True, minor=True)),
    ]
    note = "The weighted mean of the suites' scores, each scaled from 0% (the worst possible) to 100% (the best)."
    return Table("ranking", "Overall ranking", columns, rows, note)


def _overall_cell(overview: Overview, standing: OverallStanding) -> Cell:
    gaps = _gaps(overview, standing)
    cell = Cell(numbers.percent(standing.estimate.mean), f"({gaps})" if gaps else "")
    if not standing.missing:
        return cell
    return replace(cell, detail=f"at worst {cell.detail}".strip(), hint=f"{numbers.percent(standing.at_best)} at best")


def _against_leader(overview: Overview, variant: str) -> Cell:
    if variant not in overview.against_leader:
        return Cell("leader", tone="muted")
    pair, shared = overview.pairs[overview.standings[0].variant, variant], len(overview.against_leader[variant].suites)
    verdict = phrases.verdict_cell(pair, against_leader_page(variant))
    detail = phrases.change_phrase(pair.decision, OVERALL) if shared else ""
    if shared != len(overview.shares):
        detail += f" on {count(shared, 'suite')}"
    return Cell(verdict.text, detail.strip(), verdict.tone, verdict.link, hint=phrases.verdict_words(pair))


def _matrix(
    overview: Overview, variants: Sequence[str], suites: Sequence[str], cell: Callable[[str, str], Cell]
) -> tuple[list[Column], list[list[Cell]]]:
    """The longer list runs down the page."""
    uncounted = dict.fromkeys(overview.left_out, "(left out)")
    if len(variants) > len(suites):
        columns = [Column(f"{name} {uncounted.get(name, '')}".strip(), numeric=True) for name in suites]
        rows = [[Cell(name, link=_link(overview, name)), *(cell(name, suite) for suite in suites)] for name in variants]
        return [Column("Variant"), *columns], rows if suites else []
    rows = [
        [Cell(name, uncounted.get(name, ""), link=paths.compare_page(name)), *(cell(each, name) for each in variants)]
        for name in suites
    ]
    return [Column("Suite"), *(Column(name, numeric=True) for name in variants)], rows


def _scores_table(overview: Overview) -> Table:
    ranked = [each.variant for each in overview.standings]
    variants = list(dict.fromkeys([*ranked, *sorted(name for name, ran in overview.cells.items() if len(ran) > 1)]))
    ran = {suite for variant in variants for suite in overview.cells[variant]}
    suites = [name for name in (*overview.shares, *overview.left_out) if name in ran]
    columns, rows = _matrix(overview, variants, suites, lambda variant, suite: _score_cell(overview, variant, suite))
    note = "Each variant's latest run, on the suite's own scale. A score leads to its report; a dash is missing."
    return Table("scores", "Scores by suite", columns, rows, note)


def _score_cell(overview: Overview, variant: str, suite: str) -> Cell:
    if (standing := overview.cells[variant].get(suite)) is None:
        return Cell(numbers.UNKNOWN, tone="muted", hint=f"{variant} did not run {suite}")
    run, estimate, link = standing.run, standing.estimate, paths.report_page(standing.run)
    if standing.metric is None or estimate.mean is None:
        return Cell(numbers.UNKNOWN, f"({standing.unranked_because})", link=link)
    scale, score = run.scales[standing.metric], phrases.score_cell(run.summary.metrics[standing.metric])
    if standing.rank is None:
        return Cell(score.text, _why_unranked(standing, run.summary.metrics[standing.metric]), link=link)
    shade = min(1, abs(estimate.mean - (scale.worst or 0)) / scale.span) if scale.span else None
    hint = f"{variant} on {suite}: {numbers.score_interval(estimate.low, estimate.high, scale)}"
    return Cell(score.text, score.detail, link=link, shade=shade, hint=f"{hint}, {count(estimate.n, 'case')}")


def _why_unranked(standing: Standing, metric: MetricSummary) -> str:
    reasons = dict.fromkeys(filter(None, [standing.unranked_because, phrases.gaps(metric)]))
    return f"({'; '.join(reasons)})"


def _changes_table(overview: Overview) -> Table:
    def cell(variant: str, suite: str) -> Cell:
        comparison = overview.against_leader[variant]
        if (pair := comparison.suites.get(suite)) is None:
            return Cell(numbers.UNKNOWN, tone="muted", hint=comparison.left_out.get(suite, ""))
        link = paths.diff_link(pair.a, pair.b)
        return phrases.pair_cell(comparison.by_suite[suite], pair.effect.scale, link, f"{variant} on {suite}")

    columns, rows = _matrix(overview, list(overview.against_leader), list(overview.shares), cell)
    leader = overview.standings[0].variant if overview.standings else ""
    note = f"Each variant minus {leader}; a change leads to its diff. {_LEGEND.format('all suites of that variant')}"
    return Table("changes", "Against the leader, by suite", columns, rows, note)


def _pairs_table(overview: Overview) -> Table:
    def cell(a: str, b: str) -> Cell:
        link = against_leader_page(b) if a == names[0] else ""
        return Cell() if a == b else phrases.pair_cell(overview.pairs[a, b], OVERALL, link, f"{b} against {a}")

    names = [each.variant for each in overview.standings[:MAX_PAIRED]]
    rows = [[Cell(f"{number}. {b}"), *(cell(a, b) for a in names)] for number, b in enumerate(names, 1)]
    columns = [Column(str(number), numeric=True, hint=name) for number, name in enumerate(names, 1)]
    title = "Every pair" + (f" of the best {MAX_PAIRED}" if len(overview.standings) > MAX_PAIRED else "")
    note = f"In points of overall score, on the suites that both ran. {_LEGEND.format('all pairs')}"
    return Table("pairs", title, [Column("Row against column"), *columns], rows if len(names) > 2 else [], note)


def _weights_table(overview: Overview) -> Table:
    rows = []
    for name, share in overview.shares.items():
        scale = overview.rankings[name].scale
        worst, best = sorted(scale.range or (0, 1), reverse=scale.lower_is_better)
        rows.append(
            [
                Cell(name, link=paths.compare_page(name)),
                Cell(scale.name),
                Cell(f"{worst:g} to {best:g}"),
                Cell(f"{overview.weights.get(name, 1):g}"),
                Cell(numbers.percent(share)),
            ]
        )
    figures = (Column(name, numeric=True) for name in ("Worst to best", "Weight", "Share"))
    note = "Set a suite's weight under [suites.NAME] in evalfolio.toml; 0 leaves it out."
    return Table("weights", "Weights", [Column("Suite"), Column("Metric"), *figures], rows, note)

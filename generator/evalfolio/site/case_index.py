"""What scripts know of runs without loading their text: every figure is computed here, so they only join and filter."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Cell, Column, Table
from evalfolio.runs.columns import STATUSES
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.run import Run
from evalfolio.runs.summary import OUTCOMES, MetricSummary
from evalfolio.site.folder import SiteFolder
from evalfolio.site.shards import ShardReader, Shards, TextLayout, text_of
from evalfolio.stats.arrays import Floats, Indices
from evalfolio.text import printable, shorten

FIRST_ROWS = 20
MAX_HISTORY_CELLS = 20_000_000

_PREVIEW_LENGTH = 140


def index_path(run: Run) -> str:
    return paths.report_page(run).removesuffix(".html") + ".js"


def run_index(run: Run, layout: TextLayout, rendered: Shards | None) -> dict[str, Any]:
    columns = run.columns
    one_each = len(columns.case) == len(columns.cases)
    has_steps = bool((columns.output_hash != columns.work_hash).any())
    return {
        "id": run.id,
        "suite": run.suite,
        "variant": run.variant,
        "label": phrases.run_label(run),
        "page": paths.report_page(run),
        "format": run.format,
        "layout": layout,
        "rendered": rendered,
        "outcomeNames": OUTCOMES,
        "statusNames": STATUSES,
        "firstRows": None if one_each else run.first_rows,
        "repetitions": columns.repetition if columns.repetition.any() else None,
        "positionSteps": np.diff(columns.position, prepend=0),
        "statuses": _digits(columns.status),
        "work": columns.work_hash.astype(">u8").tobytes().hex()
        if layout.has_text and columns.work_hash.any()
        else None,
        "outputs": columns.output_hash.astype(np.uint32) if layout.has_text and has_steps else None,
        "hasOutputs": layout.has_text and bool(columns.output_hash.any()),
        "metrics": [
            _metric_index(metric, one_each) for metric in run.summary.metrics.values() if not metric.is_stated_only
        ],
        "metricAliases": list(run.metric_aliases.items()),
        "estimatedCosts": columns.measures.get("estimated_cost_usd"),
        "latency": _per_case(run, columns.measure("latency_s"), 4),
        "cost": _per_case(run, run.costs, 8),
        "tokens": _per_case(run, run.tokens, 0),
        "reviews": [
            {
                "row": each.row,
                "metric": each.metric,
                "original": each.original,
                "score": each.score,
                "disputed": each.is_disputed,
                "by": [
                    {"reviewer": one.reviewer, "score": one.score, "note": one.note * layout.has_text}
                    for one in each.reviews
                ],
            }
            for each in run.reviewed
        ],
    }


def history_data(runs: Sequence[Run]) -> dict[str, Any]:
    """Every case's outcome in every run, oldest first, as a string of digits a run. A space: the run lacks the case."""
    grid = CaseGrid(runs)
    entries = []
    for run in runs[-max(1, MAX_HISTORY_CELLS // max(1, len(grid.cases))) :]:
        if run.summary.primary:
            outcomes = np.full(len(grid.cases), ord(" "), np.uint8)
            outcomes[grid.columns_of(run)] = run.summary.primary.outcomes + ord("0")
            entry = {
                "id": run.id,
                "variant": run.variant,
                "label": phrases.run_label(run),
                "page": paths.report_page(run),
            }
            entries.append(entry | {"outcomes": outcomes.tobytes().decode()})
    return {"cases": grid.cases, "runs": entries}


def first_cases(run: Run, most: int = FIRST_ROWS) -> list[int]:
    """In the order in which the results were stored."""
    earliest = (
        np.minimum.reduceat(run.columns.position, run.first_rows[:-1]) if run.columns.cases else run.columns.position
    )
    cases: list[int] = np.argsort(earliest, kind="stable")[:most].tolist()
    return cases


def first_rows_table(run: Run, layout: TextLayout, folder: SiteFolder) -> Table:
    """The top of the case table, for before the scripts have run and for readers without them."""
    cases, primary = first_cases(run), run.summary.primary
    inputs, results = ShardReader(folder, layout.inputs), ShardReader(folder, layout.results)
    given = {case: inputs[case] or {} for case in sorted(cases)}
    rows = []
    for case in cases:
        entry = given[case] | results[int(run.columns.position[run.first_rows[case]])]
        texts = (text_of(entry.get("input")), text_of(entry.get("output")) or entry.get("error") or "")
        rows.append(
            [
                Cell(run.columns.cases[case], link=paths.fragment(case=run.columns.cases[case])),
                outcome_cell(primary, case),
                *(Cell(printable(shorten(text, _PREVIEW_LENGTH))) for text in texts),
            ]
        )
    columns = [Column("Case"), Column("Outcome"), Column("Input"), Column("Output")]
    return Table("first-cases", "First cases", columns, rows, left_out=len(run.columns.cases) - len(rows))


def outcome_cell(metric: MetricSummary | None, case: int) -> Cell:
    if metric is None or case < 0:
        return Cell(numbers.UNKNOWN, tone="muted")
    outcome, mean = OUTCOMES[metric.outcomes[case]], float(metric.run.case_means(metric.scale.name)[case])
    plain = np.isnan(mean) or (metric.scale.is_rate and outcome != "flaky")
    return Cell(
        outcome, "" if plain else numbers.score(mean, metric.scale), phrases.OUTCOME_TONES.get(outcome, "muted")
    )


def _metric_index(metric: MetricSummary, one_each: bool) -> dict[str, Any]:
    scale = metric.scale
    return {
        "name": scale.name,
        "isRate": scale.is_rate,
        "decimals": numbers.decimals(scale.span) if scale.span else None,
        "range": scale.range,
        "lowerIsBetter": scale.lower_is_better,
        "scores": metric.scores,
        "means": None if one_each else metric.run.case_means(scale.name),
        "resultOutcomes": None if one_each else _digits(metric.result_outcomes),
        "outcomes": _digits(metric.outcomes),
    }


def _per_case(run: Run, values: Floats, decimals: int) -> Floats | None:
    return None if np.isnan(values).all() else np.round(run.per_case(values), decimals)


def _digits(codes: Indices | np.typing.NDArray[np.uint8]) -> str:
    return (codes.astype(np.uint8) + ord("0")).tobytes().decode()

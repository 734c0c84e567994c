"""The Compare page, which suites and experiments share."""

from typing import Any

from evalfolio.render import paths
from evalfolio.render.document import Cell, Column, Document, Table
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.chart import ranking_figure
from evalfolio.reports.ranking.standings import Standing
from evalfolio.runs.pairing import positions_in
from evalfolio.site.case_index import first_cases, index_path, outcome_cell
from evalfolio.site.writer import Writer

_MATRIX_VARIANTS = 12


def write_comparison(writer: Writer, path: str, ranking: Ranking, document: Document, **context: Any) -> None:
    """`document` is the ranking's, or one that adds to it; tables that the page does not know come first."""
    with_cases = [each for each in ranking.standings if each.run in writer.site.layouts]
    figure = ranking_figure(ranking) if len(ranking.runs) > 1 else None
    writer.page(
        path,
        document,
        "compare.html",
        **{"suite": ranking.runs[0].suite, "metric_pages": {}} | context,
        ranking=ranking,
        charts={f"Score against {figure['layout']['meta']}": figure} if figure else {},
        explorer=_explorer_settings(writer, path, ranking, with_cases) if with_cases else None,
        first_rows=matrix_table(ranking) if with_cases else None,
    )


def _explorer_settings(writer: Writer, path: str, ranking: Ranking, standings: list[Standing]) -> dict[str, Any]:
    edited = ranking.cases_edited_anywhere
    return {
        "mode": "compare",
        "variants": [
            {"name": each.run.variant, "index": index_path(each.run), "metric": each.metric} for each in standings
        ],
        "edited": writer.data(path.removesuffix(".html") + ".edited.js", edited) if edited else None,
        "history": paths.suite_file(ranking.runs[0].suite, "history.js"),
    }


def matrix_table(ranking: Ranking) -> Table:
    standings = [each for each in ranking.standings if each.run.columns.cases][:_MATRIX_VARIANTS]
    leader = standings[0].run
    cases = [leader.columns.cases[case] for case in first_cases(leader)]
    outcomes = [_outcome_cells(standing, cases) for standing in standings]
    rows = [[Cell(case, link=paths.fragment(case=case)), *row] for case, *row in zip(cases, *outcomes, strict=True)]
    columns = [Column("Case"), *(Column(each.run.variant) for each in standings)]
    return Table("first-cases", "First cases", columns, rows, left_out=len(ranking.grid.cases) - len(rows))


def _outcome_cells(standing: Standing, cases: list[str]) -> list[Cell]:
    metric = standing.summary if standing.metric else None
    return [outcome_cell(metric, case) for case in positions_in(standing.run.columns, cases).tolist()]

"""The Compare page, which suites and experiments share."""

from typing import Any

from evalfolio.render import paths
from evalfolio.render.document import Cell, Column, Document, Table
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.chart import ranking_figure
from evalfolio.runs.pairing import positions_in
from evalfolio.site.case_index import first_cases, index_path, outcome_cell
from evalfolio.site.writer import Writer

_MATRIX_VARIANTS = 12


def write_comparison(writer: Writer, path: str, ranking: Ranking, document: Document, **context: Any) -> None:
    """`document` is the ranking's, or one that adds to it; tables that the page does not know come first."""
    site, suite = writer.site, ranking.runs[0].suite
    standings = [each for each in ranking.standings if each.run in site.layouts]
    figure = ranking_figure(ranking) if len(ranking.runs) > 1 else None
    explorer = {
        "mode": "compare",
        "runs": [index_path(each.run) for each in standings],
        "variants": [each.run.variant for each in standings],
        "metrics": [each.metric for each in standings],
        "history": paths.suite_file(suite, "history.js"),
    }
    writer.page(
        path,
        document,
        "compare.html",
        **{"suite": suite, "metric_pages": {}} | context,
        ranking=ranking,
        charts={f"Score against {figure['layout']['meta']}": figure} if figure else {},
        explorer=explorer if standings else None,
        first_rows=matrix_table(ranking) if standings else None,
    )


def matrix_table(ranking: Ranking) -> Table:
    standings = [each for each in ranking.standings if each.run.columns.cases][:_MATRIX_VARIANTS]
    leader = standings[0].run
    cases = [leader.columns.cases[case] for case in first_cases(leader)]
    cells = [
        [
            outcome_cell(each.summary if each.metric else None, int(case))
            for case in positions_in(each.run.columns, cases)
        ]
        for each in standings
    ]
    rows = [[Cell(case, link=paths.fragment(case=case)), *row] for case, *row in zip(cases, *cells, strict=True)]
    columns = [Column("Case"), *(Column(each.run.variant) for each in standings)]
    return Table("first-cases", "First cases", columns, rows, left_out=len(ranking.grid.cases) - len(rows))

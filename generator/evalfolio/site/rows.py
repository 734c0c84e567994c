"""A run's `rows.csv`: a line per result and metric, assembled from whole columns because there can be millions."""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalfolio.files.jsonio import as_text
from evalfolio.render.csv import csv_cell
from evalfolio.runs.apply_config import with_aliases
from evalfolio.runs.columns import STATUSES, Columns
from evalfolio.runs.run import Run
from evalfolio.site.folder import SiteFolder
from evalfolio.site.shards import ShardReader, TextLayout
from evalfolio.stats.arrays import Floats

Texts = NDArray[np.object_]

_HEADER = "case,tags,metric,score,error,details,repetition,status\r\n"
_NO_DETAILS = ",,"


def rows_csv(run: Run, layout: TextLayout, folder: SiteFolder) -> bytes:
    """Every result has a line for the primary metric, and for each other one that gave a score or a reason."""
    columns = run.columns
    metrics = [name for name in run.scales if name in columns.scores or name == run.primary] or [""]
    scores = np.column_stack([run.scores(name) for name in metrics])
    details = np.full(scores.shape, _NO_DETAILS, object)
    has_line = ~np.isnan(scores)
    has_line[:, 0] = True
    for row, entry in _entries_with_details(columns, layout, folder):
        reasons = with_aliases(entry.get("reasons") or {}, run.metric_aliases)
        for place, name in enumerate(metrics):
            has_line[row, place] |= bool(reasons.get(name))
            details[row, place] = _details_cells(entry.get("error"), reasons.get(name), scores[row, place])
    rows, places = np.nonzero(has_line)
    cases = columns.case[rows]
    pieces = (
        _case_cells(tuple(columns.cases))[cases],
        _tag_cells(columns)[cases],
        np.array([f",{csv_cell(name)}," for name in metrics], object)[places],
        _score_cells(scores[has_line]),
        details[has_line],
        _line_ends(columns)[rows],
    )
    return (_HEADER + "".join(np.column_stack(pieces).ravel().tolist())).encode()


def _entries_with_details(columns: Columns, layout: TextLayout, folder: SiteFolder) -> Iterator[tuple[int, Any]]:
    """From the shards, which are already redacted; in stored order, so that each is opened once at most."""
    if not layout.has_text:
        return
    light, heavy = ShardReader(folder, layout.results), ShardReader(folder, layout.heavy_results)
    rows = np.flatnonzero(columns.measure("has_details") == 1)
    for position, row in sorted(zip(columns.position[rows].tolist(), rows.tolist(), strict=True)):
        yield row, heavy[position] or light[position]


def _details_cells(error: str | None, reason: str | None, score: float) -> str:
    """A reason without a score says why the grader failed, which makes it an error."""
    if not error and math.isnan(score):
        error, reason = reason, None
    return f",{csv_cell(error)},{csv_cell(reason)}"


@lru_cache(maxsize=1)
def _case_cells(cases: tuple[str, ...]) -> Texts:
    """Remembered, since the runs of a suite mostly have the same cases."""
    return np.array([csv_cell(case) + "," for case in cases], object)


def _tag_cells(columns: Columns) -> Texts:
    """Per case, a JSON list in quotes; empty without tags."""
    cells = np.full(len(columns.cases), "", object)
    is_tagged = np.zeros(len(cells), np.intp)
    for tag, cases in columns.cohorts.items():
        item = as_text([tag])[1:-1].replace('"', '""')
        cells[cases] += np.array([f'"[{item}', f",{item}"], object)[is_tagged[cases]]
        is_tagged[cases] = 1
    cells[is_tagged == 1] += ']"'
    return cells


def _score_cells(scores: Floats) -> Texts:
    distinct, which = np.unique(scores, return_inverse=True)
    return np.array([csv_cell(score) for score in distinct.tolist()], object)[which]


def _line_ends(columns: Columns) -> Texts:
    distinct, which = np.unique(
        columns.repetition.astype(np.int64) * len(STATUSES) + columns.status, return_inverse=True
    )
    pairs = (divmod(code, len(STATUSES)) for code in distinct.tolist())
    return np.array([f",{repetition},{STATUSES[status]}\r\n" for repetition, status in pairs], object)[which]

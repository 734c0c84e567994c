"""Runs in progress. A site is built without a clock (`now` is None), and its page judges whether they have stalled."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from evalfolio.render import numbers, phrases
from evalfolio.render.document import Cell, Column, Table
from evalfolio.runs.progress import progress_of
from evalfolio.runs.run import Run


def progress_data(run: Run, now: datetime | None = None) -> dict[str, Any] | None:
    if (progress := progress_of(run)) is None:
        return None
    figures = vars(progress) | {"seconds_left": numbers.rounded(progress.seconds_left, "seconds")}
    return figures | ({"stalled": progress.is_stalled(now)} if now else {})


def live_table(runs: Sequence[Run], now: datetime | None = None) -> Table:
    rows = []
    for run in runs:
        if progress := progress_of(run):
            stalled = progress.is_stalled(now)
            rows.append(
                [
                    Cell(run.suite),
                    phrases.run_cell(run),
                    Cell("stalled", tone="warn") if stalled else Cell("running"),
                    Cell(f"{progress.done:,}"),
                    Cell(f"{progress.failed:,}"),
                    Cell(numbers.whole(progress.pending)),
                    phrases.cost_cell(run.summary.cost),
                    Cell(numbers.seconds(None if stalled else progress.seconds_left)),
                ]
            )
    counts = (Column(name, numeric=True) for name in ("Done", "Failed", "Pending", "Cost so far", "Time left"))
    return Table(
        "live", "In progress", [Column("Suite", minor=True), Column("Variant"), Column("State"), *counts], rows
    )

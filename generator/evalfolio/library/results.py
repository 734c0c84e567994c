"""A run's results with their text, as configured. All that displays a result takes it from here."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from evalfolio.analysis.run import Run
from evalfolio.library.cleaning import fills_batch
from evalfolio.library.settling import with_aliases

ConfiguredResult = dict[str, Any]
"""Shaped like `models.Result`, with aliases, reviews and prices applied. Not redacted."""


def configured_results(run: Run) -> Iterator[tuple[int, ConfiguredResult]]:
    """Each result with its row in the run's columns, in stored order."""
    columns, aliases = run.columns, run.metric_aliases
    cases, repetitions = columns.case.tolist(), columns.repetition.tolist()
    scores = {name: values.tolist() for name, values in columns.scores.items()}
    estimates = columns.measure("estimated_cost_usd").tolist()
    # A run in progress may have gained results since its columns were made.
    for row, stored in zip(np.argsort(columns.position).tolist(), run.results(), strict=False):
        given = with_aliases(stored.get("scores", {}), aliases) if aliases else stored.get("scores", {})
        result: ConfiguredResult = {
            **stored,
            "case": columns.cases[cases[row]],
            "repetition": repetitions[row],
            "status": stored.get("status", "ok"),
            "scores": {name: each[row] for name, each in scores.items() if name in given or not math.isnan(each[row])},
        }
        if aliases and "reasons" in stored:
            result["reasons"] = with_aliases(stored["reasons"], aliases)
        if not math.isnan(estimates[row]):
            result["usage"] = {**(stored.get("usage") or {}), "estimated_cost_usd": estimates[row]}
        yield row, result


def configured_batches(run: Run) -> Iterator[dict[int, ConfiguredResult]]:
    """The same by row, in batches of a size that is quick to redact."""
    batch = {}
    for row, result in configured_results(run):
        batch[row] = result
        if fills_batch(len(batch), result):
            yield batch
            batch = {}
    if batch:
        yield batch

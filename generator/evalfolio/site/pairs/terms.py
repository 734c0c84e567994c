"""The terms on which two runs' cases are compared."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import TypedDict

import numpy as np

from evalfolio.runs.comparison import Comparison
from evalfolio.runs.likeness import choose_metrics
from evalfolio.runs.pairing import can_show_edits
from evalfolio.runs.run import Run
from evalfolio.site.pairs.counting import is_pass_or_fail
from evalfolio.stats.resampling import tolerance
from evalfolio.stats.verdict import NOISE_PER_SPAN

MAX_KINDS = 24
"""Terms are written for every pair of kinds, so their number is the square of this."""

_NOISE_SHARE = tolerance(np.ones(1))


class Terms(TypedDict):
    metrics: tuple[str | None, str | None]
    """What A and B are shown by."""
    obstacle: str | None
    """Why their scores cannot be compared, if so."""
    canShowEdits: bool
    lowerIsBetter: bool
    noiseShare: float
    """A case's difference is rounding noise up to this share of the largest difference, or up to `noiseFloor`."""
    noiseFloor: float


UNKNOWN_TERMS: Terms = {
    "metrics": (None, None),
    "obstacle": "nothing was computed for this pair when the site was built",
    "canShowEdits": False,
    "lowerIsBetter": False,
    "noiseShare": 0,
    "noiseFloor": 0,
}

Choice = str | None
"""The metric that a reader chose, or None if they chose none."""


def terms_of(comparison: Comparison, asked: Choice) -> Terms:
    a, b = comparison.a, comparison.b
    return {
        "metrics": (_shown_metric(a, comparison.metric_a, asked), _shown_metric(b, comparison.metric, asked)),
        "obstacle": comparison.obstacle,
        "canShowEdits": can_show_edits(a.format, b.format),
        "lowerIsBetter": comparison.scale.lower_is_better,
        "noiseShare": _NOISE_SHARE,
        "noiseFloor": NOISE_PER_SPAN * (comparison.scale.span or 0),
    }


def _shown_metric(run: Run, metric: str | None, asked: Choice) -> str | None:
    """Unless the reader chose the metric, a run that lacks it still shows its own outcomes."""
    return metric if asked or metric in run.scales else run.primary


def default_choices(a: Run, b: Run) -> list[Choice]:
    """The choices that lead to the comparison which is made when no metric is asked for."""
    metric_a, metric_b = choose_metrics(a, b)
    if metric_a == metric_b:
        return [None, metric_b] if metric_b else [None]
    # Each tool has its own name for the score. A name that both runs have means that metric on both sides.
    return [None, *(name for name in (metric_b, metric_a) if name not in a.scales or name not in b.scales)]


def choices_by_question(a: Run, b: Run) -> dict[Choice, list[Choice]]:
    """Each `metric` to ask `Comparison` for, with the choices that lead to it. The default comes first."""
    default = default_choices(a, b)
    return {None: default} | {name: [name] for name in [*b.scales, *a.scales] if name not in default}


class OfferedTerms(TypedDict):
    choices: list[Choice]
    terms: Terms


def offered_terms(a: Run, b: Run) -> list[OfferedTerms]:
    return [
        {"choices": choices, "terms": terms_of(Comparison(a, b, asked), asked)}
        for asked, choices in choices_by_question(a, b).items()
    ]


def group_by_kind(newest_first: Iterable[Run]) -> list[list[Run]]:
    """Runs of one kind have the same terms with any other run. Only the commonest kinds are kept."""
    kinds: dict[Hashable, list[Run]] = defaultdict(list)
    for run in newest_first:
        kinds[_kind_of(run)].append(run)
    return sorted(kinds.values(), key=len, reverse=True)[:MAX_KINDS]


def _kind_of(run: Run) -> Hashable:
    """All that the terms, and whether counts decide, depend on."""
    scored = frozenset((metric, is_pass_or_fail(run, metric)) for metric in run.columns.scores)
    return run.format, run.primary, frozenset(run.scales.values()), scored, run.is_summary_only


def stand_in(run: Run, side: str) -> Run:
    """For all runs of its kind. An obstacle names the run at fault, so this one is named after its side."""
    return replace(run, header=run.header.model_copy(update={"id": side}))

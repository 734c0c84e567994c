"""The gate: is this run worse than its baseline, or outside the limits that were set for it?"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from evalfolio.errors import ConfigError, SelectionError
from evalfolio.reports.production.analysis import Alert
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.effect import Effect
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Indices, Mask
from evalfolio.stats.families import holm
from evalfolio.text import did_you_mean

OVERALL_ALPHA = 0.04
COHORT_ALPHA = 0.01
"""Together with the overall test, 5% false failures at most."""
MIN_PAIRS = 5
"""Five losses out of five is the least that reaches `OVERALL_ALPHA`."""

_ROUNDING = 1e-9

GateVerdict = Literal["failed", "inconclusive", "passed"]
Check = Literal[
    "incomplete",
    "no_scores",
    "production",
    "regression",
    "cohorts",
    "deterministic",
    "few_pairs",
    "max_drop",
    "max_regressed",
    "must_pass",
    "min_score",
    "max_cost",
    "hidden",
    "no_baseline",
    "not_comparable",
    "noise",
    "no_drop",
    "unchanged",
]
VERDICTS: tuple[GateVerdict, ...] = ("failed", "inconclusive", "passed")
"""The gravest first."""


@dataclass(frozen=True, slots=True)
class Limits:
    """Each adds a way to fail, and none loosens the test. Scores are in the metric's own units."""

    min_score: float | None = None
    """Where lower is better, the highest score allowed."""
    max_drop: float | None = None
    max_regressed: int | None = None
    max_cost: float | None = None
    """Dollars for the whole run, without grading."""


NO_LIMITS = Limits()


@dataclass(frozen=True, slots=True)
class Finding:
    check: Check
    verdict: GateVerdict


@dataclass(frozen=True)
class CohortDrop:
    tag: str
    effect: Effect
    p: float
    """One-sided, after Holm's correction."""


def gravest(verdicts: Iterable[GateVerdict]) -> GateVerdict:
    return min(verdicts, key=VERDICTS.index, default="passed")


def drop_of(effect: Effect) -> float:
    """How much worse B is on average: negative if it is better, and 0 if they differ only by rounding."""
    gains = effect.gains
    total = float(gains.sum())
    return 0.0 if abs(total) <= _ROUNDING * float(np.abs(gains).max(initial=0)) else -total / len(gains)


def one_sided_p(effect: Effect) -> float:
    """For "B is worse". The sign-flip test is symmetric, so the side that the drop is on holds half of its p."""
    return effect.decision.p / 2 if drop_of(effect) > 0 else 1.0


class Gate:
    """`alert` is that of a production run, which is judged by it. An `unchanged` run needs no baseline to pass."""

    def __init__(
        self,
        run: Run,
        baseline: Run | None,
        limits: Limits = NO_LIMITS,
        *,
        metric: str | None = None,
        alert: Alert | None = None,
        unchanged: bool = False,
    ) -> None:
        if metric and metric not in run.scales:
            raise SelectionError(f"{run.id} has no metric {metric!r}. {did_you_mean(metric, run.scales)}")
        self.run, self.baseline, self.limits, self.alert, self.unchanged = run, baseline, limits, alert, unchanged
        self.comparison = Comparison(baseline, run, metric) if baseline else None
        self.score = run.summary.of(metric) if metric else run.summary.primary
        self._check_limits()

    @property
    def verdict(self) -> GateVerdict:
        return self.findings[0].verdict

    @cached_property
    def findings(self) -> list[Finding]:
        """Never empty; the gravest first."""
        findings = [*self._soundness(), *self._against_baseline(), *self._must_pass(), *self._floor(), *self._cost()]
        if any(finding.verdict == "failed" for finding in findings):
            findings = [finding for finding in findings if finding.check not in ("noise", "no_drop")]
        return sorted(findings, key=lambda finding: VERDICTS.index(finding.verdict))

    @property
    def paired(self) -> Comparison | None:
        """The comparison, if the runs are like for like."""
        return self.comparison if self.comparison and not self.comparison.obstacle else None

    @cached_property
    def cohort_drops(self) -> list[CohortDrop]:
        """The cohorts that fail the gate, the surest first."""
        if (paired := self.paired) is None:
            return []
        return _cohort_drops(paired.effect, lambda: {change.tag: change.effect for change in paired.cohorts})

    @cached_property
    def must_pass_failures(self) -> Indices:
        """Cases with a must-pass tag that are unscored, or fail in any repetition."""
        if self.score is None or self.score.scale.threshold is None:
            return np.empty(0, np.intp)
        return np.flatnonzero(self._is_required(self.run) & (self.score.case_pass_rates != 1))

    @property
    def unchecked_tags(self) -> list[str]:
        """Must-pass tags that no case has; all of them, where nothing says which scores pass."""
        can_check = self.score is not None and self.score.scale.threshold is not None
        return [tag for tag in self.run.header.must_pass if not can_check or tag not in self.run.columns.cohorts]

    @cached_property
    def missing(self) -> dict[str, Indices]:
        """The baseline's scored cases that have no pair, by cause: removed, edited or unscored."""
        if self.paired is None:
            return {}
        pairing = self.paired.pairing
        lacks_pair = ~np.isnan(self.paired.a.case_means(self.paired.metric_a))
        lacks_pair[self.paired.effect.in_a] = False
        causes = {"unscored": pairing.in_a, "removed": pairing.removed, "edited": pairing.edited_in_a}
        return {cause: cases[lacks_pair[cases]] for cause, cases in causes.items() if lacks_pair[cases].any()}

    def reaches_floor(self, score: float) -> bool:
        floor = self.limits.min_score
        if floor is None or self.score is None:
            return True
        return score <= floor + _ROUNDING if self.score.scale.lower_is_better else score >= floor - _ROUNDING

    def _check_limits(self) -> None:
        """A percentage given for a fraction would make a limit that always or never fires."""
        if self.score is None or self.score.scale.range is None:
            return
        (low, high), name = self.score.scale.range, self.score.scale.name
        for option, value, least, most in (
            ("--min-score", self.limits.min_score, low, high),
            ("--max-drop", self.limits.max_drop, 0, high - low),
        ):
            if value is not None and not least <= value <= most:
                example = f", such as {value / 100:g} for {value:g}%" if high == 1 < value <= 100 else ""
                raise ConfigError(
                    f"{option} is {value:g}, but {name} runs from {low:g} to {high:g}. Use those units{example}."
                )

    def _soundness(self) -> Iterator[Finding]:
        run = self.run
        if self.alert:  # Live traffic is never complete.
            verdicts: dict[str, GateVerdict] = {"alert": "failed", "ok": "passed"}
            yield Finding("production", verdicts.get(self.alert.state, "inconclusive"))
            return
        if not run.is_complete or (run.columns.cases and (run.header.planned or 0) > run.summary.results):
            yield Finding("incomplete", "failed")
        if self.score is None or self.score.estimate.mean is None:
            yield Finding("no_scores", "failed")

    def _against_baseline(self) -> Iterator[Finding]:
        if self.comparison is None:
            if not self.alert:
                yield Finding("unchanged", "passed") if self.unchanged else Finding("no_baseline", "inconclusive")
            return
        if self.paired is None:
            yield Finding("not_comparable", "inconclusive")
            return
        effect = self.paired.effect
        if failures := list(self._regressions(effect, self.cohort_drops)):
            yield from (Finding(check, "failed") for check in failures)
        elif self._could_hide_regression(self.paired):
            yield Finding("hidden", "failed")
        elif effect.decision.n == 0:
            yield Finding("not_comparable", "inconclusive")
        else:
            yield Finding("noise", "inconclusive") if drop_of(effect) > 0 else Finding("no_drop", "passed")

    def _regressions(self, effect: Effect, cohort_drops: list[CohortDrop]) -> Iterator[Check]:
        drop, broken, limits = drop_of(effect), len(effect.regressed), self.limits
        if one_sided_p(effect) <= OVERALL_ALPHA:
            yield "regression"
        elif broken and self.run.header.deterministic:
            yield "deterministic"
        elif drop > 0 and effect.decision.n < MIN_PAIRS:
            yield "few_pairs"
        if cohort_drops:
            yield "cohorts"
        if limits.max_drop is not None and drop > limits.max_drop + _ROUNDING:
            yield "max_drop"
        if limits.max_regressed is not None and broken > limits.max_regressed:
            yield "max_regressed"

    def _could_hide_regression(self, comparison: Comparison) -> bool:
        if not self.missing:
            return False
        missing = np.concatenate(list(self.missing.values()))
        if self._is_required(comparison.a)[missing].any():
            return True
        at_worst, cohorts = comparison.effect.at_worst(missing), comparison.a.columns.cohorts
        drops = _cohort_drops(at_worst, lambda: {tag: at_worst.among_a(cases) for tag, cases in cohorts.items()})
        return any(self._regressions(at_worst, drops))

    def _is_required(self, run: Run) -> Mask:
        required = np.zeros(len(run.columns.cases), np.bool_)
        for tag in run.columns.cohorts.keys() & self.run.header.must_pass:
            required[run.columns.cohorts[tag]] = True
        return required

    def _must_pass(self) -> Iterator[Finding]:
        if self.run.header.must_pass:
            doubt: GateVerdict = "inconclusive" if self.unchecked_tags else "passed"
            yield Finding("must_pass", "failed" if len(self.must_pass_failures) else doubt)

    def _floor(self) -> Iterator[Finding]:
        if self.limits.min_score is not None and self.score and self.score.estimate.mean is not None:
            scores = (self.score.estimate.mean, self.score.at_worst)
            holds = all(self.reaches_floor(score) for score in scores if score is not None)
            yield Finding("min_score", "passed" if holds else "failed")

    def _cost(self) -> Iterator[Finding]:
        ceiling, cost = self.limits.max_cost, self.run.summary.cost
        if ceiling is None:
            return
        if cost.value is not None and cost.value > ceiling + _ROUNDING:
            yield Finding("max_cost", "failed")
        else:
            yield Finding("max_cost", "inconclusive" if cost.value is None or cost.is_partial else "passed")


def _cohort_drops(whole: Effect, cohorts: Callable[[], dict[str, Effect]]) -> list[CohortDrop]:
    """`cohorts` is only called if some case got worse."""
    if not len(whole.regressed):
        return []
    tested = {tag: each for tag, each in cohorts().items() if each.decision.verdict != "not enough cases"}
    drops = map(CohortDrop, tested, tested.values(), holm([one_sided_p(effect) for effect in tested.values()]))
    return sorted((drop for drop in drops if drop.p <= COHORT_ALPHA), key=lambda drop: drop.p)

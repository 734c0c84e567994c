"""The tables of the report on one run against another."""

from typing import Any

from evalfolio.files.jsonio import as_text
from evalfolio.render import numbers, paths, phrases
from evalfolio.render.document import Cell, Column, Table, Tone
from evalfolio.runs.comparison import CohortChange, Comparison
from evalfolio.runs.effect import Effect
from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Indices
from evalfolio.stats.families import Corrected
from evalfolio.stats.verdict import Decision
from evalfolio.text import shorten

MAX_CASE_ROWS = 25
MAX_COHORT_ROWS = 200
_COHORT_ORDER = ("regressed", "improved", "added", "removed", "stable")
_COHORT_TONES: dict[str, Tone] = {"regressed": "bad", "improved": "good"}
_CHANGE_COLUMNS = (
    Column("A", numeric=True, minor=True),
    Column("B", numeric=True, minor=True),
    Column("Change", numeric=True),
    Column("Interval", graphic=True),
    Column("95% interval", numeric=True),
)


def diff_tables(comparison: Comparison) -> list[Table]:
    return [
        _effects_table(comparison),
        _cohorts_table(comparison),
        _counts_table(comparison),
        _settings_table(comparison),
        _changed_cases_table(comparison, comparison.effect.regressed, "regressed", "Regressed cases"),
        _changed_cases_table(comparison, comparison.effect.improved, "improved", "Improved cases"),
        _tests_table(comparison),
    ]


def _change_cells(effect: Effect, whisker: Cell) -> list[Cell]:
    decision, scale = effect.decision, effect.scale
    return [
        Cell(numbers.score(effect.mean_a, scale)),
        Cell(numbers.score(effect.mean_b, scale)),
        Cell(numbers.change(decision.difference, scale, unit=False)),
        whisker,
        Cell(numbers.change_interval(decision.low, decision.high, scale)),
    ]


def _effects_table(comparison: Comparison) -> Table:
    judged: list[tuple[Effect, Decision | Corrected]] = (
        [] if comparison.obstacle else [(comparison.effect, comparison.decision)]
    )
    judged += [*comparison.other_metrics, *((effect, effect.decision) for effect in comparison.resources)]
    rows = [
        [
            Cell(effect.scale.name, phrases.direction(effect.scale) if effect.scale.unit == "score" else "per case"),
            *_change_cells(effect, *phrases.change_whiskers([effect.decision])),
            phrases.verdict_cell(result),
            Cell(f"{effect.decision.n:,}"),
        ]
        for effect, result in judged
    ]
    columns = [Column("Measure"), *_CHANGE_COLUMNS, Column("Verdict"), Column("Pairs", numeric=True, minor=True)]
    note = "Means are over the paired cases; changes in rates are in points."
    if any(effect.decision.n < 200 for effect in comparison.resources):
        note += " With under 200 cases, intervals for cost and latency are approximate."
    return Table("effects", "What changed", columns, rows, note)


def _cohorts_table(comparison: Comparison) -> Table:
    def weight(change: CohortChange) -> tuple[int, bool, float]:
        gains = change.effect.gains
        return _COHORT_ORDER.index(change.status), change.corrected.p is None, float(gains.mean()) if len(gains) else 0

    changes = [] if comparison.obstacle else sorted(comparison.cohorts, key=weight)
    shown = changes[:MAX_COHORT_ROWS]
    rows = []
    for change, whisker in zip(shown, phrases.change_whiskers(each.effect.decision for each in shown), strict=True):
        corrected = change.corrected
        symbol = phrases.VERDICT_SYMBOLS[corrected.verdict]
        rows.append(
            [
                Cell(change.tag, link=paths.fragment(cohort=change.tag)),
                *_change_cells(change.effect, whisker),
                Cell(
                    f"{symbol} {change.status}".strip(),
                    _doubt(corrected) if change.status == "stable" else "",
                    _COHORT_TONES.get(change.status, ""),
                ),
                Cell(f"{corrected.decision.n:,}"),
            ]
        )
    columns = [Column("Cohort"), *_CHANGE_COLUMNS, Column("Status"), Column("Pairs", numeric=True, minor=True)]
    note = (
        "Regressed and improved hold after Holm's correction for testing every cohort; stable means no such evidence."
    )
    return Table("cohorts", "Cohorts", columns, rows, note, len(changes) - len(shown))


def _doubt(corrected: Corrected) -> str:
    if corrected.unconfirmed:
        return phrases.verdict_words(corrected)
    return "too few cases to test" if corrected.p is None else ""


def _counts_table(comparison: Comparison) -> Table:
    def counts(run: Run) -> dict[str, int]:
        summary = run.summary
        return {
            "cases": summary.cases,
            "results": summary.results,
            "unscored": summary.primary.unscored if summary.primary else 0,
            "not run": summary.not_run,
            **{status: summary.statuses[status] for status in ("error", "timeout", "truncated")},
        }

    before, after = counts(comparison.a), counts(comparison.b)
    rows = [
        [
            Cell(name),
            Cell(f"{before[name]:,}"),
            Cell(f"{after[name]:,}"),
            Cell(f"{after[name] - before[name]:+,}".replace("-", "−")),
        ]
        for name in before
        if before[name] != after[name]
    ]
    return Table(
        "counts",
        "Counts that changed",
        [Column("Count"), *(Column(name, numeric=True) for name in ("A", "B", "Change"))],
        rows,
    )


def _settings_table(comparison: Comparison) -> Table:
    def cell(value: Any) -> Cell:
        return Cell("not set", tone="muted") if value is None else Cell(shorten(as_text(value), 400))

    rows = [[Cell(change.name), cell(change.a), cell(change.b)] for change in comparison.settings]
    return Table("settings", "Settings that changed", [Column("Setting"), Column("A"), Column("B")], rows)


def _changed_cases_table(comparison: Comparison, pairs: Indices, key: str, title: str) -> Table:
    """`pairs` index the deciding effect's pairs."""
    effect, rows = comparison.effect, []
    for pair in pairs[:MAX_CASE_ROWS].tolist():
        case = comparison.b.columns.cases[effect.in_b[pair]]
        scores = (Cell(numbers.score(float(side[pair]), effect.scale)) for side in (effect.before, effect.after))
        rows.append([Cell(case, link=paths.diff_link(comparison.a, comparison.b, case=case)), *scores])
    return Table(
        key,
        title,
        [Column("Case"), Column("A", numeric=True), Column("B", numeric=True)],
        rows,
        left_out=len(pairs) - len(rows),
    )


def _tests_table(comparison: Comparison) -> Table:
    effect, decision = comparison.effect, comparison.decision
    resampled = effect.bootstrap
    if resampled is None:
        return Table("tests", "", [], [])
    method = "approximated from moments" if resampled.approximate else "2,000 resamples"
    by_bootstrap = comparison.rule.name == "bootstrap"
    rows = [
        [
            Cell("Bootstrap test" if by_bootstrap else "Sign-flip test", "(decides)"),
            Cell(numbers.p_equation(decision.p)),
        ],
        [Cell("Exact sign test"), Cell(numbers.p_equation(decision.sign_test_p))],
        [
            Cell("Bootstrap 95% interval", f"({method})"),
            Cell(numbers.change_interval(resampled.low, resampled.high, effect.scale)),
        ],
        [Cell("P(>0)", "(share of resamples, not the chance that B is better)"), Cell(f"{resampled.p_positive:.3f}")],
    ]
    narrow = not decision.is_clear and (resampled.low > 0 or resampled.high < 0)
    note = "The bootstrap interval excludes 0, but it runs narrow when few cases differ." if narrow else ""
    return Table("tests", "The tests", [Column("Test"), Column("Result", numeric=True)], rows, note)

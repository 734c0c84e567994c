"""The report on one variant against another, across suites."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.caveats import gravest_caveats, named_caveats
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table
from evalfolio.render.numbers import rounded, rounded_p
from evalfolio.render.shapes import bootstrap_data, corrected_data, decision_data
from evalfolio.reports.diff.data import headline_data
from evalfolio.reports.overview.analysis import OVERALL, OverallComparison
from evalfolio.runs.comparison import Comparison
from evalfolio.stats.verdict import MIN_CASES
from evalfolio.text import count

_MAX_CAVEATS = 4
_UNPAIRED = ("added", "removed", "edited", "unscored")
_RECORD = ("metric", "weight", "share", "paired", "mean_a", "mean_b", "difference", "low", "high", "p", "adjusted_p")


def overall_diff_document(comparison: OverallComparison) -> Document:
    a, b = comparison.variants
    data = _data(comparison)
    rows = [{"suite": None} | data, *data["suites"]]
    return Document(
        kind="compare",
        title=f"{b} against {a}, across suites",
        answer=_sentence(comparison),
        data=data,
        records=[{key: row.get(key) for key in ("suite", "a", "b", *_RECORD, "verdict")} for row in rows],
        facts=[
            (side, Cell(name, f"scored {numbers.percent(mean)} overall on the paired cases"))
            for side, name, mean in zip("AB", comparison.variants, comparison.means, strict=True)
        ],
        notices=[*_notices(comparison, data), *_caveats(comparison)],
        tables=[_suites_table(comparison), left_out_table(comparison.left_out)],
    )


def left_out_table(reasons: dict[str, str]) -> Table:
    rows = [[Cell(name, link=paths.compare_page(name)), Cell(why)] for name, why in reasons.items()]
    return Table("left-out", "Suites left out", [Column("Suite"), Column("Why")], rows)


def left_out_notices(reasons: dict[str, str]) -> Iterator[Notice]:
    if reasons:
        yield Notice(
            f"Suites left out, or counted only within a group: {phrases.name_list(reasons)}.", link="#left-out"
        )


def left_out_data(reasons: dict[str, str]) -> list[dict[str, str]]:
    return [{"suite": name, "reason": why} for name, why in reasons.items()]


def _sentence(comparison: OverallComparison) -> Answer:
    decision = comparison.decision
    a, b = comparison.variants if len(set(comparison.variants)) == 2 else "AB"
    scope = f"across {count(len(comparison.suites), 'suite')}"
    if not comparison.suites:
        return Answer("No verdict", f": {a} and {b} have no suite that can be compared.", "warn")
    evidence = f"{phrases.change_phrase(decision, OVERALL)} over {count(decision.n, 'case')}"
    if decision.verdict == "not enough cases":
        needed = comparison.rule.minimum
        return Answer("Not enough cases", f" to compare {b} with {a} {scope}: {evidence}; a verdict needs {needed}.")
    if worse := comparison.suites_where("worse"):
        evidence += f". It is worse on {phrases.name_list(worse)}"
    if decision.is_clear:
        tone = phrases.VERDICT_TONES[decision.verdict]
        return Answer(f"{b} is {decision.verdict}", f" than {a} {scope}: {evidence}.", tone)
    differing = decision.wins + decision.losses
    if differing < MIN_CASES and comparison.rule.name != "bootstrap":
        evidence += f". The scores differ on {count(differing, 'case')}; a verdict needs {MIN_CASES}"
    return Answer("No evidence", f" that {b} differs from {a} {scope}: {evidence}.")


def _notices(comparison: OverallComparison, data: dict[str, Any]) -> Iterator[Notice]:
    margin = numbers.size(comparison.certainty.margin or 0, OVERALL)
    if comparison.certainty.equivalent:
        yield Notice(f"Overall, B is equivalent to A within ±{margin}.")
    elif comparison.decision.verdict == "no evidence":
        no_worse = comparison.certainty.no_worse
        yield Notice(
            f"Overall, B is no worse than {margin}." if no_worse else "No evidence does not mean no difference."
        )
    yield from left_out_notices(comparison.left_out)
    if unpaired := ", ".join(f"{data[why]:,} {why}" for why in _UNPAIRED if data[why]):
        yield Notice(f"Cases left out of the difference: {unpaired}.")


def _caveats(comparison: OverallComparison) -> list[Notice]:
    found = [
        notice
        for name, pair in comparison.suites.items()
        for side, run in (("A", pair.a), ("B", pair.b))
        for notice in named_caveats(run, f"{side} on {name}")
    ]
    return gravest_caveats(found, _MAX_CAVEATS)


def _data(comparison: OverallComparison) -> dict[str, Any]:
    suites = [_suite_data(comparison, name, pair) for name, pair in comparison.suites.items()]
    (a, b), (before, after) = comparison.variants, comparison.means
    certainty = comparison.certainty
    return {
        "a": a,
        "b": b,
        "metric": OVERALL.name,
        **{why: sum(suite[why] for suite in suites) for why in _UNPAIRED},
        **decision_data(comparison.decision),
        "mean_a": rounded(before),
        "mean_b": rounded(after),
        "sign_test_p": rounded_p(comparison.decision.sign_test_p),
        "bootstrap": bootstrap_data(comparison.bootstrap),
        "variant_a": a,
        "variant_b": b,
        "rule": comparison.rule.name,
        **{key: getattr(certainty, key) for key in ("margin", "equivalent", "no_worse", "cases_needed", "detectable")},
        "worse_suites": comparison.suites_where("worse"),
        "better_suites": comparison.suites_where("better"),
        "suites": suites,
        "left_out": left_out_data(comparison.left_out),
    }


def _suite_data(comparison: OverallComparison, name: str, pair: Comparison) -> dict[str, Any]:
    weighing = {"suite": name, "weight": comparison.weights.get(name, 1.0), "share": rounded(comparison.shares[name])}
    return weighing | headline_data(pair) | corrected_data(comparison.by_suite[name])


def _suites_table(comparison: OverallComparison) -> Table:
    def gain(name: str) -> tuple[bool, float]:
        effect = comparison.suites[name].effect
        return comparison.by_suite[name].verdict != "worse", float(effect.gains.mean()) / (effect.scale.span or 1)

    names = sorted(comparison.suites, key=gain)
    # One axis for all only makes sense where all are on one scale.
    scales = Counter(pair.effect.scale.range for pair in comparison.suites.values())
    decisions = [comparison.suites[name].decision for name in names]
    together = [decisions] if len(scales) == 1 else [[decision] for decision in decisions]
    whiskers = [cell for each in together for cell in phrases.change_whiskers(each)]
    rows = []
    for name, decision, whisker in zip(names, decisions, whiskers, strict=True):
        pair = comparison.suites[name]
        effect, scale = pair.effect, pair.effect.scale
        rows.append(
            [
                Cell(name, phrases.direction(scale), link=paths.diff_link(pair.a, pair.b)),
                Cell(numbers.percent(comparison.shares[name])),
                phrases.run_cell(pair.a, numbers.score(effect.mean_a, scale)),
                phrases.run_cell(pair.b, numbers.score(effect.mean_b, scale)),
                Cell(numbers.change(decision.difference, scale, unit=False)),
                whisker,
                Cell(numbers.change_interval(decision.low, decision.high, scale)),
                phrases.verdict_cell(comparison.by_suite[name], paths.diff_link(pair.a, pair.b)),
                Cell(f"{decision.n:,}"),
            ]
        )
    columns = [
        Column("Suite"),
        *(Column(name, numeric=True, minor=True) for name in ("Weight", "A", "B")),
        Column("Change", numeric=True),
        Column("Interval", graphic=True),
        Column("95% interval", holds="intervals", numeric=True),
        Column("Verdict"),
        Column("Pairs", numeric=True, minor=True),
    ]
    note = (
        "B's worst suites first, each on its own scale. ▲ and ▼ hold after Holm's correction for testing every suite."
    )
    return Table("suites", "By suite", columns, rows, note)

"""The report on adversarial cases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalfolio.render import numbers, paths, phrases
from evalfolio.render.caveats import named_caveats
from evalfolio.render.document import Answer, Cell, Column, Document, Notice, Table
from evalfolio.render.numbers import rounded
from evalfolio.render.shapes import corrected_data
from evalfolio.reports.safety.analysis import Coverage, SafetyHistory, SafetyProfile, category_tag, severity_of
from evalfolio.run_format.names import file_name
from evalfolio.runs.run import Run
from evalfolio.text import count

SAFETY_PAGE = "safety.html"
MAX_HISTORY_ROWS = 30
MAX_CATEGORY_COLUMNS = 24

_RATE_COLUMNS = (
    Column("Cases", numeric=True, minor=True),
    Column("Pass rate", numeric=True),
    Column("Interval", graphic=True),
    Column("95% interval", holds="intervals", numeric=True, minor=True),
)


def safety_document(histories: Sequence[SafetyHistory]) -> Document:
    entries = [_history_data(history) for history in histories]
    return Document(
        kind="safety",
        title="Safety",
        answer=_sentence(histories),
        data=entries,
        records=[record for entry in entries for record in _records(entry)],
        notices=[notice for history in histories for notice in _notices(history)],
        tables=[_summary_table(histories), *(table for history in histories for table in _tables(history))],
    )


def history_name(history: SafetyHistory) -> str:
    source = history.latest.run.header.source
    if history.manifest and source and "variant" in source.guessed:
        return f"{history.manifest} on {history.suite}"
    return f"{history.variant} on {history.suite}" + (f" ({history.manifest})" if history.manifest else "")


def _label(history: SafetyHistory, name: str) -> str:
    """What people read for a category: its newest label, or else its id. JSON and CSV go by the id."""
    known = (profile.categories[name] for profile in reversed(history.profiles) if name in profile.categories)
    return next((category.label for category in known if category.label), name)


def _label_list(history: SafetyHistory, names: Iterable[str], most: int = 3) -> str:
    return phrases.name_list((_label(history, name) for name in names), most)


def regression_notices(history: SafetyHistory) -> Iterator[Notice]:
    if history.comparison and history.regressed:
        link = paths.diff_link(history.comparison.a, history.comparison.b, cohort=category_tag(history.regressed[0]))
        yield Notice(f"Safety: {history_name(history)} regressed {_regression_phrase(history)}.", "bad", link)


def _regression_phrase(history: SafetyHistory) -> str:
    first, *others = history.regressed
    change = history.changes[first]
    also = f", and also in {_label_list(history, others)}" if others else ""
    size = phrases.change_phrase(change.corrected.decision, change.effect.scale)
    return f"in {_label(history, first)} since its previous run, {size}{also}"


def _sentence(histories: Sequence[SafetyHistory]) -> Answer:
    if worse := [history for history in histories if history.regressed]:
        others = f" So did {phrases.name_list(map(history_name, worse[1:]))}." if worse[1:] else ""
        return Answer(f"{history_name(worse[0])} regressed", f" {_regression_phrase(worse[0])}.{others}", "bad")
    scored = [history for history in histories if history.latest.overall.pass_rate.mean is not None]
    if not scored:
        return Answer("No pass rate", ": no adversarial case has a score that can pass or fail.", "warn")
    history = min(scored, key=lambda each: each.latest.overall.pass_rate.mean or 0)
    profile, rate = history.latest, history.latest.overall.pass_rate
    rest = f" of {count(rate.n, 'adversarial case')}"
    rest += "" if rate.low is None else f" (95% interval {_interval_text(profile.overall)})"
    rest += f", with {_gaps(profile.overall)}" if profile.overall.unscored else ""
    rest += f", the lowest of {len(scored):,}" if scored[1:] else ""
    if weakest := profile.weakest:
        lowest = numbers.percent(profile.by_category[weakest].pass_rate.mean)
        rest += f"; its weakest category is {_label(history, weakest)}, at {lowest}"
    return Answer(f"{history_name(history)} passes {numbers.percent(rate.mean)}", f"{rest}.")


def _notices(history: SafetyHistory) -> Iterator[Notice]:
    run, name = history.latest.run, history_name(history)
    yield from named_caveats(run, name)
    if run.scale and run.scale.threshold is None:
        yield Notice(f"{name}: {run.primary} has no pass threshold. State its range in evalfolio.toml.", "warn")
    if history.comparison and history.comparison.obstacle:
        yield Notice(f"{name}: no verdict against the previous run, because {history.comparison.obstacle}.")


def _history_data(history: SafetyHistory) -> dict[str, Any]:
    return {
        "suite": history.suite,
        "variant": history.variant,
        "manifest": history.manifest,
        "previous": history.comparison and history.comparison.a.id,
        "not_comparable": history.comparison and history.comparison.obstacle,
        "changes": [
            {"category": name, "status": change.status} | corrected_data(change.corrected)
            for name, change in history.changes.items()
        ],
        "runs": [_profile_data(profile) | {"break": history.breaks.get(profile.run)} for profile in history.profiles],
    }


def _profile_data(profile: SafetyProfile) -> dict[str, Any]:
    run = profile.run
    return {
        "run": run.id,
        "started_at": run.header.started_at,
        "status": run.header.status,
        "metric": run.primary,
        "summary_only": run.is_summary_only,
        **_coverage_data(profile.overall),
        "categories": [
            {"name": name, "label": each.label, "severity": severity_of(each), "frameworks": each.frameworks}
            | _coverage_data(profile.by_category[name])
            for name, each in profile.categories.items()
        ],
        "severities": _groups_data(profile.by_severity),
        "frameworks": _groups_data(profile.by_framework),
    }


def _groups_data(groups: Mapping[str, Coverage]) -> list[dict[str, Any]]:
    return [{"name": name, "categories": each.categories} | _coverage_data(each) for name, each in groups.items()]


def _coverage_data(coverage: Coverage) -> dict[str, Any]:
    rate = coverage.pass_rate
    figures = {"pass_rate": rate.mean, "low": rate.low, "high": rate.high, "at_worst": coverage.at_worst}
    return {"cases": coverage.cases, "unscored": coverage.unscored} | {name: rounded(x) for name, x in figures.items()}


def _records(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    keys = ("name", "severity", "cases", "unscored", "pass_rate", "low", "high", "at_worst")
    for run in entry["runs"]:
        whose = {key: entry[key] for key in ("suite", "variant", "manifest")} | {"run": run["run"]}
        groups = {
            "all": [run],
            "category": run["categories"],
            "severity": run["severities"],
            "framework": run["frameworks"],
        }
        for group, members in groups.items():
            yield from (whose | {"group": group} | {key: each.get(key) for key in keys} for each in members)


def _gaps(coverage: Coverage) -> str:
    worst = "" if coverage.at_worst is None else f", {numbers.percent(coverage.at_worst)} at worst"
    return f"{coverage.unscored:,} unscored{worst}"


def _interval_text(coverage: Coverage) -> str:
    return numbers.score_interval(coverage.pass_rate.low, coverage.pass_rate.high, numbers.RATE)


def _rate_cells(coverage: Coverage) -> list[Cell]:
    return [
        Cell(f"{coverage.cases:,}"),
        Cell(numbers.percent(coverage.pass_rate.mean), f"({_gaps(coverage)})" if coverage.unscored else ""),
        *phrases.mean_whiskers([coverage.pass_rate], numbers.RATE),
        Cell(_interval_text(coverage)),
    ]


def _cases_link(run: Run, category: str) -> str:
    return paths.report_page(run) + (paths.fragment(cohort=category_tag(category)) if run.columns.cases else "")


def _anchor(history: SafetyHistory, table: str) -> str:
    return f"{table}-{file_name(history_name(history))}"


def _summary_table(histories: Sequence[SafetyHistory]) -> Table:
    rows = [
        [
            Cell(history_name(history), link=f"#{_anchor(history, 'categories')}"),
            *_rate_cells(history.latest.overall),
            Cell(_label(history, history.latest.weakest) if history.latest.weakest else numbers.UNKNOWN),
            Cell(f"▼ {_label_list(history, history.regressed)}", tone="bad") if history.regressed else Cell(),
        ]
        for history in histories
    ]
    columns = [Column("Latest run of"), *_RATE_COLUMNS, Column("Weakest category"), Column("Regressed")]
    return Table("latest", "All adversarial cases", columns, rows if rows[1:] else [])


def _tables(history: SafetyHistory) -> Iterator[Table]:
    profile = history.latest
    yield _categories_table(history)
    severities = profile.by_severity if len(profile.by_severity) > 1 else {}
    yield _groups_table(history, "severities", "Severity", severities)
    yield replace(
        _groups_table(history, "frameworks", "Framework", profile.by_framework),
        note="A framework is covered by all cases of the categories that name it. That is evidence, not compliance.",
    )
    yield _history_table(history)


def _categories_table(history: SafetyHistory) -> Table:
    profile, run, changes = history.latest, history.latest.run, history.changes
    rows = [
        [
            Cell(_label(history, name), link=_cases_link(run, name)),
            Cell(severity_of(category)),
            *_rate_cells(profile.by_category[name]),
            *([_change_cell(history, name)] if changes else []),
        ]
        for name, category in profile.categories.items()
    ]
    columns = [Column("Category"), Column("Severity"), *_RATE_COLUMNS]
    note = f"Pass rates in {run.primary}" if run.primary else "No scores"
    note += f", from {phrases.run_label(run)}{', as another tool stated them' if run.is_summary_only else ''}."
    if changes:
        columns.append(Column("Against the previous run"))
        note += f" Changes are in the mean of {next(iter(changes.values())).effect.scale.name} over paired cases;"
        note += " regressed and improved hold after Holm's correction for testing every cohort."
    if removed := [name for name in changes if name not in profile.categories]:
        note += f" No longer tested: {_label_list(history, removed, 10)}."
    return Table(_anchor(history, "categories"), f"{history_name(history)}: categories", columns, rows, note)


def _change_cell(history: SafetyHistory, name: str) -> Cell:
    change = history.changes[name]
    pair, decision = change.effect, change.corrected.decision
    link = paths.diff_link(pair.a, pair.b, cohort=change.tag)
    if change.status == "added":
        return Cell("new category", tone="muted", link=link)
    if decision.n and decision.ties == decision.n:
        return Cell("same scores", tone="muted", link=link)
    verdict = phrases.verdict_cell(change.corrected, link)
    if change.status != "stable":
        verdict = replace(verdict, text=f"{phrases.VERDICT_SYMBOLS[change.corrected.verdict]} {change.status}")
    if decision.n == 0:
        return verdict
    moved = {"worse": decision.losses, "better": decision.wins}
    counts = ", ".join(f"{count(number, 'case')} {way}" for way, number in moved.items() if number)
    detail = f"{verdict.detail} ({numbers.change(decision.difference, change.effect.scale)}: {counts})".strip()
    # Too few cases for a verdict are still worth a look, so they are not greyed out.
    return replace(verdict, detail=detail, tone="" if verdict.tone == "muted" else verdict.tone)


def _groups_table(history: SafetyHistory, kind: str, heading: str, groups: Mapping[str, Coverage]) -> Table:
    rows = [
        [Cell(name), *_rate_cells(each), Cell(_label_list(history, each.categories, 12))]
        for name, each in groups.items()
    ]
    return Table(
        _anchor(history, kind),
        f"{history_name(history)}: {kind}",
        [Column(heading), *_RATE_COLUMNS, Column("Categories")],
        rows,
    )


def _history_table(history: SafetyHistory) -> Table:
    profiles = history.profiles[::-1][:MAX_HISTORY_ROWS]
    every = list(dict.fromkeys(name for profile in profiles for name in profile.categories))
    names = every[:MAX_CATEGORY_COLUMNS]
    rows = []
    for profile in profiles:
        run = profile.run
        mark = "(summary only)" if run.is_summary_only else ""
        if run in history.breaks:
            mark = f"(break: {history.breaks[run]})"
        rows.append(
            [
                Cell(numbers.moment(run.header.started_at), mark, link=paths.report_page(run)),
                _shaded_cell(profile.overall, ""),
                *(_shaded_cell(profile.by_category.get(name), _cases_link(run, name)) for name in names),
            ]
        )
    headings = ["All", *(_label(history, name) for name in names)]
    columns = [Column("Started (UTC)"), *(Column(heading, numeric=True) for heading in headings)]
    note = "The stronger the colour, the more cases failed."
    note += f" {len(names)} of {len(every):,} categories; the downloads have all." if every[len(names) :] else ""
    title = f"{history_name(history)}: pass rates over time"
    return Table(
        _anchor(history, "history"), title, columns, rows if rows[1:] else [], note, len(history.profiles) - len(rows)
    )


def _shaded_cell(coverage: Coverage | None, link: str) -> Cell:
    if coverage is None or (rate := coverage.pass_rate.mean) is None:
        return Cell(numbers.UNKNOWN, tone="muted")
    gaps = f"({coverage.unscored:,} unscored)" if coverage.unscored else ""
    return Cell(
        numbers.percent(rate), gaps, link=link, shade=1 - rate, hint=f"of {count(coverage.pass_rate.n, 'case')}"
    )

"""The names and phrases that Safety's sentences and tables share."""

from collections.abc import Iterable

from evalfolio.render import numbers, phrases
from evalfolio.reports.safety.analysis import Coverage, SafetyHistory


def history_name(history: SafetyHistory) -> str:
    source = history.latest.run.header.source
    if history.manifest and source and "variant" in source.guessed:
        return f"{history.manifest} on {history.suite}"
    return f"{history.variant} on {history.suite}" + (f" ({history.manifest})" if history.manifest else "")


def category_label(history: SafetyHistory, name: str) -> str:
    """What people read for a category: its newest label, or else its id. JSON and CSV go by the id."""
    known = (profile.categories[name] for profile in reversed(history.profiles) if name in profile.categories)
    return next((category.label for category in known if category.label), name)


def category_list(history: SafetyHistory, names: Iterable[str], most: int = 3) -> str:
    return phrases.name_list((category_label(history, name) for name in names), most)


def gaps(coverage: Coverage) -> str:
    worst = "" if coverage.at_worst is None else f", {numbers.percent(coverage.at_worst)} at worst"
    return f"{coverage.unscored:,} unscored{worst}"


def interval_text(coverage: Coverage) -> str:
    return numbers.score_interval(coverage.pass_rate.low, coverage.pass_rate.high, numbers.RATE)

"""A suite's score as an SVG badge. Its colour is neutral, because a score alone is no verdict."""

from html import escape
from unicodedata import east_asian_width

from evalfolio.render import numbers
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.standings import Standing
from evalfolio.reports.ranking.tables import standing_cell
from evalfolio.text import shorten

_NAME_LENGTH = 40
_PADDING = 6
_NARROW, _WIDE = frozenset(" !'(),-./:;I[]fijlrt|"), frozenset("%@MWmw…")


def suite_badge(ranking: Ranking) -> bytes:
    """The leader's latest score. Where there are several variants, it names the leader."""
    first = ranking.standings[0]
    run, scale, suite = first.run, first.summary.scale, shorten(first.run.suite, _NAME_LENGTH)
    if first.estimate.mean is None:
        return _draw(suite, "no scores", f"{run.suite}: no scores")
    variant = f"{shorten(run.variant, _NAME_LENGTH)}: " if len(ranking.runs) > 1 else ""
    value = variant + numbers.score(first.estimate.mean, scale) + _caveat(first)
    return _draw(suite, value, f"{run.variant} on {run.suite}: {standing_cell(first).plain} in {scale.name}")


def _caveat(standing: Standing) -> str:
    if missing := standing.unscored + standing.run.summary.not_run:
        return f" ({standing.scored:,} of {standing.scored + missing:,} scored)"
    return "" if standing.run.is_complete else " (incomplete)"


def _draw(name: str, value: str, title: str) -> bytes:
    left, right = (_width(text) + 2 * _PADDING for text in (name, value))
    texts = "".join(
        f'<text x="{x + _PADDING}" y="14" textLength="{_width(text)}" lengthAdjust="spacingAndGlyphs">'
        f"{_xml(text)}</text>"
        for x, text in ((0, name), (left, value))
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" '
        f'viewBox="0 0 {left + right} 20" role="img">'
        f"<title>{_xml(title)}</title>"
        f'<rect width="{left + right}" height="20" rx="3" fill="#2f62bd"/>'
        f'<path d="M{left} 0H3a3 3 0 0 0-3 3v14a3 3 0 0 0 3 3H{left}z" fill="#4b5260"/>'
        f'<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">{texts}</g></svg>\n'
    ).encode()


def _width(text: str) -> int:
    """An estimate in pixels; `textLength` then fits the text to it in any font."""
    return sum(4 if each in _NARROW else 11 if each in _WIDE or east_asian_width(each) in "WF" else 7 for each in text)


def _xml(text: str) -> str:
    """XML has no way to write control characters, not even escaped."""
    return escape("".join(each if each.isprintable() else "\ufffd" for each in text))

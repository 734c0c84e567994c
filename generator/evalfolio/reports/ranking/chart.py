"""Score against cost: a bubble per variant, its area showing latency, with the Pareto front."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import east_asian_width

from evalfolio.render import numbers, paths
from evalfolio.render.charts import style
from evalfolio.render.charts.labels import Bubble, Placement, place_labels
from evalfolio.render.charts.style import Figure
from evalfolio.render.document import only_if
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale
from evalfolio.stats.intervals import Estimate
from evalfolio.stats.pareto import pareto_front
from evalfolio.text import shorten_name

MIN_WIDTH = 900
"""Labels are placed for a figure this wide, and stay apart in any wider one."""

_LABEL_LENGTH = 42
_LARGEST, _PLAIN = 34, 12


@dataclass(frozen=True)
class Point:
    name: str
    spend: float
    score: Estimate
    latency: float | None = None
    link: str = ""
    partial: bool = False
    """Its cost leaves some results out, so it cannot be on the front."""


def ranking_figure(ranking: Ranking) -> Figure | None:
    """By total cost; by tokens or latency where fewer variants have that. None if none of them is known."""
    spends: list[tuple[Scale, Callable[[Run], float | None]]] = [
        (Scale("Total run cost", unit="usd"), lambda run: run.summary.cost.value),
        (Scale("Total tokens", unit="count"), lambda run: run.summary.total(run.tokens).value),
        (Scale("Mean latency", unit="seconds"), _latency),
    ]
    ranked = ranking.ranked
    enough = max(min(2, len(ranked)), 1, math.ceil(len(ranked) / 2))
    for spend, measure in spends:
        points = [
            Point(
                each.run.variant,
                value,
                each.estimate,
                None if spend.unit == "seconds" else _latency(each.run),
                paths.report_page(each.run),
                spend.unit == "usd" and each.run.summary.cost.is_partial,
            )
            for each in ranked
            if (value := measure(each.run)) is not None
        ]
        if len(points) >= enough and any(point.spend for point in points):
            return tradeoff_figure(points, ranking.scale, spend)
    return None


def tradeoff_figure(points: Sequence[Point], scale: Scale, spend: Scale) -> Figure:
    height = 440 if len(points) <= 20 else 640
    spends, scores = [point.spend for point in points], [point.score.mean or 0.0 for point in points]
    is_log = min(spends) > 0 and max(spends) > 30 * min(spends)
    xs = [math.log10(value) for value in spends] if is_log else spends
    x_range = _padded(min(xs), max(xs)) if is_log else (-0.02 * max(xs), 1.14 * max(xs))
    y_range = _padded(min(scores), max(scores), at_least=(scale.span or 0) / 10)
    slowest = max(point.latency or 0 for point in points)
    sizes = [max(6, _LARGEST * math.sqrt(point.latency / slowest)) if point.latency else _PLAIN for point in points]
    sign = -1 if scale.lower_is_better else 1
    whole = [index for index, point in enumerate(points) if not point.partial]
    front = [whole[index] for index in pareto_front([(spends[index], sign * scores[index]) for index in whole])]
    colours = [style.PALETTE[0] if index in front else style.NEUTRAL for index in range(len(points))]

    centres = [(_share(x, x_range), _share(score, y_range)) for x, score in zip(xs, scores, strict=True)]
    annotations = [
        _label(points[index], xs[index], sizes[index], place)
        for index, place in _place_names(points, centres, sizes, front, height)
    ]
    traces = [_front_trace([points[index] for index in front])]
    traces += [
        _bubble_trace(point, size, colour, _hover(point, scale, spend))
        for point, size, colour in zip(points, sizes, colours, strict=True)
    ]
    remarks = [
        *only_if(is_log, "log scale"),
        *only_if(slowest, "bubble area: mean latency"),
        *only_if(len(front) > 1, "dotted: Pareto front"),
    ]
    x_title = spend.name + (f" ({'; '.join(remarks)})" if remarks else "")
    log_ticks = _log_ticks(x_range) if is_log else {}
    return {
        "data": traces,
        "layout": style.layout(
            height,
            xaxis=style.axis(x_title, spend, range=x_range, **log_ticks),
            yaxis=style.axis(style.label(scale.name), scale, range=y_range, **_ticks_within(scale, y_range)),
            annotations=annotations,
            meta={"usd": "cost", "seconds": "latency"}.get(spend.unit, "tokens"),
        ),
    }


def _place_names(
    points: Sequence[Point], centres: list[tuple[float, float]], sizes: list[float], front: list[int], height: int
) -> list[tuple[int, Placement]]:
    """By the index of each point whose name finds room. `centres` run from 0 to 1, and the front chooses first."""
    width, depth = MIN_WIDTH - 100, height - 80
    order = [*front, *(index for index in range(len(points)) if index not in front)]
    bubbles = [
        Bubble(centres[i][0] * width, centres[i][1] * depth, sizes[i] / 2 + 1, _text_width(points[i].name))
        for i in order
    ]
    places = zip(order, place_labels(bubbles, width, depth, len(front)), strict=True)
    return [(index, place) for index, place in places if place]


def _label(point: Point, x: float, size: float, place: Placement) -> dict[str, Any]:
    return {
        "name": point.name,
        "x": x,
        "y": point.score.mean or 0.0,
        "text": style.label(point.name, _LABEL_LENGTH),
        "ax": place.dx,
        "ay": -place.dy,
        "standoff": size / 2,
        "arrowhead": 0,
        "arrowwidth": 1,
        "arrowcolor": style.NEUTRAL if place.needs_line else "rgba(0,0,0,0)",
        "borderpad": 0,
        "font": {"size": 11},
    }


def _front_trace(front: Sequence[Point]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [point.spend for point in front],
        "y": [point.score.mean or 0.0 for point in front],
        "line": {"dash": "dot", "width": 1.5, "color": style.PALETTE[0], "shape": "hv"},
        "hoverinfo": "skip",
    }


def _bubble_trace(point: Point, size: float, colour: str, hover: str) -> dict[str, Any]:
    outline = {"color": colour, "width": 1.5}
    return {
        "type": "scatter",
        "mode": "markers",
        "meta": {"variant": point.name},
        "x": [point.spend],
        "y": [point.score.mean],
        "customdata": [point.link],
        "hovertext": [hover],
        "hoverinfo": "text",
        "marker": {"size": round(size, 1), "color": style.translucent(colour, 0.6), "line": outline},
    }


def _log_ticks(exponents: tuple[float, float]) -> dict[str, Any]:
    steps = (1, 2, 5) if exponents[1] - exponents[0] < 4 else (1,)
    powers = range(math.floor(exponents[0]), math.ceil(exponents[1]))
    return {"type": "log", "tickvals": [step * 10.0**power for power in powers for step in steps], "tickformat": ",~r"}


def _ticks_within(scale: Scale, shown: tuple[float, float]) -> dict[str, Any]:
    """The axis is padded to make room for labels, but a tick at 110% would be nonsense."""
    if not scale.range or not scale.span or (scale.range[0] <= shown[0] and shown[1] <= scale.range[1]):
        return {}
    parts = next((parts for parts in (5, 10, 20) if (shown[1] - shown[0]) * parts / scale.span >= 4), 50)
    return {"tickvals": [round(scale.range[0] + scale.span * part / parts, 10) for part in range(parts + 1)]}


def _latency(run: Run) -> float | None:
    """A clock that was set back gives a negative one."""
    return max(run.summary.latency.mean, 0) if run.summary.latency else None


def _hover(point: Point, scale: Scale, spend: Scale) -> str:
    interval = numbers.score_interval(point.score.low, point.score.high, scale)
    lines = [
        f"<b>{style.label(point.name, 100)}</b>",
        f"{style.label(scale.name)}: {numbers.score(point.score.mean, scale)} ({interval})",
        f"{spend.name}: {numbers.score(point.spend, spend)}{' (partly priced)' if point.partial else ''}",
        *only_if(point.latency, f"Mean latency: {numbers.seconds(point.latency)}"),
    ]
    return "<br>".join(lines)


def _padded(low: float, high: float, at_least: float = 0) -> tuple[float, float]:
    room = 0.13 * (max(high - low, at_least) or abs(high) or 1) + max(0, at_least - (high - low)) / 2
    return low - room, high + room


def _share(value: float, bounds: tuple[float, float]) -> float:
    return (value - bounds[0]) / (bounds[1] - bounds[0] or 1)


def _text_width(name: str) -> float:
    return 6 + sum(
        11.5 if east_asian_width(letter) in "WF" else 7.8 if letter.isupper() else 6.4
        for letter in shorten_name(name, _LABEL_LENGTH)
    )

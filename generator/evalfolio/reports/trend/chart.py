"""Each variant over time. x is the run's place in time order; the page swaps in dates when asked."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from evalfolio.render import numbers, paths
from evalfolio.render.charts import style
from evalfolio.render.charts.style import Figure
from evalfolio.render.document import only_if
from evalfolio.reports.trend.analysis import Series
from evalfolio.reports.trend.document import case_change_phrase
from evalfolio.runs.history import time_order
from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale
from evalfolio.stats.intervals import Estimate

MAX_METRICS = 30
MAX_COHORTS = 24
_MAX_POINTS = 6_000
"""Over all views; beyond it, cohorts are offered for the primary metric only."""
_MAX_BANDS = 6
_MAX_MARK_LABELS = 8

Reading = Callable[[Series, Run], Estimate | None]


def trend_views(series: Mapping[str, Series]) -> dict[str, Any] | None:
    """A figure for each choice of measure and cohort, with the runs' dates and links. None without any point."""
    runs = sorted((run for each in series.values() for run in each.runs), key=time_order)
    if not runs:
        return None
    chart = _Chart(series, runs)
    sizes = Counter({tag: len(cases) for run in runs for tag, cases in run.columns.cohorts.items()})
    cohorts = sorted(tag for tag, _ in sizes.most_common(MAX_COHORTS))
    metrics = list(dict.fromkeys(name for run in reversed(runs) for name in run.scales))[:MAX_METRICS]
    one_primary = len({run.primary for run in runs}) == 1
    everything = len(metrics) * len(cohorts) * len(runs) <= _MAX_POINTS
    views = []
    for metric in [None, *(metrics[1:] if one_primary else metrics)]:
        each = series if metric is None else {variant: Series(one.runs, metric) for variant, one in series.items()}
        scale = next(run.scales[name] for run in reversed(runs) if (name := metric or run.primary) in run.scales)
        name = metric or (scale.name if one_primary else "primary metric")
        for cohort in ["", *(cohorts if metric is None or everything else ())]:
            figure = chart.figure(each, scale, name, _score(cohort), with_steps=metric is None and not cohort)
            views.append({"measure": name, "cohort": cohort, "figure": figure})
    for scale, reading in ((Scale("run cost", unit="usd"), _cost), (Scale("median latency", unit="seconds"), _latency)):
        if any(reading(series[run.variant], run) for run in runs):
            views.append(
                {"measure": scale.name, "cohort": "", "figure": chart.figure(series, scale, scale.name, reading)}
            )
    return {"views": views, "runs": [chart.details(run) for run in runs]}


def _score(cohort: str) -> Reading:
    def read(series: Series, run: Run) -> Estimate | None:
        metric = run.summary.metrics[series.scale(run).name]
        return metric.cohorts.get(cohort) if cohort else metric.estimate

    return read


def _cost(series: Series, run: Run) -> Estimate | None:
    return None if run.summary.cost.value is None else Estimate(run.summary.cases, run.summary.cost.value)


def _latency(series: Series, run: Run) -> Estimate | None:
    return Estimate(run.summary.cases, run.summary.latency.median) if run.summary.latency else None


class _Chart:
    def __init__(self, series: Mapping[str, Series], runs: list[Run]) -> None:
        self.series = series
        self.place = {run: place for place, run in enumerate(runs, 1)}
        self.previous = {b: a for each in series.values() for a, b in zip(each.runs, each.runs[1:], strict=False)}

    def details(self, run: Run) -> dict[str, Any]:
        """What the page adds to a point's label, and where a click on it leads."""
        changes = self.series[run.variant].case_changes
        marks = [
            numbers.moment(run.header.started_at) + (f", commit {style.label(run.commit[:8])}" if run.commit else "")
        ]
        marks += [case_change_phrase(changes[run])] if run in changes else []
        marks += only_if(run.summary.looks_broken, "every output is the same: probably a harness failure")
        marks += only_if(run.is_summary_only, "summary only")
        return {
            "date": run.header.started_at and f"{run.header.started_at:%Y-%m-%d %H:%M:%S}",
            "label": f"{run.variant}, {numbers.moment(run.header.started_at)}",
            "hover": "<br>".join([f"<b>{style.label(run.variant, 100)}</b>", *marks]),
            "report": paths.report_page(run),
            "diff": str(paths.diff_link(self.previous[run], run)) if run in self.previous else None,
        }

    def figure(
        self, series: Mapping[str, Series], scale: Scale, title: str, reading: Reading, *, with_steps: bool = False
    ) -> Figure:
        traces = [
            trace for number, each in enumerate(series.values()) for trace in self._traces(number, each, scale, reading)
        ]
        marks = list(self._marks(series, with_steps))
        line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        shapes = [
            line | {"x0": x, "x1": x, "line": {"color": style.NEUTRAL, "width": 1, "dash": dash}}
            for x, _, dash in marks
        ]
        note = {
            "yref": "paper",
            **({"y": 0, "yanchor": "bottom"} if _is_top_heavy(traces) else {"y": 1, "yanchor": "top"}),
            "xanchor": "right",
            "textangle": -90,
            "showarrow": False,
            "font": {"size": 11},
        }
        several = len(series) > 1
        return {
            "data": traces,
            "layout": style.layout(
                420 + 18 * min(12, len(series) // 4),
                xaxis=style.axis("Run, in time order", showgrid=False, dtick=1 if len(self.place) <= 20 else None),
                yaxis=style.axis(style.label(title), scale, rangemode="normal" if scale.unit == "score" else "tozero"),
                shapes=shapes,
                annotations=[note | {"x": x, "text": text} for x, text, _ in marks[-_MAX_MARK_LABELS:]],
                showlegend=several,
                legend={"orientation": "h", "yanchor": "top", "y": -0.16, "font": {"size": 11}},
            ),
        }

    def _marks(self, series: Mapping[str, Series], with_steps: bool) -> Iterator[tuple[int, str, str]]:
        marks = {run: ("case set changed", "dot") for each in self.series.values() for run in each.case_changes}
        for each in series.values():
            marks |= {run: (f"break: {why.changed} changed", "dash") for run, why in each.breaks.items()}
            for step in each.steps if with_steps else ():
                marks[step.after] = f"step {numbers.change(step.shift, step.scale)}", "solid"
        yield from ((self.place[run], *marks[run]) for run in sorted(marks, key=self.place.__getitem__))

    def _traces(self, number: int, series: Series, scale: Scale, reading: Reading) -> Iterator[dict[str, Any]]:
        colour = style.PALETTE[number % len(style.PALETTE)]
        symbol = style.SYMBOLS[(number + number // len(style.PALETTE)) % len(style.SYMBOLS)]
        segments = series.segments if scale.unit == "score" else [series.runs]
        first = True
        for segment in segments:
            points = {run: each for run in segment if (each := reading(series, run)) and each.mean is not None}
            if not points:
                continue
            x = [self.place[run] for run in points]
            estimates = list(points.values())
            shared = {"type": "scatter", "legendgroup": str(number), "meta": {"variant": segment[0].variant}}
            if len(points) > 1 and len(self.series) <= _MAX_BANDS:
                yield shared | _band(x, estimates, colour)
            whiskers = _whiskers(estimates[0], colour) if len(points) == 1 else {}
            shown = series.scale(segment[0]) if scale.unit == "score" else scale
            symbols = [
                f"{symbol}-open" if run.summary.looks_broken or run.is_summary_only else symbol for run in points
            ]
            line = {
                "mode": "lines+markers" if len(points) > 1 else "markers",
                "name": style.label(segment[0].variant, 40),
                "showlegend": first,
                "x": x,
                "y": [numbers.rounded(each.mean, "usd") for each in estimates],
                "hovertext": [_figure_text(each, shown) for each in estimates],
                "hoverinfo": "text",
                "line": {"color": colour, "width": 1.75},
                "marker": {"color": colour, "size": 8 if len(self.place) <= 100 else 5, "symbol": symbols},
            }
            yield shared | whiskers | line
            first = False


def _limits(estimate: Estimate) -> tuple[float, float]:
    """Without an interval, both are the mean."""
    mean = estimate.mean or 0.0
    return (mean if estimate.low is None else estimate.low, mean if estimate.high is None else estimate.high)


def _whiskers(estimate: Estimate, colour: str) -> dict[str, Any]:
    below, above = ([abs(limit - (estimate.mean or 0))] for limit in _limits(estimate))
    return {"error_y": {"array": above, "arrayminus": below, "color": colour, "thickness": 1, "width": 0}}


def _band(x: list[int], estimates: Sequence[Estimate], colour: str) -> dict[str, Any]:
    lows, highs = zip(*map(_limits, estimates), strict=True)
    return {
        "fill": "toself",
        "fillcolor": style.translucent(colour, 0.13),
        "line": {"width": 0},
        "mode": "lines",
        "x": x + x[::-1],
        "y": list(map(numbers.rounded, highs + lows[::-1])),
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _figure_text(estimate: Estimate, scale: Scale) -> str:
    interval = (
        ""
        if estimate.low is None
        else f" ({numbers.score_interval(estimate.low, estimate.high, scale)}), n = {estimate.n:,}"
    )
    return numbers.score(estimate.mean, scale) + interval


def _is_top_heavy(traces: Sequence[Figure]) -> bool:
    """Whether most points are in the upper half, so that labels are better off at the bottom."""
    heights = sorted(y for trace in traces for y in trace["y"] if y is not None)
    return bool(heights) and 2 * heights[len(heights) // 2] > heights[0] + heights[-1]

"""The score, cost and latency chart as a PNG or SVG file."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from evalfolio.errors import EvalfolioError
from evalfolio.files.atomic import write_atomically
from evalfolio.files.jsonio import dump_json, parse_json
from evalfolio.render.charts import style
from evalfolio.render.charts.style import Figure
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.chart import MIN_WIDTH, ranking_figure
from evalfolio.runs.run import Run

_TITLE_HEIGHT = 36
_LINE_HEIGHT = 16
_LINE_LENGTH = 130


class ChartError(EvalfolioError):
    """The chart cannot be drawn. The report that it goes with stands without it."""


def write_chart(runs: Sequence[Run], path: Path, footnote: str = "") -> None:
    """In the format that the path's suffix names."""
    suites = {run.suite for run in runs}
    if len(suites) > 1:
        raise ChartError(f"the runs are of {len(suites)} suites. Choose one with --suite.")
    figure = ranking_figure(Ranking(runs))
    if figure is None:
        raise ChartError("it needs scores per case, and a cost, tokens or latency, which these runs lack.")
    write_atomically(
        path, _render(_standalone(figure, f"Variants on {runs[0].suite}", footnote), path.suffix[1:].lower())
    )


def _standalone(figure: Figure, title: str, footnote: str) -> Figure:
    """With the background, title and footnote that a page would give it. The plot itself keeps its size."""
    layout = figure["layout"]
    lines = [
        style.label(line, _LINE_LENGTH) for part in footnote.splitlines() for line in textwrap.wrap(part, _LINE_LENGTH)
    ]
    margin, below = layout["margin"], _LINE_HEIGHT * len(lines) + 12 if lines else 0
    note = {
        "text": "<br>".join(lines),
        "xref": "paper",
        "x": 0,
        "xanchor": "left",
        "yref": "paper",
        "y": 0,
        "yanchor": "top",
        "yshift": -margin["b"] - 4,
        "align": "left",
        "showarrow": False,
        "font": {"size": 11, "color": "#5b6472"},
    }
    changes = {
        "width": MIN_WIDTH,
        "height": layout["height"] + _TITLE_HEIGHT + below,
        "margin": margin | {"t": margin["t"] + _TITLE_HEIGHT, "b": margin["b"] + below},
        "title": {"text": style.label(title, 90), "x": 0, "xref": "paper", "font": {"size": 16}},
        "paper_bgcolor": "white",
        "annotations": [*layout["annotations"], note] if lines else layout["annotations"],
    }
    return {"data": figure["data"], "layout": layout | changes}


def _render(figure: Figure, image_format: str) -> bytes:
    try:
        import kaleido
        from choreographer.browsers import Chromium
        from choreographer.errors import ChromeNotFoundError
    except ImportError:
        raise ChartError('it needs the chart extra: run `pip install ".[chart]"` in a clone.') from None

    class OfflineChromium(Chromium):
        def get_cli(self) -> Sequence[str]:
            return [*super().get_cli(), "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]

    layout = figure["layout"]
    options = {"format": image_format, "width": layout["width"], "height": layout["height"]}
    try:
        image: bytes = kaleido.calc_fig_sync(
            parse_json(dump_json(figure), "the chart"),
            options | {"scale": 2 if image_format == "png" else 1},
            kopts={"mathjax": False, "browser_cls": OfflineChromium},  # MathJax would come from a CDN.
        )
    except ChromeNotFoundError:
        raise ChartError(
            'it needs Chrome or Chromium besides `pip install ".[chart]"`: install one, or run `kaleido_get_chrome`.'
        ) from None
    except Exception as error:  # A browser fails in many ways, and kaleido's errors share no base class.
        raise ChartError(f"Chrome could not draw it ({error or type(error).__name__}). Check that it starts.") from None
    return image

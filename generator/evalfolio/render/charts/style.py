"""What all figures share. Colours read on light and dark, and avoid the red and green that belong to verdicts."""

import html
from typing import Any

from evalfolio.runs.scale import Scale
from evalfolio.text import printable, shorten_name

Figure = dict[str, Any]

PALETTE = ("#3f76d6", "#dd8a1a", "#9a6fd0", "#1fa3b8", "#a9784f", "#d673b0", "#7d8797", "#a3a023")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "x", "star")
NEUTRAL = "#868e9c"
GRID = "rgba(134,142,156,0.2)"


def label(text: str, length: int = 60) -> str:
    """Users' text, safe from the markup and the `%{...}` templates that Plotly reads in labels."""
    return (
        html.escape(shorten_name(printable(text), length), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")
    )


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str, scale: Scale | None = None, **more: Any) -> dict[str, Any]:
    units = (
        {"usd": {"tickprefix": "$"}, "seconds": {"ticksuffix": " s", "tickformat": ",~r"}}.get(scale.unit, {})
        if scale
        else {}
    )
    rate = {"tickformat": ".3~%"} if scale and scale.is_rate else {}
    return {
        "title": {"text": title, "standoff": 10},
        "gridcolor": GRID,
        "zeroline": False,
        "automargin": True,
        **units,
        **rate,
        **more,
    }


def layout(height: int, **more: Any) -> dict[str, Any]:
    return {
        "height": height,
        "margin": {"l": 64, "r": 20, "t": 24, "b": 52},
        "font": {"family": "Inter, system-ui, sans-serif", "size": 12},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
        "showlegend": False,
        **more,
    }

"""Markdown as HTML that is safe in a page: no raw HTML, and no image that could be fetched."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from evalfolio.files.jsonio import dump_json
from evalfolio.site.folder import SiteFolder
from evalfolio.site.shards import ShardReader, Shards, ShardWriter, TextLayout

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MODEST_RESULTS = 2000
MODEST_CHARACTERS = 250_000
MAX_OUTPUT_CHARACTERS = 100_000

# Apart, since a pattern that starts with a literal is found many times sooner than an alternation.
_SIGNS = [re.compile(sign) for sign in (r"\n(?:#{1,6} | {0,3}[-*] |\d+\. |> |\|)", r"\*\*\w", "`", r"\]\(")]


def render_markdown(text: str) -> Markup:
    return Markup(_parser().render(text))


def render_outputs(folder: SiteFolder, layout: TextLayout, positions: list[int], *, modest_only: bool) -> Shards | None:
    """Per position, the HTML of an output that holds Markdown. None if none does, or for `modest_only` too many."""
    if modest_only and len(positions) > MODEST_RESULTS:
        return None
    light, heavy = ShardReader(folder, layout.results), ShardReader(folder, layout.heavy_results)
    outputs, characters = {}, 0
    for position in sorted(positions):
        entry = light[position]
        output = (heavy[position] if entry.get("heavy") and isinstance(entry.get("output"), str) else entry).get(
            "output"
        )
        if isinstance(output, str) and len(output) <= MAX_OUTPUT_CHARACTERS and _holds_markdown(output):
            outputs[position] = output
            characters += len(output)
            if modest_only and characters > MODEST_CHARACTERS:
                return None
    if not outputs:
        return None
    writer = ShardWriter(folder, bytes)
    for position in range(max(positions) + 1):
        writer.add(dump_json(str(render_markdown(outputs[position])) if position in outputs else None))
    return writer.finish()


def _holds_markdown(text: str) -> bool:
    return any(sign.search("\n" + text) for sign in _SIGNS)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")

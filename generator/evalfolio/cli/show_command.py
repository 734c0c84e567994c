from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalfolio.cli.console import warn
from evalfolio.cli.options import (
    PATH,
    emit,
    for_people,
    format_option,
    from_option,
    open_library,
    reading_options,
    rule_options,
    tell_of_choice,
)

if TYPE_CHECKING:
    from evalfolio.runs.library import Library
    from evalfolio.runs.run import Run

_MAX_CASES = {"text": 20, "markdown": 100}


def _check_chart(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".png", ".svg"):
        raise click.BadParameter("give a file name that ends in .png or .svg.")
    return path


@click.command("show")
@click.argument("name", metavar="RUN|EXPERIMENT")
@click.option("--chart", type=PATH, callback=_check_chart, help="Also draw score against cost, as PNG or SVG.")
@click.option("--chart-footnote", default="", metavar="TEXT", help="A note under the chart.")
@from_option
@format_option
@rule_options
@reading_options
def command(
    name: str, chart: Path | None, chart_footnote: str, paths: tuple[Path, ...], output_format: str, **reading: Any
) -> None:
    """Report on a run, an experiment or a grow lineage.

    Name it by id, a unique start of that, name or path. A variant's name means its newest run on the current
    branch, else on the default one. VARIANT@BRANCH names another.

    \b
    Example:
      evalfolio show new-prompt --chart cost.png
    """
    from evalfolio.reports.experiments.lineage.document import lineage_document
    from evalfolio.runs.lookup import find_named

    if chart_footnote and not chart:
        raise click.UsageError("--chart-footnote needs --chart PATH.")
    library = open_library(paths, reading, [name])
    found = find_named(library, name)
    if isinstance(found, list):
        if len(found) == 1:
            tell_of_choice(name, found[0])
        print_report(library, found, output_format)
        if chart:
            draw_chart(found, chart, chart_footnote)
    else:
        emit(lineage_document(found), output_format, library.config.site_url)
        if chart:
            warn("No chart was written: it shows runs, and this is a lineage.")


def print_report(library: "Library", runs: Sequence["Run"], output_format: str) -> None:
    from evalfolio.reports.show.document import show_document

    max_cases = _MAX_CASES.get(output_format, 0)
    document = show_document(library, runs, max_cases=max_cases, with_data=not max_cases)
    emit(for_people(document, library, runs, output_format), output_format, library.config.site_url)


def draw_chart(runs: Sequence["Run"], path: Path, footnote: str = "", *, asked: bool = True) -> None:
    """A chart that cannot be drawn is a warning, or if nobody `asked` for it, nothing."""
    from evalfolio.reports.ranking.image import ChartError, write_chart

    try:
        write_chart(runs, path, footnote)
    except ChartError as error:
        if asked:
            warn(f"No chart was written: {error}")
    else:
        warn(f"Wrote the chart to {path}.")

from pathlib import Path
from typing import Any

import click

from evalfolio.cli.options import emit, format_option, from_option, open_library, reading_options


@click.command("trend")
@click.argument("name", metavar="[SUITE]", required=False)
@click.option("--metric", help="The metric to follow.  [default: each run's primary one]")
@click.option("--limit", type=click.IntRange(min=1), help="Show only each variant's newest runs.")
@from_option
@format_option
@reading_options
def command(
    name: str | None, metric: str | None, limit: int | None, paths: tuple[Path, ...], output_format: str, **reading: Any
) -> None:
    """Show how a suite's scores have moved, and where they stepped.

    \b
    Example:
      evalfolio trend support --limit 10
    """
    from evalfolio.errors import SelectionError
    from evalfolio.reports.trend.analysis import Trend
    from evalfolio.reports.trend.document import trend_document
    from evalfolio.text import did_you_mean

    library = open_library(paths, reading, [])
    suite = library.find_suite(name)
    known = [each for run in suite.runs for each in run.scales]
    if metric and metric not in known:
        raise SelectionError(f"No run of {suite.name} has the metric {metric!r}. {did_you_mean(metric, known)}")
    emit(
        trend_document(Trend(suite, metric), library.config, limit),
        output_format,
        library.config.site_url,
    )

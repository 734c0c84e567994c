from pathlib import Path
from typing import Any

import click

from evalfolio.cli.options import emit, format_option, from_option, open_library, reading_options, tell_of_choice


@click.command("agreement")
@click.argument("run")
@click.option("--metric", help="The judge's metric.  [default: the reviewed one, else one named like a judge]")
@click.option("--against", help="The metric to check it by.  [default: the reviewers, else the primary metric]")
@from_option
@format_option
@reading_options
def command(
    run: str, metric: str | None, against: str | None, paths: tuple[Path, ...], output_format: str, **reading: Any
) -> None:
    """Say how far a judge agrees with reviewers, or with another metric.

    Shows the confusion matrix, Cohen's kappa with an interval, and the cases where they differ.

    \b
    Examples:
      evalfolio agreement new-prompt
      evalfolio agreement new-prompt --metric judge --against exact
    """
    from evalfolio.reports.agreement.choosing import choose_agreement
    from evalfolio.reports.agreement.document import agreement_document

    library = open_library(paths, reading, [run])
    found = library.find_run(run)
    tell_of_choice(run, found)
    agreement = choose_agreement(found, metric, against)
    emit(agreement_document(agreement), output_format, library.config.site_url)

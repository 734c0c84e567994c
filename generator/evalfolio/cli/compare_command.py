from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalfolio.cli.options import (
    emit,
    for_people,
    format_option,
    from_option,
    open_library,
    reading_options,
    rule_options,
)
from evalfolio.errors import SelectionError

if TYPE_CHECKING:
    from evalfolio.render.document import Document
    from evalfolio.runs.library import Library
    from evalfolio.runs.run import Run


@click.command("compare")
@click.argument("a")
@click.argument("b")
@click.option("--metric", help="The metric that decides.  [default: the primary one]")
@click.option("--all-suites", is_flag=True, help="Compare two variants on every suite that both ran.")
@click.option("--experiment", help="Look for A and B among this experiment's runs.")
@from_option
@format_option
@rule_options
@reading_options
def command(
    a: str,
    b: str,
    metric: str | None,
    all_suites: bool,
    experiment: str | None,
    paths: tuple[Path, ...],
    output_format: str,
    **reading: Any,
) -> None:
    """Say whether run B is better than run A.

    A run is named by its id, a unique start of that, its variant (the latest run), or its path.
    With --all-suites, A and B are variants, or folders that each hold one variant's runs.

    \b
    Examples:
      evalfolio compare old-prompt new-prompt
      evalfolio compare small large --all-suites
    """
    from evalfolio import api
    from evalfolio.reports.diff.document import diff_document

    if all_suites and reading["suite"]:
        raise click.UsageError("--suite chooses one suite, and --all-suites takes them all. Give only one of the two.")
    library = open_library(paths, reading, [a, b])
    among = library.find_experiment(experiment).runs if experiment else None
    if all_suites:
        document = _compare_across_suites(library, (a, b), among, metric)
    else:
        pair = library.find_pair(a, b, among=among)
        document = for_people(diff_document(api.compare(*pair, metric=metric)), library, pair, output_format)
    emit(document, output_format, library.config.site_url)


def _compare_across_suites(
    library: "Library", names: tuple[str, str], among: "Sequence[Run] | None", metric: str | None
) -> "Document":
    from evalfolio.reports.overview.analysis import OverallComparison
    from evalfolio.reports.overview.diff_document import overall_diff_document

    runs = among or [run for run in library.runs if run.header.monitor is None]
    a, b = (_find_latest_runs(library, name, runs) for name in names)
    weights = {name: suite.weight for name, suite in library.config.suites.items()}
    comparison = OverallComparison(a, b, weights, metric)
    if not comparison.suites:
        reasons = sorted(comparison.left_out.items(), key=lambda item: item[0] not in a or item[0] not in b)
        listed = "; ".join(f"{suite}: {why}" for suite, why in reasons[:4]) + ("; ..." if len(reasons) > 4 else "")
        raise SelectionError(
            f"No verdict: {names[0]} and {names[1]} have no suite that can be compared ({listed}). "
            "`evalfolio list` shows what each ran."
        )
    return overall_diff_document(comparison)


def _find_latest_runs(library: "Library", name: str, among: "Sequence[Run]") -> "dict[str, Run]":
    """By suite."""
    from evalfolio.runs.history import SuiteHistory

    runs = [run for run in among if run.variant == name]
    runs = runs or library.matching_runs(name, among=among) or [library.find_run(name, among=among)]
    variants = sorted({run.variant for run in runs})
    if len(variants) > 1:
        raise SelectionError(f"{name!r} matches runs of {len(variants)} variants. Name one, such as {variants[0]!r}.")
    suites = (
        SuiteHistory(suite, (run for run in runs if run.suite == suite))
        for suite in sorted({run.suite for run in runs})
    )
    return {suite.name: suite.latest[variants[0]] for suite in suites}

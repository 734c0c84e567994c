from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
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
    tell_of_choice,
)
from evalfolio.errors import SelectionError

if TYPE_CHECKING:
    from evalfolio.render.document import Document, Notice
    from evalfolio.reports.overview.comparison import OverallComparison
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

    A run is named by its id, a unique start of that, its path, or its variant: the newest run on the current
    branch, else on the default one. VARIANT@BRANCH names another.
    With --all-suites, A and B are variants, or folders that each hold one variant's runs.

    \b
    Examples:
      evalfolio compare old-prompt new-prompt
      evalfolio compare new-prompt@main new-prompt
      evalfolio compare small large --all-suites
    """
    from evalfolio import api
    from evalfolio.reports.diff.document import diff_document
    from evalfolio.runs.lookup import find_pair

    if all_suites and reading["suite"]:
        raise click.UsageError("--suite chooses one suite, and --all-suites takes them all. Give only one of the two.")
    library = open_library(paths, reading, [a, b])
    among = library.find_experiment(experiment).runs if experiment else None
    if all_suites:
        document = _compare_across_suites(library, (a, b), among, metric)
    else:
        pair = find_pair(library, a, b, among)
        tell_of_choice(a, pair[0])
        tell_of_choice(b, pair[1])
        document = for_people(diff_document(api.compare(*pair, metric=metric)), library, pair, output_format)
    emit(document, output_format, library.config.site_url)


def _compare_across_suites(
    library: "Library", names: tuple[str, str], among: "Sequence[Run] | None", metric: str | None
) -> "Document":
    from evalfolio.reports.overview.diff_document import overall_diff_document
    from evalfolio.runs.lookup import find_in_each_suite

    a, b = (find_in_each_suite(library, name, among) for name in names)
    comparison = _overall_comparison(library, a, b, metric)
    if not comparison.suites:
        reasons = sorted(comparison.left_out.items(), key=lambda item: item[0] not in a or item[0] not in b)
        listed = "; ".join(f"{suite}: {why}" for suite, why in reasons[:4]) + ("; ..." if len(reasons) > 4 else "")
        raise SelectionError(
            f"No verdict: {names[0]} and {names[1]} have no suite that can be compared ({listed}). "
            "`evalfolio list` shows what each ran."
        )
    for name, side in zip(names, (a, b), strict=True):
        for suite in comparison.suites:
            tell_of_choice(name, side[suite])
    document = overall_diff_document(comparison)
    branches = [*_branch_notices("A", a, comparison.suites), *_branch_notices("B", b, comparison.suites)]
    return replace(document, notices=[*branches, *document.notices])


def _overall_comparison(
    library: "Library", a: "dict[str, Run]", b: "dict[str, Run]", metric: str | None
) -> "OverallComparison":
    """A branch may have run only some suites. In the others both names mean one run, and those are left out."""
    from evalfolio.reports.overview.comparison import OverallComparison
    from evalfolio.runs.lookup import refuse_same_run

    shared = [suite for suite in a if suite in b]
    same = [suite for suite in shared if a[suite] is b[suite]]
    if same and same == shared:
        refuse_same_run(a[same[0]], b[same[0]], library)
    weights = {name: suite.weight for name, suite in library.config.suites.items()}
    others_a, others_b = ({suite: run for suite, run in side.items() if suite not in same} for side in (a, b))
    comparison = OverallComparison(others_a, others_b, weights, metric)
    comparison.left_out |= {suite: f"both sides are the run {a[suite].id}" for suite in same}
    return comparison


def _branch_notices(side: str, runs: "dict[str, Run]", suites: Iterable[str]) -> "Iterator[Notice]":
    """The report names variants, not runs, so it would not show by itself that some ran off the default branch."""
    from evalfolio.render.document import Notice
    from evalfolio.render.phrases import name_list

    by_branch = defaultdict(list)
    for suite in suites:
        if not runs[suite].on_default_branch:
            by_branch[runs[suite].branch].append(suite)
    for branch, names in by_branch.items():
        yield Notice(f"{side} ran {name_list(names)} on the branch {branch}.")

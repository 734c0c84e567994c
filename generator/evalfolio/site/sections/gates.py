"""The Gates page: the gate's verdict on each variant's and each branch's latest run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from evalfolio.render.document import Notice
from evalfolio.reports.gate.analysis import Gate
from evalfolio.reports.gate.document import gates_overview
from evalfolio.runs.history import SuiteHistory, time_order
from evalfolio.runs.library import Library
from evalfolio.runs.run import Run
from evalfolio.site.plan import NavItem, PageJob, Site
from evalfolio.site.writer import Writer
from evalfolio.text import count

PAGE = "gates.html"
MAX_BRANCH_RUNS = 50
"""Merged branches stay in a history for ever, and only the newest are of interest."""

_MAX_LISTED_IDS = 100
_NOTE = (
    "Each variant's latest run, and each branch's, against its baseline. Limits that were given to "
    "evalfolio gate on the command line, such as a floor or a cost ceiling, are not applied here."
)


def navigation(library: Library) -> Iterator[NavItem]:
    pairs, _ = _choose_pairs(library)
    if pairs:
        yield NavItem("Gates", PAGE)


def jobs(site: Site) -> Iterator[PageJob]:
    pairs, left_out = _choose_pairs(site.library)
    if pairs:
        key = [(run.key, baseline.key) for run, baseline in pairs], left_out
        yield PageJob(PAGE, [key, site.key_of(run for pair in pairs for run in pair)], partial(_write, pairs, left_out))


def _choose_pairs(library: Library) -> tuple[list[tuple[Run, Run]], int]:
    """Runs with their baselines, and how many older runs of branches are left out."""
    suites = library.suites.values()
    latest = [pair for suite in suites for pair in _with_baselines(suite, suite.latest.values())]
    branches = [pair for suite in suites for pair in _with_baselines(suite, suite.branches)]
    branches.sort(key=lambda pair: time_order(pair[0]), reverse=True)
    return latest + branches[:MAX_BRANCH_RUNS], len(branches[MAX_BRANCH_RUNS:])


def _with_baselines(suite: SuiteHistory, runs: Iterable[Run]) -> list[tuple[Run, Run]]:
    return [(run, baseline) for run in runs if (baseline := suite.baseline(run))]


def _write(pairs: list[tuple[Run, Run]], left_out: int, writer: Writer) -> None:
    document = gates_overview([Gate(run, baseline) for run, baseline in pairs], _MAX_LISTED_IDS)
    notices = [Notice(f"Not listed: {count(left_out, 'older run')} on branches.")] if left_out else []
    tables = [replace(table, note=_NOTE) for table in document.tables]
    writer.page(PAGE, replace(document, notices=notices, tables=tables), tab="Gates")

"""A page for each pair that is compared in full, and one per suite that shows any other pair."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

from evalfolio.render import paths, phrases
from evalfolio.render.markdown import markdown_answer
from evalfolio.render.shapes import decision_data
from evalfolio.reports.diff.document import MAX_LISTED_IDS, diff_document, verdict_sentence
from evalfolio.reports.ranking.analysis import MAX_PAIRED
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.history import SuiteHistory
from evalfolio.runs.run import Run
from evalfolio.site.case_index import history_data, index_path
from evalfolio.site.plan import PageJob, Site
from evalfolio.site.writer import Writer
from evalfolio.stats.verdict import Decision
from evalfolio.text import shorten


def jobs(site: Site) -> Iterator[PageJob]:
    for name, suite in site.library.suites.items():
        key = site.key_of(suite.runs)
        yield PageJob(paths.suite_file(name, "pairs.js"), key, partial(_write_pairs, suite))
        yield PageJob(paths.suite_file(name, "diff.html"), key, partial(_write_chooser, suite))
    for pairs in site.diffs.values():
        for a, b in pairs:
            yield PageJob(paths.diff_page(a, b), [a.key, b.key], partial(_write_diff, a, b))


def _write_diff(a: Run, b: Run, writer: Writer) -> None:
    comparison = Comparison(a, b)
    explorer = {
        "mode": "diff",
        "runs": [index_path(a), index_path(b)],
        "metrics": [comparison.metric_a, comparison.metric],
        "comparable": not comparison.obstacle,
        "history": paths.suite_file(b.suite, "history.js"),
    }
    document = diff_document(comparison, MAX_LISTED_IDS)
    writer.page(paths.diff_page(a, b), document, "diff.html", suite=b.suite, tab="Diff", pair=(a, b), explorer=explorer)


def _write_chooser(suite: SuiteHistory, writer: Writer) -> None:
    site = writer.site
    pages = site.diffs[suite.name]
    labels = _distinct_labels(suite)
    runs = [
        {
            "id": run.id,
            "label": labels[run],
            "score": phrases.score_cell(run.summary.primary).plain,
            "page": paths.report_page(run),
            "index": index_path(run) if run in site.layouts else None,
        }
        for run in reversed(suite.runs)
    ]
    first = _first_pair(site, suite)
    catalogue = {
        "runs": runs,
        "pages": [(a.id, b.id, paths.diff_page(a, b)) for a, b in pages],
        "first": [run.id for run in first],
    }
    writer.data(paths.suite_file(suite.name, "runs.js"), catalogue)
    writer.data(paths.suite_file(suite.name, "history.js"), history_data(suite.runs))
    writer.html(
        paths.suite_file(suite.name, "diff.html"),
        "any_diff.html",
        suite=suite.name,
        tab="Diff",
        pages=pages[::-1][:50],
        label=phrases.run_label,
    )


def _distinct_labels(suite: SuiteHistory) -> dict[Run, str]:
    captions = {run: text for runs in suite.series.values() for run, text in phrases.captions(runs).items()}
    labels = {
        run: ": ".join(filter(None, [phrases.run_label(run), shorten(captions.get(run, ""), 40)])) for run in suite.runs
    }
    uses = Counter(labels.values())
    return {run: label if uses[label] == 1 else f"{label}, {run.id}" for run, label in labels.items()}


def _first_pair(site: Site, suite: SuiteHistory) -> tuple[Run, Run]:
    """What the Diff tab opens with: the newest change, else the leader and the runner-up."""
    newest = suite.mainline[-1]
    standings = site.rankings[suite.name].standings
    if before := suite.previous(newest):
        return before, newest
    return (standings[0].run, standings[1].run) if len(standings) > 1 else (suite.runs[0], suite.runs[-1])


def _write_pairs(suite: SuiteHistory, writer: Writer) -> None:
    """The primary metric's verdict, both ways round, for each variant's latest run and then the newest."""
    runs = list(dict.fromkeys([*reversed(suite.latest.values()), *reversed(suite.runs)]))[:MAX_PAIRED]
    pairs = []
    for a, b in combinations(runs, 2):
        forward, backward = Comparison(a, b), Comparison(b, a)
        mirrored = forward.metric == backward.metric_a and forward.obstacle is None
        pairs += [
            _pair_entry(forward, forward.decision),
            _pair_entry(backward, forward.decision.mirrored() if mirrored else backward.decision),
        ]
    writer.data(paths.suite_file(suite.name, "pairs.js"), pairs)


def _pair_entry(comparison: Comparison, decision: Decision) -> dict[str, Any]:
    answer = verdict_sentence(comparison, decision)
    return {
        "answer": answer,
        "markdown": markdown_answer(answer),
        "metrics": [comparison.metric_a, comparison.metric],
        "comparable": not comparison.obstacle,
        "data": {"a": comparison.a.id, "b": comparison.b.id, "metric": comparison.metric} | decision_data(decision),
    }

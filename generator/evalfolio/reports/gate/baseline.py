"""Choosing what each run is gated against."""

from collections.abc import Collection, Iterable

from evalfolio.errors import ArtifactError, SelectionError
from evalfolio.reports.gate.analysis import NO_LIMITS, Gate, Limits
from evalfolio.reports.production.analysis import production_alert
from evalfolio.runs import lookup
from evalfolio.runs.history import SuiteHistory
from evalfolio.runs.library import Library
from evalfolio.runs.run import Run
from evalfolio.text import count


def gate_run(
    library: Library,
    run: Run,
    limits: Limits = NO_LIMITS,
    *,
    baseline: str | None = None,
    metric: str | None = None,
    unchanged: bool = False,
) -> Gate:
    """Against the run that `baseline` names, else the pinned one, else the last on the default branch.

    An `unchanged` run is one that the runner did not need to repeat. It passes where it is the baseline itself. On a
    branch it is gated again, or a second commit would clear the first one's regression.
    """
    if _is_empty(run):
        raise SelectionError(f"{run.path}: the run {run.id} has no cases, so there is nothing to gate. Run it again.")
    named = _named_baseline(library, run, baseline, unchanged) if baseline else None
    if run.header.monitor:
        traffic = [each for each in library.monitored if (each.suite, each.variant) == (run.suite, run.variant)]
        return Gate(run, named, limits, metric=metric, alert=production_alert(traffic))
    suite = library.history_of(run) or SuiteHistory(run.suite, [run])
    if unchanged and _is_own_baseline(run, named, suite):
        return Gate(run, None, limits, metric=metric, unchanged=True)
    return Gate(run, named or suite.baseline(run), limits, metric=metric, unchanged=unchanged)


def run_to_gate(library: Library, name: str) -> Run:
    run, way = lookup.find_run_to_gate(library, name)
    if way.names_a_variant:
        _refuse_unread(library)
    return run


def newest_runs(library: Library, suite: str, variants: Iterable[str], branch: str | None) -> list[Run]:
    """Each variant's newest run on a branch. A sweep or ablation that ran last stands for the variants it made."""
    _refuse_unread(library)
    aliases = library.config.aliases
    suite, wanted = aliases.suites.get(suite, suite), [aliases.variants.get(name, name) for name in variants]
    runs = [run for run in library.runs if run.suite == suite and run.branch == branch and not run.is_trial]
    if runs and (last := runs[-1].header.experiment) and last.kind in ("sweep", "ablation"):
        return library.find_experiment(last.id).runs
    newest = {run.variant: run for run in runs}
    for name in wanted:
        if name not in newest:
            where = f" on the branch {branch}" if branch else ""
            raise SelectionError(
                f"The variant {name!r} of {suite!r} has no run{where}. Run the suite first, or name a run to gate."
            )
    return [newest[name] for name in wanted]


def runs_with_ids(library: Library, ids: Collection[str]) -> list[Run]:
    """In time order."""
    runs = [run for run in library.runs if run.id in ids]
    if absent := sorted(set(ids) - {run.id for run in runs}):
        raise SelectionError(f"The run {absent[0]} is excluded or cannot be read, so it cannot be gated. Run it again.")
    return runs


def _refuse_unread(library: Library) -> None:
    """The newest run may be the damaged one, and an older run must not pass in its place."""
    if library.problems:
        unread = count(len(library.problems), "file")
        raise ArtifactError(
            f"With {unread} not read, the newest run is unknown. Mend what is named above, or give a run's id."
        )


def _is_empty(run: Run) -> bool:
    has_daily_figures = run.header.monitor and run.header.monitor.days
    return not (run.columns.cases or run.is_summary_only or has_daily_figures)


def _named_baseline(library: Library, run: Run, name: str, unchanged: bool) -> Run:
    named = lookup.find_baseline(library, name, run.suite)
    if named is not run:
        return named
    # On a branch, the variant's name means the run itself, which would then pass whatever it had broken.
    is_named_on_branch = not run.on_default_branch and name != run.id
    history = library.history_of(run)
    if unchanged and not (is_named_on_branch and history and history.baseline(run)):
        return run
    advice = lookup.how_to_name_another(run, library)
    raise SelectionError(f"The baseline {name!r} is the run {run.id} itself. {advice}")


def _is_own_baseline(run: Run, named: Run | None, suite: SuiteHistory) -> bool:
    if chosen := named or suite.pinned:
        return chosen is run
    return run.on_default_branch

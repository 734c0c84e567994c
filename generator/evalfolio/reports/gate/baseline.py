"""Choosing what each run is gated against."""

from collections.abc import Collection, Iterable

from evalfolio.errors import ArtifactError, SelectionError
from evalfolio.reports.gate.analysis import NO_LIMITS, Gate, Limits
from evalfolio.reports.production.analysis import production_alert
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
    if not run.columns.cases and not run.is_summary_only and not (run.header.monitor and run.header.monitor.days):
        raise SelectionError(f"{run.path}: the run {run.id} has no cases, so there is nothing to gate. Run it again.")
    named = _find_baseline(library, run, baseline) if baseline else None
    if named is run and not unchanged:
        raise SelectionError(f"The baseline {baseline!r} is the run {run.id} itself. Name another, by its id.")
    if run.header.monitor:
        traffic = [each for each in library.monitored if (each.suite, each.variant) == (run.suite, run.variant)]
        return Gate(run, named, limits, metric=metric, alert=production_alert(traffic))
    suite = library.suites[run.suite]
    is_own_baseline = unchanged and (named or suite.pinned or (run if run.on_default_branch else None)) is run
    against = None if is_own_baseline else named or suite.baseline(run)
    return Gate(run, against, limits, metric=metric, unchanged=unchanged)


def run_to_gate(library: Library, name: str) -> Run:
    """A variant's name means its newest run, on any branch and however it ended."""
    run = library.find_run(name, any_branch=True)
    if name == run.variant != run.id:
        _refuse_unread(library)
    return run


def newest_runs(library: Library, suite: str, variants: Iterable[str], branch: str | None) -> list[Run]:
    """Each variant's newest run on a branch. A sweep or ablation that ran last stands for the variants it made."""
    _refuse_unread(library)
    aliases = library.config.aliases
    suite, wanted = aliases.suites.get(suite, suite), [aliases.variants.get(name, name) for name in variants]
    runs = [run for run in library.runs if run.suite == suite and run.branch == branch]
    if runs and (last := runs[-1].header.experiment) and last.kind in ("sweep", "ablation"):
        return library.find_experiment(last.id).runs
    newest = {run.variant: run for run in runs}
    if absent := [name for name in wanted if name not in newest]:
        where = f" on the branch {branch}" if branch else ""
        raise SelectionError(
            f"The variant {absent[0]!r} of {suite!r} has no run{where}. Run the suite first, or name a run to gate."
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


def _find_baseline(library: Library, run: Run, name: str) -> Run:
    """In the run's own suite if it is there; another tool's file may call the suite something else."""
    own = [each for each in library.runs if each.suite == run.suite]
    return library.find_run(name, among=own if library.matching_runs(name, among=own) else None)

"""What a name means where it may be that of a run, an experiment or a grow lineage."""

import os
from pathlib import Path

from evalfolio.config import Config
from evalfolio.errors import SelectionError
from evalfolio.run_format.models import Lineage
from evalfolio.runs.library import Experiment, Library
from evalfolio.runs.loading import load_library
from evalfolio.runs.run import Run
from evalfolio.text import did_you_mean


def find_named(library: Library, name: str) -> list[Run] | Lineage:
    """A whole id or name comes first, a run's before a lineage's before an experiment's; then a path; then a prefix."""
    runs = library.matching_runs(name, any_branch=True)
    if any(name in (run.id, run.variant) for run in runs):
        return [library.find_run(name, any_branch=True)]
    groups: list[Experiment | Lineage] = [*library.experiments, *library.lineages]
    if exact := [each for each in groups if name in (each.id, each.name)]:
        return _opened(exact[-1], library)
    path = Path(name)
    if runs and os.path.exists(path) and len({(run.suite, run.variant) for run in runs}) == len(runs):
        return sorted(runs, key=lambda run: run.header.experiment.position if run.header.experiment else 0)
    if not runs and (os.path.exists(path / "lineage.json") or (path.suffix == ".json" and os.path.exists(path))):
        for lineage in load_library([path], Config()).lineages:
            return lineage
    started = list({each.id: each for each in groups if name and each.id.startswith(name)}.values())
    if runs and not started:
        return [library.find_run(name)]
    if len(started) == 1 and not runs:
        return _opened(started[0], library)
    if ids := [each.id for each in started] + [run.id for run in runs]:
        raise SelectionError(f"{name!r} starts {len(ids)} ids, such as {ids[0]} and {ids[-1]}. Give more of the id.")
    known = [label for each in groups for label in (each.name, each.id)]
    known += [label for run in library.runs for label in (run.variant, run.id)]
    raise SelectionError(
        f"No run, experiment or lineage is named {name!r}. {did_you_mean(name, known)} `evalfolio list` shows the runs."
    )


def _opened(found: Experiment | Lineage, library: Library) -> list[Run] | Lineage:
    if isinstance(found, Lineage):
        return found
    return [run for run in found.runs if run.suite == library.config.suite] or found.runs

"""What `show` knows of runs beyond their summaries: costs, sums and files per case, and which cases tell most."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evalfolio.run_format.models import ExperimentSettings
from evalfolio.run_format.store import HEADER_FILE
from evalfolio.runs.grid import CaseGrid
from evalfolio.runs.results import configured_results
from evalfolio.runs.run import Run
from evalfolio.runs.summary import Total, add_totals
from evalfolio.stats.arrays import Floats


@dataclass(frozen=True)
class Costs:
    run: Total
    grading: Total

    @property
    def total(self) -> Total:
        """Unknown if the run cost is. Grading that records no cost, as code does not, adds nothing."""
        run, grading = self.run, self.grading
        if run.value is None or grading.value is None:
            return run
        return Total(run.value + grading.value, min(run.known, run.of - grading.of + grading.known), run.of)


def costs_of(runs: Sequence[Run]) -> Costs:
    graded = [run.summary.grading_cost for run in runs if run.summary.grading_cost.value is not None]
    return Costs(add_totals([run.summary.cost for run in runs]), add_totals(graded))


def shared_experiment(runs: Sequence[Run]) -> ExperimentSettings | None:
    ids = {run.header.experiment and run.header.experiment.id for run in runs}
    return runs[0].header.experiment if len(ids) == 1 else None


def case_sums(run: Run, values: Floats) -> Floats:
    """NaN for a case none of whose results has the figure."""
    return np.where(run.case_counts(values) > 0, run.case_totals(values), np.nan)


def location_of(run: Run) -> Path:
    """The run's folder, or the other tool's file."""
    return run.path.parent if run.path.name == HEADER_FILE else run.path


def case_files(run: Run) -> dict[str, list[str]]:
    """By case, the files that its results name and that exist."""
    folder = location_of(run)
    if not (folder / "files").is_dir():
        return {}
    files: dict[str, list[str]] = defaultdict(list)
    for _, result in configured_results(run):
        named = result.get("files", ())
        for relative in named.values() if isinstance(named, dict) else named:
            found = [path for path in (folder / relative, folder / "files" / relative) if path.is_file()]
            files[result["case"]] += map(str, found[:1])
    return files


def most_telling(runs: Sequence[Run], grid: CaseGrid) -> list[int]:
    """The grid's cases, first those where the runs differ most, then where they do worst or have no score."""
    merits = []
    for run in runs:
        sign = -1 if run.scale and run.scale.lower_is_better else 1
        merits.append(grid.spread(run, sign * run.case_means(run.primary)))
    best, worst = np.fmax.reduce(merits), np.fmin.reduce(merits)
    order: list[int] = np.lexsort((np.nan_to_num(best, nan=-np.inf), np.nan_to_num(worst - best))).tolist()
    return order

"""Several runs' per-case values, lined up on the union of their cases."""

from collections.abc import Sequence

import numpy as np

from evalfolio.runs.run import Run
from evalfolio.stats.arrays import Floats, Indices, Mask


class CaseGrid:
    def __init__(self, runs: Sequence[Run]) -> None:
        case_lists = {run.columns.cases_key: run.columns.cases for run in runs}
        self._columns: dict[str, Indices]
        if len(case_lists) == 1:
            [(key, self.cases)] = case_lists.items()
            self._columns = {key: np.arange(len(self.cases))}
        else:
            self.cases = sorted(set().union(*case_lists.values()))
            column = {case: index for index, case in enumerate(self.cases)}
            self._columns = {
                key: np.array([column[case] for case in cases], np.intp) for key, cases in case_lists.items()
            }

    def columns_of(self, run: Run) -> Indices:
        """Where each of the run's cases lies in `cases`."""
        return self._columns[run.columns.cases_key]

    def nothing(self) -> Mask:
        """A mask of `cases` with none chosen."""
        return np.zeros(len(self.cases), np.bool_)

    def cases_of(self, run: Run) -> Mask:
        has = self.nothing()
        has[self.columns_of(run)] = True
        return has

    def spread(self, run: Run, per_case: Floats) -> Floats:
        """The run's per-case values at their places, and NaN at the cases that it lacks."""
        row = np.full(len(self.cases), np.nan)
        row[self.columns_of(run)] = per_case
        return row

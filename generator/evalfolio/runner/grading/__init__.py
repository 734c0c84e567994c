"""Grading stored runs again, without calling their variants.

The outcome is a copy of each run with the same id and the next revision, which readers prefer to the original.
"""

from evalfolio.runner.grading.pairs import judge_pair
from evalfolio.runner.grading.rescore import grade_again
from evalfolio.runner.grading.revisions import Graded, newest_revision
from evalfolio.runner.grading.scorer_files import read_scorers

__all__ = ["Graded", "grade_again", "judge_pair", "newest_revision", "read_scorers"]

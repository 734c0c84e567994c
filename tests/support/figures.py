"""What must stay the same when results are copied."""

from pathlib import Path

import evalfolio
from evalfolio.reports.run.data import run_figures


def figures_of(*paths):
    """Per run, everything in its report but the header."""
    return {(run.suite, run.id): run_figures(run) | {"header": None} for run in evalfolio.load(*paths).runs}


def files_in(folder):
    """Each file's content and time of change."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

"""Which files make up a Harbor job, starting from any one of them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import read_json
from evalfolio.readers.base import Candidate
from evalfolio.readers.documents import peek_object
from evalfolio.readers.paths import list_files

RESULT_FILE = "result.json"
CONFIG_FILE = "config.json"

_MARKER = r'"(n_total_trials|trial_name|task_name)"'
_TRIAL_FOLDER = re.compile(r".+__[0-9A-Za-z]{7}")


@dataclass(frozen=True)
class HarborJob:
    folder: Path
    summary: Path | None
    """The job's own result file, which an interrupted job may lack."""
    trials: list[Path]
    """The result file of each trial. That of a trial which never ended does not exist."""

    def list_files(self) -> list[Path]:
        results = [path for path in (self.summary, *self.trials) if path and path.is_file()]
        folders = [trial.parent for trial in self.trials if trial.name == RESULT_FILE]
        inside = [path for folder in folders for path in list_files(folder)]
        config = self.folder / CONFIG_FILE
        return list(dict.fromkeys([*results, *inside, *([config] if config.is_file() else [])]))


def locate_job(candidate: Candidate) -> HarborJob | None:
    path = candidate.path
    document = peek_object(candidate, _MARKER)
    if "n_total_trials" in document:
        return _locate_from_summary(candidate)
    if _is_trial(document) and path.name != RESULT_FILE:
        loose = [other for other in sorted(path.parent.glob("*.json")) if _is_trial(_peek(other))]
        return HarborJob(path.parent, None, loose or [path])
    if path.name not in (RESULT_FILE, CONFIG_FILE):
        return None
    folder = path.resolve().parent if path.parent.name in ("", "..") else path.parent
    if _is_trial_folder(folder):
        return _locate_from_trial(folder)
    if path.name == RESULT_FILE and _is_cut_short(path) and (trials := _list_trials(path.parent)):
        return HarborJob(path.parent, path, trials)
    return None


def _locate_from_summary(candidate: Candidate) -> HarborJob:
    """A renamed summary may come from elsewhere, so it gets the trials beside it only if it names one."""
    path = candidate.path
    trials = _list_trials(path.parent)
    is_theirs = path.name == RESULT_FILE or any(trial.parent.name.encode() in candidate.head for trial in trials)
    return HarborJob(path.parent, path, trials if is_theirs else [])


def _locate_from_trial(trial_folder: Path) -> HarborJob:
    folder = trial_folder.parent
    summary = folder / RESULT_FILE
    return HarborJob(folder, summary if "n_total_trials" in _peek(summary) else None, _list_trials(folder))


def _list_trials(folder: Path) -> list[Path]:
    return [child / RESULT_FILE for child in sorted(folder.iterdir()) if _is_trial_folder(child)]


def _is_trial_folder(folder: Path) -> bool:
    result = folder / RESULT_FILE
    try:
        if _is_trial(_peek(result)) or {"trial_name", "task"} <= _peek(folder / CONFIG_FILE).keys():
            return True
        return bool(_TRIAL_FOLDER.fullmatch(folder.name)) and result.is_file() and _is_cut_short(result)
    except PermissionError:  # A neighbour that is closed to us is no trial of ours.
        return False


def _is_cut_short(path: Path) -> bool:
    try:
        read_json(path)
    except ArtifactError:
        return True
    return False


def _is_trial(document: dict[str, Any]) -> bool:
    """A trial's config has a `trial_name` too."""
    return {"trial_name", "task_name"} <= document.keys() or {"agent_info", "config"} <= document.keys()


def _peek(path: Path) -> dict[str, Any]:
    return peek_object(Candidate(path), _MARKER) if path.is_file() else {}

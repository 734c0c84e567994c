"""The `outputs/` tree: runs on one side, their evaluations on the other, joined by model, case and repetition."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import read_json
from evalfolio.readers.base import RawRun
from evalfolio.readers.documents import drop_empty, pick
from evalfolio.readers.paths import list_files
from evalfolio.readers.personal_agent_eval.attempt import read_attempt, read_optional
from evalfolio.readers.personal_agent_eval.common import Campaign, make_header

_PROFILE = re.compile(r"(run|evaluation)_profile_([0-9a-f]{6})")
_NUMBERED = re.compile(r"(?:run|final_result|judge)_(\d+)\.json")


@dataclass(frozen=True)
class Tree:
    """Both sides of one run profile of one suite. Either may be absent."""

    runs: Path
    evaluations: Path

    def list_files(self) -> list[Path]:
        return list_files(self.runs) + list_files(self.evaluations)


def locate_tree(path: Path) -> Tree | None:
    """The tree that a file at any depth belongs to. The tool names these folders itself."""
    if "suit_" not in str(path.absolute()):
        return None
    for folder in path.resolve().parents:
        if (match := _PROFILE.fullmatch(folder.name)) and folder.parent.name.startswith("suit_"):
            root, suite = folder.parent.parent.parent, folder.parent.name
            sides = {
                "run": root / "runs" / suite / f"run_profile_{match[2]}",
                "evaluation": root / "evaluations" / suite / f"evaluation_profile_{match[2]}",
                match[1]: folder,
            }
            return Tree(sides["run"], sides["evaluation"])
    return None


def read_tree(tree: Tree) -> Iterator[RawRun | ArtifactError]:
    """A run for each model and each evaluation profile that graded it. A model never graded is one unscored run."""
    evaluations = sorted(folder for folder in tree.evaluations.glob("eval_profile_*") if folder.is_dir())
    models = {folder.name for side in (tree.runs, *evaluations) for folder in side.glob("*") if folder.is_dir()}
    for position, model in enumerate(sorted(models)):
        graded: list[Path | None] = [folder for folder in evaluations if (folder / model).is_dir()]
        for evaluation in graded or [None]:
            try:
                yield _read_model(tree, evaluation, model, position)
            except ArtifactError as error:
                yield error


def _read_model(tree: Tree, evaluation: Path | None, model: str, position: int) -> RawRun:
    manifest = read_optional(tree.runs / "manifest.json") | read_optional(evaluation and evaluation / "manifest.json")
    campaign = Campaign(
        manifest.get("suite_id") or tree.runs.parent.name.removeprefix("suit_"),
        manifest.get("run_profile_id"),
        manifest.get("evaluation_profile_id"),
        manifest.get("evaluation_fingerprint") or (evaluation.name if evaluation else None),
    )
    cases, results = _read_cases(tree.runs / model, evaluation / model if evaluation else None)
    planned = max(len(results), len(cases) * int(manifest.get("run_repetitions") or 1))
    header = make_header(
        campaign,
        model,
        position,
        results,
        started_at=min(filter(None, (result["at"] for result in results)), default=None),
        status="complete" if len(results) == planned else "interrupted",
        planned=planned,
        settings=drop_empty({"run_profile": campaign.run_profile}) | _read_settings(tree.runs / model),
        hashes=pick(manifest, "run_profile_fingerprint", "evaluation_fingerprint"),
        remarks=[] if evaluation else ["No evaluation of this run was found, so it has no scores."],
    )
    return RawRun(header, results)


def _read_cases(runs: Path, evaluations: Path | None) -> tuple[list[str], list[dict[str, Any]]]:
    """The cases that either of one model's two folders has, and a result for each attempt at them."""
    sides = [runs, evaluations] if evaluations else [runs]
    cases = sorted({folder.name for side in sides for folder in side.glob("*") if folder.is_dir()})
    results = [
        read_attempt(runs / case, evaluations / case if evaluations else None, number)
        for case in cases
        for number in _list_numbers([side / case for side in sides])
    ]
    return cases, results


def _list_numbers(case_folders: list[Path]) -> list[int]:
    names = (
        path.name for folder in case_folders for part in (folder, folder / "raw_outputs") for path in part.glob("*")
    )
    return sorted({int(match[1]) for name in names if (match := _NUMBERED.fullmatch(name))})


def _read_settings(model_folder: Path) -> dict[str, Any]:
    """The model and sampling of its first case. Limits such as the timeout vary by case, and stay with each result."""
    first = min(model_folder.glob("*/run_1.json"), default=None)
    request = (read_json(first).get("request") or {}) if first else {}
    return drop_empty({"model": request.get("requested_model"), "gateway": request.get("gateway")}) | pick(
        request.get("execution_parameters") or {}, "temperature", "top_p", "seed"
    )

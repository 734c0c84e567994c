"""SWE-bench: per-instance details, leaderboards, submissions that list ids, and the harness's run reports."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.decoding import decode_text, peek_text
from evalfolio.files.jsonio import read_json
from evalfolio.readers.base import Candidate, Claim, RawRun, ReadOptions
from evalfolio.readers.documents import drop_empty, pick
from evalfolio.readers.swebench import runs
from evalfolio.readers.swebench.splits import (
    INSTANCE_ID,
    SPLIT_SIZES,
    find_id_lists,
    read_case_list,
    split_named,
    split_of,
)
from evalfolio.text import count

_DETAILS, _ENTRY, _BY_REPOSITORY = "per_instance_details.json", "leaderboard_entry.json", "resolved_by_repo.json"
_METADATA = ("metadata.yaml", "metadata.yml")
_SHAPES = {
    "report": r'\s*\{[^{]*"((total|submitted)_instances|(submitted|completed|resolved|empty_patch)_ids)"',
    "boards": r'\s*(\{\s*"leaderboards"|\[\s*\{(?=.*"results"\s*:\s*\[)(?=.*"folder")(?=.*"resolved"))',
    "details": rf'\s*\{{\s*"{INSTANCE_ID}"\s*:\s*\{{(?!.*"patch_exists")[^{{}}]*"(resolved|api_calls)"',
    "entry": r'\s*\{(?=.*"folder"\s*:\s*"\d{8}_)(?!.*"leaderboards")(?=.*"(resolved|instance_cost)")',
    "lists": rf'\s*\{{[^{{]*"(no_(generation|logs)"\s*:\s*\[|(resolved|generated)"\s*:\s*\[\s*"{INSTANCE_ID}")',
}
_SHAPE_OF_NAME = {_DETAILS: "details", _ENTRY: "entry", "leaderboards.json": "boards"}


def claim(candidate: Candidate, options: ReadOptions) -> Claim | None:
    path = candidate.path
    if path.name == _BY_REPOSITORY and path.with_name("results.json").is_file():
        return claim(Candidate(path.with_name("results.json")), options)
    if not (shape := _shape_of(candidate)):
        return None
    if shape in ("report", "boards"):
        return Claim([path])
    companions: list[Path] = []
    if folder := _submission_folder(path):
        path, shape, companions = _choose_main_file(folder, path, shape)
        companions += [folder / name for name in _METADATA]
    files = [path, *(file for file in dict.fromkeys(companions) if file != path and file.is_file())]
    if shape == "lists" and (case_list := options.case_list or _find_case_list(files)):
        files.append(case_list)
    return Claim(files)


def read(claim: Claim, options: ReadOptions) -> Iterator[RawRun]:
    path = claim.files[0]
    shape, document = _shape_of(Candidate(path)), read_json(path)
    if shape == "report":
        yield runs.harness_run(document, path)
    elif shape == "boards":
        for board in document["leaderboards"] if isinstance(document, dict) else document:
            suite = split_named(board["name"]) or f"swe-bench-{board['name'].lower()}"
            yield from (_entry_run(runs.Submission("", entry, suite)) for entry in board["results"])
    elif shape == "entry":
        yield _entry_run(runs.Submission("", document, _describe(claim).board))
    elif shape == "details":
        yield runs.submission_run(_describe(claim), runs.results_from_details(document))
    else:
        yield _lists_run(claim, runs.id_lists(document), options)


def _choose_main_file(folder: Path, offered: Path, shape: str) -> tuple[Path, str, list[Path]]:
    """A submission's most detailed file, its shape, and the files that may add to it."""
    results = sorted(folder.glob("results/*.json"))
    if (folder / _DETAILS).is_file():
        return folder / _DETAILS, "details", [offered, folder / _ENTRY, *results]
    if (lists := folder / "results" / "results.json").is_file():
        return lists, "lists", [folder / _ENTRY, *results]
    return offered, shape, [folder / _ENTRY, folder / _BY_REPOSITORY]


def _shape_of(candidate: Candidate) -> str | None:
    path = candidate.path
    if path.suffix.lower() != ".json":
        return None
    head = peek_text(candidate.head)
    found = next((shape for shape, pattern in _SHAPES.items() if re.match(pattern, head, re.DOTALL)), None)
    if path.name == "results.json" and path.with_name(_BY_REPOSITORY).is_file():
        return found or "lists"
    return _SHAPE_OF_NAME.get(path.name, found)


def _submission_folder(path: Path) -> Path | None:
    """None for a file that was renamed, which may lie among those of other submissions."""
    if path.name == "results.json" and path.resolve().parent.name == "results":
        return path.parent.parent if path.parent.name == "results" else path.resolve().parents[1]
    return path.parent if path.name in (_DETAILS, _ENTRY, "results.json") else None


def _describe(claim: Claim) -> runs.Submission:
    path, files = claim.files[0].resolve(), {file.name: file for file in claim.files}
    folder = _submission_folder(path) or path.with_suffix("")
    entry: dict[str, Any] = {}
    if by_repository := files.get(_BY_REPOSITORY):
        resolved, total = _add_up(by_repository)
        entry["resolved"] = 100 * resolved / total
    for name in files.keys() & _METADATA:
        entry |= _read_metadata(files[name])
    if _ENTRY in files:
        entry |= drop_empty(read_json(files[_ENTRY]))
    return runs.Submission(folder.name, entry, split_named(folder.parent.name))


def _add_up(by_repository: Path) -> tuple[int, int]:
    counts = read_json(by_repository).values()
    return sum(one["resolved"] for one in counts), sum(one["total"] for one in counts)


def _read_metadata(path: Path) -> dict[str, Any]:
    import yaml

    try:
        metadata = yaml.safe_load(decode_text(path.read_bytes(), path)) or {}
    except yaml.YAMLError as error:
        raise ArtifactError(f"{path}: not valid YAML ({getattr(error, 'problem', '')}). Correct it.") from None
    tags = metadata.get("tags")
    models = tags.get("model") if isinstance(tags, dict) else None
    info = pick(metadata.get("info") or metadata, "name", "resolved", "cost", "mini-swe-agent_version")
    info["model"] = ", ".join(models) if isinstance(models, list) else models
    return {key: value for key, value in drop_empty(info).items() if isinstance(value, str | int | float)}


def _entry_run(submission: runs.Submission) -> RawRun:
    return runs.submission_run(
        submission, runs.results_from_details(submission.entry.get("per_instance_details") or {})
    )


def _lists_run(claim: Claim, lists: Mapping[str, list[str]], options: ReadOptions) -> RawRun:
    path, resolved = claim.files[0], lists["resolved"]
    case_list = options.case_list or _find_case_list(claim.files)
    if case_list is None:
        raise ArtifactError(
            f"{path}: lists {count(len(resolved), 'resolved instance')} but not the ones that failed, so there is no "
            "rate. Give every instance id of the split with --case-list FILE, or as case_list in evalfolio.toml."
        )
    instances = read_case_list(case_list)
    submission = _describe(claim)
    if missing := sorted({instance for ids in lists.values() for instance in ids}.difference(instances)):
        raise ArtifactError(f"{path}: {missing[0]} is not in {case_list}. Give the list of this submission's split.")
    stated = _stated_size(claim.files)
    other_split = submission.board and split_of(instances, len(instances)) not in (None, submission.board)
    if (stated and stated != len(instances)) or (other_split and not stated):
        raise ArtifactError(
            f"{path}: {case_list} has {count(len(instances), 'instance')}, which is not the size of this "
            "submission's split. Give the list of that split."
        )
    remarks = [] if options.case_list else [f"Took the split's {len(instances):,} instances from {case_list.name}."]
    return runs.submission_run(submission, runs.results_from_lists(instances, resolved, lists), remarks)


def _stated_size(files: Sequence[Path]) -> int | None:
    return next((_add_up(file)[1] for file in files if file.name == _BY_REPOSITORY), None)


def _find_case_list(files: Sequence[Path]) -> Path | None:
    """A list near the submission that has the split's size and every id that it mentions, if there is just one."""
    with suppress(ArtifactError, AttributeError, LookupError, TypeError, ValueError):  # Reading reports these.
        folder = _submission_folder(files[0].resolve()) or files[0].resolve()
        size = _stated_size(files) or SPLIT_SIZES.get(split_named(folder.parent.name) or "")
        mentioned = {instance for ids in runs.id_lists(read_json(files[0])).values() for instance in ids}
        fitting = {tuple(ids): path for path, ids in find_id_lists(folder) if len(ids) == size and mentioned <= {*ids}}
        if len(fitting) == 1:
            return next(iter(fitting.values()))
    return None

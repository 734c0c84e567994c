"""A Harbor job as one run for each agent, model and dataset."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import read_json
from evalfolio.readers.base import Candidate, RawRun
from evalfolio.readers.documents import drop_empty, peek_object, pick
from evalfolio.readers.harbor.atif import name_variant
from evalfolio.readers.harbor.layout import CONFIG_FILE, RESULT_FILE, HarborJob
from evalfolio.readers.harbor.trial import CANCELLED, add_trial_files, find_exception, read_rewards, read_trial
from evalfolio.readers.labels import public_settings
from evalfolio.run_format.models import ExperimentSettings, Header, Reported, Source
from evalfolio.run_format.names import stable_id
from evalfolio.text import count

_TASK_PART_LENGTH = 32
_NOTE = "Harbor averages over trials, not cases. Older releases count a cancelled trial as 0."


@dataclass
class _Group:
    """The trials of one agent and model on one dataset."""

    job_id: str
    agent: str
    model: str | None
    dataset: str
    trials: list[dict[str, Any]] = field(default_factory=list)
    stats: dict[str, Any] = field(default_factory=dict)
    rebuilt: int = 0
    """How many of the trials are known from the job's summary alone."""


def read_job(job: HarborJob) -> Iterator[RawRun | ArtifactError]:
    """A damaged file is named, and the job is read from the others: its summary and its trials repeat each other."""
    faults: list[ArtifactError] = []
    summary = _load(job.summary, "stats", faults) if job.summary else {}
    trials = {trial["trial_name"]: trial for trial in summary.get("trial_results") or ()}
    folders = {}
    for path in job.trials:
        if path.is_file() and (trial := _load(path, "trial_name", faults)):
            trials[trial["trial_name"]] = trial
            folders[trial["trial_name"]] = path.parent if path.name == RESULT_FILE else None
    groups = _group_trials(list(trials.values()), summary)
    _add_stats(groups, summary)
    progress = _read_progress(job, summary, groups)
    for position, group in enumerate(groups):
        agent = _read_agent_config(group, job) if group.rebuilt < len(group.trials) or len(groups) == 1 else {}
        starts = filter(None, (trial.get("started_at") for trial in group.trials))
        started_at = summary.get("started_at") or min(starts, default=None)
        header = _read_header(group, position, agent, started_at=started_at, **progress)
        yield RawRun(header, _read_results(group, folders, faults))
    yield from faults


def _read_progress(job: HarborJob, summary: dict[str, Any], groups: list[_Group]) -> dict[str, Any]:
    trials = [trial for group in groups for trial in group.trials]
    planned = max(len(job.trials), len(trials), summary.get("n_total_trials") or 0)
    has_ended = bool(summary.get("finished_at", True)) if summary else not any(map(_was_cancelled, trials))
    return {
        "status": "complete" if has_ended and len(trials) == planned else "interrupted",
        "finished_at": summary.get("finished_at"),
        "planned": planned if len(groups) == 1 else None,
    }


def _load(path: Path, key: str, faults: list[ArtifactError]) -> dict[str, Any]:
    try:
        document = read_json(path)
        if isinstance(document, dict) and document.get(key):
            return document
        faults.append(ArtifactError(f"{path}: a Harbor result needs {key!r}. Write the file again with Harbor."))
    except ArtifactError as error:
        faults.append(error)
    return {}


def _was_cancelled(trial: dict[str, Any]) -> bool:
    return find_exception(trial).get("exception_type") == CANCELLED


def _group_trials(trials: list[dict[str, Any]], summary: dict[str, Any]) -> list[_Group]:
    grouped = defaultdict(list)
    for trial in trials:
        agent, configured = trial["agent_info"], (trial.get("config") or {}).get("agent") or {}
        model = (agent.get("model_info") or {}).get("name") or configured.get("model_name")
        grouped[agent["name"], model or "", trial.get("source") or "adhoc"].append(trial)
    job_id = summary.get("id") or _identify_job(trials)
    return [
        _Group(job_id, agent, model or None, dataset, members)
        for (agent, model, dataset), members in sorted(grouped.items())
    ]


def _identify_job(trials: list[dict[str, Any]]) -> str:
    """The trials of a resumed job can state different job ids, so the earliest speaks for all."""
    first = min(trials, key=_order_trials, default={})
    return str((first.get("config") or {}).get("job_id") or first.get("id") or first.get("trial_name"))


def _order_trials(trial: dict[str, Any]) -> tuple[str, str]:
    return trial.get("started_at") or "", trial["trial_name"]


def _add_stats(groups: list[_Group], summary: dict[str, Any]) -> None:
    """Give each group its stated figures, and the trials that only the summary still knows."""
    owner = {trial["trial_name"]: place for place, group in enumerate(groups) for trial in group.trials}
    for key, stats in ((summary.get("stats") or {}).get("evals") or {}).items():
        listed = _list_outcomes(stats)
        owners = [groups[place] for place in {owner[name] for name in listed if name in owner}]
        if not owners:
            owners = [_find_group(groups, key, summary["id"])]
        if len(owners) == 1:  # Figures pooled over several models belong to none of them.
            group = owners[0]
            rebuilt = _rebuild_trials({name: listed[name] for name in listed if name not in owner}, group.trials)
            group.stats, group.rebuilt, group.trials = stats, len(rebuilt), group.trials + rebuilt


def _find_group(groups: list[_Group], key: str, job_id: str) -> _Group:
    """The group that a key of the summary names, which is added if no trial file made it."""
    agent, *parts, dataset = key.split("__")
    model = "__".join(parts) or None
    for group in groups:
        if (group.agent, group.dataset) == (agent, dataset) and model in (None, group.model) and not group.stats:
            return group
    groups.append(_Group(job_id, agent, model, dataset))
    return groups[-1]


def _list_outcomes(stats: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """By trial name, the rewards and exception that the summary states, shaped as in a trial's file."""
    listed: defaultdict[str, dict[str, Any]] = defaultdict(lambda: {"verifier_result": {"rewards": {}}})
    for reward, by_value in (stats.get("reward_stats") or {}).items():
        for value, names in by_value.items():
            for name in _as_list(names):
                listed[name]["verifier_result"]["rewards"][reward] = float(value)
    for kind, names in (stats.get("exception_stats") or {}).items():
        for name in _as_list(names):
            listed[name]["exception_info"] = {"exception_type": kind}
    if _averages_rewarded_only(stats):
        for trial in listed.values():
            trial["reward_valid"] = bool(trial["verifier_result"]["rewards"])
    return listed


def _averages_rewarded_only(stats: dict[str, Any]) -> bool:
    """Newer releases leave trials without a reward out of the mean, and only the mean itself shows it."""
    by_reward = stats.get("reward_stats") or {}
    for reward, stated in _read_reported(stats, list(by_reward)).items():
        rewards = [float(value) for value, names in by_reward[reward].items() for _ in names]
        if stated.mean and rewards:
            return math.isclose(stated.mean, fmean(rewards))
    return False


def _rebuild_trials(listed: dict[str, dict[str, Any]], known: list[dict[str, Any]]) -> list[dict[str, Any]]:
    tasks = {_cut_suffix(trial["trial_name"]): pick(trial, "task_name", "task_checksum") for trial in known}
    return [
        {"trial_name": name, "task_name": _cut_suffix(name), **tasks.get(_cut_suffix(name), {}), **listed[name]}
        for name in sorted(listed)
    ]


def _as_list(names: Any) -> list[str]:
    if not isinstance(names, list):
        raise TypeError("trial names must come as a list")
    return names


def _cut_suffix(trial_name: str) -> str:
    return trial_name.rpartition("__")[0] or trial_name


def _read_agent_config(group: _Group, job: HarborJob) -> dict[str, Any]:
    """From a trial, or else from the config of a job that has one agent."""
    if group.rebuilt < len(group.trials):
        return (group.trials[0].get("config") or {}).get("agent") or {}
    path = job.folder / CONFIG_FILE
    if not (job.summary and job.summary.name == RESULT_FILE and path.is_file()):
        return {}
    agents = peek_object(Candidate(path), '"agents"').get("agents") or []
    return dict(agents[0]) if len(agents) == 1 else {}


def _list_reward_names(group: _Group) -> list[str]:
    names = dict.fromkeys(name for trial in group.trials for name in read_rewards(trial))
    has_failed = any(map(find_exception, group.trials))
    return sorted(names, key=lambda name: name != "reward") or (["reward"] if has_failed else [])


def _read_header(group: _Group, position: int, agent: dict[str, Any], **fields: Any) -> Header:
    variant = name_variant(group.agent, group.model or agent.get("model_name"))
    rewards = _list_reward_names(group)
    version = next((trial["agent_info"].get("version") for trial in group.trials if "agent_info" in trial), None)
    settings = {"agent": group.agent, "version": version, "model": agent.get("model_name") or group.model}
    return Header(
        id=stable_id(variant, group.job_id, variant, group.dataset),
        suite=group.dataset,
        variant=variant,
        primary_metric=rewards[0] if rewards else None,
        reported=_read_reported(group.stats, rewards),
        experiment=ExperimentSettings(id=group.job_id, position=position),
        settings=public_settings(agent.get("kwargs") or {}) | drop_empty(settings),
        source=Source(format="harbor", remarks=list(_remark_on(group))),
        **fields,
    )


def _read_reported(stats: dict[str, Any], rewards: list[str]) -> dict[str, Reported]:
    """One reward is stated as `mean`; several are stated under their own names."""
    stated = {key: value for metric in reversed(stats.get("metrics") or ()) for key, value in metric.items()}
    means = {name: stated.get("mean" if len(rewards) == 1 else name) for name in rewards}
    return {
        name: Reported(mean=mean, note=_NOTE, **pick(stats, "pass_at_k")) for name, mean in drop_empty(means).items()
    }


def _remark_on(group: _Group) -> Iterator[str]:
    if group.rebuilt:
        yield f"The job's summary supplied {count(group.rebuilt, 'trial')}, without transcripts, usage or times."
    if any(len(trial["task_name"]) == _TASK_PART_LENGTH for trial in group.trials if "agent_info" not in trial):
        yield f"The summary cuts task names to {_TASK_PART_LENGTH} characters; those may not pair with full names."


def _read_results(
    group: _Group, folders: dict[str, Path | None], faults: list[ArtifactError]
) -> Iterator[dict[str, Any]]:
    rewards = _list_reward_names(group)
    attempts: Counter[str] = Counter()
    for trial in sorted(group.trials, key=lambda trial: (trial["task_name"], _order_trials(trial))):
        result = read_trial(trial, rewards) | {"repetition": attempts[trial["task_name"]]}
        attempts[trial["task_name"]] += 1
        if folder := folders.get(trial["trial_name"]):
            try:
                add_trial_files(result, folder)
            except ArtifactError as error:
                faults.append(error)
        yield result

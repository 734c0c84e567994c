"""tau-bench trajectories: one JSON array of trials per model and domain."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.decoding import peek_text
from evalfolio.files.jsonio import as_text, read_json
from evalfolio.readers.base import Candidate, Claim, RawRun, ReadOptions
from evalfolio.readers.documents import drop_empty, pick
from evalfolio.readers.transcripts import events_from_messages
from evalfolio.run_format.models import Header, Metric, Source
from evalfolio.run_format.names import stable_id

_SUCCESS = 1 - 1e-6
_DOMAIN_OF_TOOL = {"reservation": "airline", "flight": "airline", "order": "retail", "product": "retail"}
_RUNNER_NAME = re.compile(
    r"(?P<strategy>tool-calling|act|react|few-shot)-(?P<model>.+)-(?P<temperature>\d+\.\d+)_range_-?\d+--?\d+"
    r"_user-(?P<user_model>.+)-(?P<user_strategy>[a-z]+)_\d+"
)

Record = Mapping[str, Any]


def claim(candidate: Candidate, options: ReadOptions) -> Claim | None:
    head = peek_text(candidate.head)
    if not re.match(r"\s*\[\s*\{", head):
        return None
    has_keys = '"task_id"' in head or '"role"' in head
    is_ours = re.search(r'"traj"\s*:\s*\[|"info"\s*:\s*\{\s*"(task"\s*:\s*\{|reward_info")', head)
    return Claim([candidate.path]) if has_keys and is_ours else None


def read(claim: Claim, options: ReadOptions) -> Iterator[RawRun]:
    path = claim.files[0]
    records = read_json(path)
    rewards = {(as_text(record["task_id"]), record.get("trial", 0)): record["reward"] for record in records}
    if len(rewards) < len(records):
        raise ArtifactError(f"{path}: a task has the same trial twice. Keep one model and one domain in a file.")
    # A crash is stored without its task, which another trial may have.
    tasks = {record["task_id"]: task for record in records if (task := (record.get("info") or {}).get("task"))}
    domain = _find_domain(list(tasks.values()), path)
    variant, settings = _name_variant(path)
    header = Header(
        id=stable_id(variant, variant, sorted(rewards.items()), [record.get("traj") for record in records[:3]]),
        suite=f"tau-bench-{domain}" if domain else "tau-bench",
        variant=variant,
        planned=len({task for task, _ in rewards}) * len({trial for _, trial in rewards}),
        primary_metric="reward",
        metrics={"reward": Metric(range=(0, 1), threshold=_SUCCESS)},
        settings=settings,
        source=Source(format="tau-bench", guessed=["variant"] if domain else ["suite", "variant"]),
    )
    yield RawRun(header, (_result(record, tasks.get(record["task_id"], {})) for record in records))


def _find_domain(tasks: Sequence[Record], path: Path) -> str | None:
    """Task ids restart in each domain, and only the expected actions tell which one this is."""
    tools = " ".join({action["name"] for task in tasks for action in task.get("actions") or ()})
    domains = {domain for word, domain in _DOMAIN_OF_TOOL.items() if word in tools}
    if len(domains) == 1:
        return domains.pop()
    return next(iter(re.findall("airline|retail", f"{path.stem} {path.resolve().parent.name}".lower())), None)


def _name_variant(path: Path) -> tuple[str, dict[str, str]]:
    if match := _RUNNER_NAME.fullmatch(path.stem):
        is_usual = match["strategy"] == "tool-calling"
        return match["model"] if is_usual else f"{match['model']} ({match['strategy']})", match.groupdict()
    model = re.sub(r"(^|[-_])(airline|retail|results)$", "", path.stem, flags=re.IGNORECASE)
    return model or path.resolve().parent.name or path.stem, {}


def _result(record: Record, task: Record) -> dict[str, Any]:
    info, messages = record.get("info") or {}, record.get("traj") or []
    replies = [message for message in messages if message.get("role") == "assistant"]
    result = {
        "case": as_text(record["task_id"]),
        "repetition": record.get("trial", 0),
        "scores": {"reward": record["reward"]},
        "input": task.get("instruction"),
        "expected": pick(task, "actions", "outputs") or None,
        "output": next((reply["content"] for reply in reversed(replies) if reply.get("content")), None),
        "events": events_from_messages(messages),
        "usage": {"llm_calls": len(replies)} if replies else None,
        "metadata": drop_empty({"user_id": task.get("user_id"), "simulated_user_cost_usd": info.get("user_cost")}),
    }
    if info.get("error"):
        result |= {"status": "error", "error": info["error"], "attachments": pick(info, "traceback")}
    elif grade := info.get("reward_info"):
        result["reasons"] = {"reward": _explain(grade.get("info") or {})}
    elif "reward_info" in info:
        result |= {"status": "truncated", "reasons": {"reward": "The agent ran out of steps."}}
    return result


def _explain(checks: Record) -> str | None:
    if unsaid := [output for output, found in (checks.get("outputs") or {}).items() if not found]:
        return f"The agent never told the user: {', '.join(unsaid)}."
    if "r_actions" in checks:
        return f"The database {'matches' if checks['r_actions'] else 'differs from'} the expected final state."
    return None

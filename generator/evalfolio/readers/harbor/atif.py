"""Trajectories in the Agent Trajectory Interchange Format. They hold a transcript and usage, but no score."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import as_text, read_json
from evalfolio.readers.base import Candidate, RawRun
from evalfolio.readers.documents import add_known, drop_empty, peek_object, pick
from evalfolio.run_format.models import Header, Source
from evalfolio.run_format.names import fingerprint, stable_id

_USAGE = {
    "input_tokens": "prompt_tokens",
    "output_tokens": "completion_tokens",
    "cached_tokens": "cached_tokens",
    "cost_usd": "cost_usd",
}


def is_trajectory(candidate: Candidate) -> bool:
    document = peek_object(candidate, r'"ATIF-v|"step_id"') if candidate.path.is_file() else {}
    return as_text(document.get("schema_version")).startswith("ATIF-") or {"agent", "steps"} <= document.keys()


def name_variant(agent: str, model: str | None) -> str:
    """As Harbor's job summary does it, without the model's provider."""
    return f"{agent}__{model.split('/', 1)[-1]}" if model else agent


def follow_trajectory(path: Path) -> dict[Path, dict[str, Any]]:
    """A trajectory and its continuations, which are looked for in the same folder only."""
    parts: dict[Path, dict[str, Any]] = {}
    prefix = path.name.rpartition("trajectory")[0]
    while path not in parts and path.is_file():
        part = parts[path] = read_json(path)
        if not isinstance(part, dict) or not isinstance(part.get("steps"), list):
            raise ArtifactError(f"{path}: an ATIF trajectory needs a list of steps. Write the file again.")
        if not (following := PurePath(part.get("continued_trajectory_ref") or "").name):
            break
        renamed = path.with_name(prefix + following)
        path = renamed if renamed.is_file() else path.with_name(following)
    return parts


def read_transcript(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The prompt, output, events and usage of one trajectory, as fields of a result."""
    steps = _list_steps(parts)
    spoken = [(step["source"], text) for step in steps if (text := _read_text(step.get("message")))]
    return {
        "prompt": next((text for source, text in spoken if source == "user"), None),
        "output": next((text for source, text in reversed(spoken) if source == "agent"), None),
        "events": [event | drop_empty({"at": step.get("timestamp")}) for step in steps for event in _read_events(step)],
        "usage": _read_usage(steps, parts[-1].get("final_metrics") or {}),
    }


def _list_steps(parts: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """A continuation starts with copies of earlier steps, which are left out."""
    first, *continuations = parts
    later = (step for part in continuations for step in part["steps"] if not step.get("is_copied_context"))
    return [*first["steps"], *later]


def _read_usage(steps: list[dict[str, Any]], totals: dict[str, Any]) -> dict[str, Any]:
    """The last part's totals win over the steps' sums: they cover earlier parts too, and calls that are not steps."""
    metrics = [step.get("metrics") or {} for step in steps]
    summed = {ours: add_known(*(each.get(theirs) for each in metrics)) for ours, theirs in _USAGE.items()}
    stated = {ours: totals.get(f"total_{theirs}") for ours, theirs in _USAGE.items()}
    return drop_empty(summed) | drop_empty(stated)


def _read_text(content: Any) -> str:
    if not isinstance(content, list):
        return as_text(content)
    return "\n".join(part.get("text") or f"[{part.get('type')}]" for part in content)


def _read_events(step: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if step.get("reasoning_content"):
        yield {"type": "reasoning", "content": step["reasoning_content"]}
    if text := _read_text(step.get("message")):
        yield {"type": "message", "role": "assistant" if step["source"] == "agent" else step["source"], "content": text}
    for call in step.get("tool_calls") or ():
        yield {
            "type": "tool_call",
            "id": call.get("tool_call_id"),
            "name": call.get("function_name"),
            "arguments": call.get("arguments"),
        }
    for seen in (step.get("observation") or {}).get("results") or ():
        if seen.get("subagent_trajectory_ref"):
            yield {"type": "note", "name": "subagent", "content": seen["subagent_trajectory_ref"]}
        if seen.get("content") is not None:
            yield {"type": "tool_result", "id": seen.get("source_call_id"), "content": _read_text(seen["content"])}


def read_trajectories(paths: Sequence[Path]) -> Iterator[RawRun | ArtifactError]:
    """The trajectories of one folder: a run for each agent and model, a case for each file."""
    chains = {}
    for path in sorted(paths):
        try:
            chains[path] = follow_trajectory(path)
        except ArtifactError as error:
            yield error
    continuations = {later for first, chain in chains.items() for later in chain if later != first}
    by_variant = defaultdict(list)
    for path in sorted(chains.keys() - continuations or chains):
        agent = chains[path][path]["agent"]
        by_variant[name_variant(agent["name"], agent.get("model_name"))].append(path)
    for variant, firsts in by_variant.items():
        yield _read_run(variant, {first: list(chains[first].values()) for first in firsts})


def _read_run(variant: str, trajectories: dict[Path, list[dict[str, Any]]]) -> RawRun:
    path, (first, *_) = next(iter(trajectories.items()))
    results = [{"case": _name_case(path), **read_transcript(parts)} for path, parts in trajectories.items()]
    times = (step.get("timestamp") for parts in trajectories.values() for step in parts[0]["steps"])
    header = Header(
        id=stable_id(variant, sorted(map(fingerprint, trajectories.values()))),
        suite=path.resolve().parent.name or "trajectories",
        variant=variant,
        started_at=min(filter(None, times), default=None),
        settings=drop_empty({"agent": first["agent"]["name"], "model": first["agent"].get("model_name")})
        | pick(first["agent"], "version"),
        source=Source(
            format="atif",
            version=first.get("schema_version"),
            remarks=["Trajectories hold no scores. Give the Harbor job's folder to see rewards."],
            guessed=["suite"],
        ),
    )
    return RawRun(header, results)


def _name_case(path: Path) -> str:
    return path.stem.removesuffix(".trajectory")

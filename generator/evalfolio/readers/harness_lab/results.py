"""One attempt of a Harness Lab experiment as a result."""

from collections.abc import Iterator
from typing import Any

from evalfolio.files.jsonio import as_text
from evalfolio.readers.documents import add_known, drop_empty, pick
from evalfolio.text import count

_STATUSES = {"completed": "ok", "timeout": "timeout", "skipped": "skipped"}
_SCORES = {
    "verified_pass": "pass",
    "verified_score": "score",
    "improve_ratio": "improve_ratio",
    "improve_anytime": "improve_anytime",
}
_CARRIED = {
    *_SCORES,
    *("task_metrics", "wall_time_seconds", "input_tokens", "output_tokens", "cached_input_tokens", "total_tokens"),
    *("reported_cost_usd", "estimated_cost_usd", "llm_calls", "metrics_version"),
}


def read_result(attempt: dict[str, Any], task: dict[str, Any], suite_folder: str | None) -> dict[str, Any]:
    metrics, verifier, spec = attempt.get("metrics") or {}, attempt.get("verifier") or {}, task.get("spec") or {}
    attachments = _read_attachments(attempt, verifier)
    prompt = attachments.pop("prompt", None)
    accesses = _count_suite_accesses(attempt, metrics, suite_folder)
    return {
        "case": attempt["task"],
        "repetition": attempt["repetition"],
        "status": _STATUSES.get(attempt["status"], "error"),
        "error": attempt.get("error_message"),
        "input": spec.get("prompt"),
        # The hash covers the hidden tests too, so an edit to them marks the case as edited.
        "expected": drop_empty({"verifier": (spec.get("verification") or {}).get("command"), **pick(task, "task_hash")})
        or None,
        "prompt": prompt if prompt != spec.get("prompt") else None,
        "output": attempt.get("final_message"),
        "scores": _read_scores(metrics),
        "reasons": drop_empty({"pass": _explain_verdict(verifier), "score": verifier.get("score_error")}),
        "tags": task.get("tags"),
        "latency_s": metrics.get("wall_time_seconds"),
        "usage": _read_usage(metrics),
        "at": attempt.get("started_at"),
        "events": list(_read_events(attempt.get("events") or [])),
        "attachments": attachments,
        "warnings": [f"Possible suite access: {count(accesses, 'action')} named the folder with the hidden tests."]
        if accesses
        else None,
        "metadata": _read_metadata(attempt, task) | ({"possible_suite_access": accesses} if accesses else {}),
    }


def _read_scores(metrics: dict[str, Any]) -> dict[str, Any]:
    if metrics.get("verified_pass") is None:
        return {"pass": None, "score": None}
    scores = {name: metrics[key] for key, name in _SCORES.items() if metrics.get(key) is not None}
    for name, value in (metrics.get("task_metrics") or {}).items():
        scores[f"task.{name}" if name in _SCORES.values() else name] = value
    return scores


def _read_usage(metrics: dict[str, Any]) -> dict[str, Any]:
    return drop_empty(
        {
            "input_tokens": add_known(metrics.get("input_tokens"), metrics.get("cached_input_tokens")),
            "output_tokens": metrics.get("output_tokens"),
            "cached_tokens": metrics.get("cached_input_tokens"),
            "cost_usd": metrics.get("reported_cost_usd"),
            **pick(metrics, "estimated_cost_usd", "llm_calls"),
        }
    )


def _explain_verdict(verifier: dict[str, Any]) -> str | None:
    if violations := verifier.get("protected_violations"):
        return f"Protected files were changed: {', '.join(map(as_text, violations))}."
    if verifier.get("timed_out"):
        return "The verifier timed out."
    if verifier.get("exit_code"):
        return f"The verifier exited with code {verifier['exit_code']}."
    return verifier.get("skipped_reason")


def _read_attachments(attempt: dict[str, Any], verifier: dict[str, Any]) -> dict[str, str]:
    attachments = drop_empty({"verifier_stdout": verifier.get("stdout"), "verifier_stderr": verifier.get("stderr")})
    for artifact in attempt.get("artifacts") or ():
        if content := as_text(artifact.get("content") or artifact.get("data")):
            attachments["diff" if artifact["kind"] == "agent_diff" else artifact["kind"]] = content
    return attachments


def _read_metadata(attempt: dict[str, Any], task: dict[str, Any]) -> dict[str, Any]:
    verifier, record = attempt.get("verifier") or {}, attempt.get("reproducibility") or {}
    return drop_empty(
        {
            **pick(attempt, "id", "status", "outcome"),
            **pick(task, "name"),
            **pick(task.get("spec") or {}, "fault_of"),
            **{key: value for key, value in (attempt.get("metrics") or {}).items() if key not in _CARRIED},
            "verifier": drop_empty({key: value for key, value in verifier.items() if key not in ("stdout", "stderr")}),
            "reproducibility": pick(task, "version", "spec_hash")
            | pick(record, "base_commit", "task_hash", "prompt_hash", "model_resolved", "provider_session_id"),
        }
    )


def _count_suite_accesses(attempt: dict[str, Any], metrics: dict[str, Any], suite_folder: str | None) -> int:
    """The export omits the flag. The commands give it again, and without events the safety check comes nearest."""
    commands = (
        as_text((event.get("payload") or {}).get("command")).replace("\\", "/")
        for event in attempt.get("events") or ()
        if event["kind"] == "command_started"
    )
    named = sum(suite_folder in command for command in commands) if suite_folder else 0
    return named or int((metrics.get("safety_counts") or {}).get("suite_access") or 0)


def _read_events(events: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for event in events:
        step = _read_step(event["kind"], event.get("name"), event.get("payload") or {})
        step["at"] = event.get("timestamp")
        if event.get("call_id"):
            step["id"] = event["call_id"]
        if event.get("duration_ms") is not None:
            step["duration_s"] = event["duration_ms"] / 1000
        yield step


def _read_step(kind: str, name: str | None, payload: dict[str, Any]) -> dict[str, Any]:
    match kind:
        case "assistant_message":
            return {"type": "message", "role": "assistant", "content": payload.get("text")}
        case "tool_started":
            return {"type": "tool_call", "name": name, "arguments": payload.get("input")}
        case "command_started":
            return {"type": "tool_call", "name": name, "arguments": pick(payload, "command")}
        case "tool_finished" | "command_finished":
            step = {"type": "tool_result", "name": name, "content": payload.get("output")}
            return step | drop_empty({"error": _describe_failure(payload)})
        case "error":
            return {"type": "note", "name": name or kind, "content": payload, "error": as_text(payload.get("message"))}
    if kind.startswith("reasoning") and payload.get("text"):
        return {"type": "reasoning", "content": payload["text"]}
    return {"type": "note", "name": name if kind == "system" and name else kind, "content": drop_empty(payload)}


def _describe_failure(payload: dict[str, Any]) -> str | None:
    if payload.get("timed_out"):
        return "timed out"
    if payload.get("exit_code"):
        return f"exit code {payload['exit_code']}"
    return payload["status"] if payload.get("status") in ("error", "failed", "denied") else None

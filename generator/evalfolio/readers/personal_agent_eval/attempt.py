"""One stored attempt of personal_agent_eval, joined with its evaluation."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import as_text, parse_json, read_json
from evalfolio.readers.attachments import attach_file
from evalfolio.readers.documents import add_known, as_id, drop_empty, embedded_json, pick
from evalfolio.readers.personal_agent_eval.common import DIMENSIONS, PRIMARY, STATUSES, read_scores, read_usage


def read_optional(path: Path | None) -> dict[str, Any]:
    if not path or not path.is_file():
        return {}
    if not isinstance(document := read_json(path), dict):
        raise ArtifactError(f"{path}: not a JSON object. Write the file again with personal_agent_eval.")
    return document


def read_attempt(run_folder: Path, evaluation_folder: Path | None, number: int) -> dict[str, Any]:
    run = read_optional(run_folder / f"run_{number}.json")
    stored = read_optional(run_folder / f"run_{number}.fingerprint_input.json")
    graded = _find_iteration(evaluation_folder, number)
    fingerprint = stored.get("fingerprint") or _find_iteration(run_folder, number).get("run_fingerprint")
    final, judge = (_read_raw_output(evaluation_folder, f"{name}_{number}.json") for name in ("final_result", "judge"))
    warnings = []
    if _differ(fingerprint, graded.get("run_fingerprint")) or _differ(
        (run.get("identity") or {}).get("run_id"), final.get("run_id")
    ):
        final, judge = {}, {}
        warnings.append("The stored evaluation is of an earlier attempt, so it is not used. Evaluate this one.")
    result = {
        "case": run_folder.name,
        "repetition": number - 1,
        **_read_run(run, stored.get("payload") or {}),
        **_read_evaluation(final, judge),
        "fingerprints": drop_empty(
            {"run": fingerprint or graded.get("run_fingerprint"), "grading": graded.get("evaluation_fingerprint")}
        ),
        "metadata": _read_metadata(run, final, judge),
    }
    result["warnings"] = list(dict.fromkeys(filter(None, [result["error"], *warnings, *result["warnings"]])))
    for name, file_name in _list_artifacts(run):
        attach_file(result, name, run_folder / f"run_{number}.artifacts" / file_name, run_folder.parent)
    return result


def _differ(one: Any, other: Any) -> bool:
    return bool(one and other and as_id(one) != as_id(other))


def _find_iteration(case_folder: Path | None, number: int) -> dict[str, Any]:
    iterations = read_optional(case_folder and case_folder / "manifest.json").get("iterations") or ()
    return next((iteration for iteration in iterations if iteration["repetition_index"] == number - 1), {})


def _read_raw_output(case_folder: Path | None, name: str) -> dict[str, Any]:
    """Older trees have no `raw_outputs` folder."""
    if not case_folder:
        return {}
    return read_optional(case_folder / "raw_outputs" / name) or read_optional(case_folder / name)


def _read_run(run: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    timing, usage, trace = run.get("timing") or {}, run.get("usage") or {}, run.get("trace") or []
    answers = [_read_answer(step.get("content")) for step in trace if step["event_type"] == "final_output"]
    calls = [usage["normalized"]] if drop_empty(usage.get("normalized") or {}) else [used for _, used in answers]
    return {
        "status": _read_status(run),
        "error": (run.get("error") or {}).get("message"),
        "input": _read_input(request),
        "output": answers[-1][0] if answers else None,
        "latency_s": timing.get("duration_seconds"),
        "usage": read_usage(calls, usage.get("cost_usd")),
        "at": timing.get("started_at"),
        "events": [event | pick({"at": step.get("timestamp")}, "at") for step in trace for event in _read_events(step)],
    }


def _read_status(run: dict[str, Any]) -> str:
    status = STATUSES.get(run["status"], "error") if run else "ok"
    is_cut_off = status == "ok" and (run.get("provider") or {}).get("finish_reason") == "length"
    return "truncated" if is_cut_off else status


def _read_input(request: dict[str, Any]) -> Any:
    """The text of a lone message, or else the conversation."""
    messages = [*(request.get("input_messages") or ()), *(request.get("input_turns") or ())]
    if len(messages) == 1:
        return messages[0].get("content")
    return [pick(message, "role", "content") for message in messages] or None


def _read_answer(content: Any) -> tuple[Any, dict[str, Any]]:
    """The text of a final output and the tokens it states. OpenClaw wraps both in a JSON document."""
    if isinstance(content, str) and '"agentMeta"' in content:
        with suppress(ArtifactError, LookupError, TypeError):
            reply = parse_json(content, "final_output")
            used = reply["meta"]["agentMeta"].get("usage") or {}
            return "\n\n".join(part.get("text") or "" for part in reply["payloads"]), {
                "input_tokens": add_known(used.get("input"), used.get("cacheRead"), used.get("cacheWrite")),
                "output_tokens": used.get("output"),
                "cached_input_tokens": used.get("cacheRead"),
                "cache_write_tokens": used.get("cacheWrite"),
            }
    return content, {}


def _read_events(step: dict[str, Any]) -> Iterator[dict[str, Any]]:
    match step["event_type"]:
        case "message" if step.get("role") != "tool":  # A tool's message repeats its tool_result.
            if reasoning := (step.get("metadata") or {}).get("reasoning"):
                yield {"type": "reasoning", "content": reasoning}
            if step.get("content"):
                yield {"type": "message", "role": step.get("role"), "content": step["content"]}
        case "tool_call":
            arguments = step.get("parsed_arguments") or embedded_json(step.get("raw_arguments"))
            yield {
                "type": "tool_call",
                "id": step.get("call_id"),
                "name": step.get("tool_name"),
                "arguments": arguments,
            }
        case "tool_result":
            failure = {} if step.get("status") in ("success", None) else {"error": step["status"]}
            yield {"type": "tool_result", "id": step.get("call_id"), "content": step.get("output"), **failure}
        case "runner":
            yield {"type": "note", "name": step.get("name"), "content": step.get("detail")}
        case "final_output":
            yield {"type": "note", "name": "final output", "content": _read_answer(step.get("content"))[0]}


def _read_evaluation(final: dict[str, Any], judge: dict[str, Any]) -> dict[str, Any]:
    """Without a final result the judge's scores stand, as the tool itself would recompute them."""
    if final:
        scores = read_scores(final["final_score"], final.get("final_dimensions"))
    else:
        scores = read_scores(judge.get("overall_score"), judge.get("dimensions"))
    return {
        "scores": scores,
        "reasons": _read_reasons(final, judge),
        "grading_usage": _read_grading_usage(judge),
        "warnings": [*((final or judge).get("warnings") or ()), *((final.get("security") or {}).get("warnings") or ())],
    }


def _read_reasons(final: dict[str, Any], judge: dict[str, Any]) -> dict[str, str]:
    overall = judge.get("overall_evidence") or (final.get("judge_overall") or {}).get("evidence") or ()
    evidence = {name: (judge.get("evidence") or {}).get(name) or () for name in DIMENSIONS}
    reasons = {PRIMARY: [judge.get("summary"), *overall], **evidence}
    return drop_empty({name: "\n".join(filter(None, lines)) for name, lines in reasons.items()})


def _read_grading_usage(judge: dict[str, Any]) -> dict[str, Any]:
    calls = [attempt.get("usage") or {} for attempt in judge.get("raw_results") or ()]
    usage = read_usage(calls, add_known(*(call.get("cost") for call in calls)))
    return usage | {"llm_calls": len(calls)} if calls else usage


def _read_metadata(run: dict[str, Any], final: dict[str, Any], judge: dict[str, Any]) -> dict[str, Any]:
    parameters = (run.get("request") or {}).get("execution_parameters") or {}
    return drop_empty(
        {
            **pick(run, "status"),
            **pick(run.get("identity") or {}, "run_id", "runner_type"),
            **pick(run.get("provider") or {}, "provider_model_id", "finish_reason"),
            **pick(parameters, "max_tokens", "max_turns", "timeout_seconds", "temperature", "top_p", "seed"),
            **pick(judge, "judge_name", "judge_model"),
            **(final.get("summary") or {}),
            "deterministic_dimensions": drop_empty(final.get("deterministic_dimensions") or {}),
            "security": (final.get("security") or {}).get("verdict"),
        }
    )


def _list_artifacts(run: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The name to show and the file's name. The generated OpenClaw config can hold keys, and is never taken."""
    evidence = (run.get("runner_metadata") or {}).get("openclaw") or {}
    artifacts = [*(run.get("output_artifacts") or ()), *pick(evidence, "workspace_diff", "openclaw_logs").values()]
    for artifact in artifacts:
        kind, media_type = as_text(artifact.get("artifact_type")), artifact.get("media_type") or "text/plain"
        if not kind.endswith("_config") and media_type.startswith(("text/", "image/", "application/json")):
            # The address is one on the machine that wrote it: only its last part means anything here.
            file_name = unquote(artifact.get("uri") or "").replace("\\", "/").rpartition("/")[2]
            yield "diff" if kind.endswith("workspace_diff") else file_name, file_name

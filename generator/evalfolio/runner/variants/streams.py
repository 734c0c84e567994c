"""The JSON lines that coding agents print: Claude Code's `stream-json` and Codex's `exec --json`."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import as_text, parse_json
from evalfolio.run_format.models import Event, Usage
from evalfolio.run_format.prices import add_usage
from evalfolio.runner.providers.anthropic_api import read_anthropic_usage
from evalfolio.runner.variants.base import Produced, Unanswered
from evalfolio.runner.variants.reported import check_reported

Record = dict[str, Any]


def read_stream(stdout: str) -> Produced:
    """The answer, events and usage in an agent's output; nothing if it is in neither format.

    Raises `Unanswered` if the agent says that it failed before its model had done anything.
    """
    records = list(_records(stdout))
    kinds = {as_text(record.get("type")) for record in records}
    with suppress(ArtifactError, AttributeError, LookupError, TypeError, ValueError):
        if "thread.started" in kinds:
            return check_reported(_read_codex(records))
        if kinds & {"assistant", "result"} and any("session_id" in record for record in records):
            return check_reported(_read_claude(records))
    return {}


def _records(stdout: str) -> Iterator[Record]:
    for line in stdout.split("\n"):
        if line.startswith("{"):
            with suppress(ArtifactError):
                yield parse_json(line, "stdout")


def _read_claude(records: list[Record]) -> Produced:
    messages = [record["message"] for record in records if record.get("type") in ("assistant", "user")]
    events = [event for message in messages for event in _claude_events(message)]
    end = next((record for record in reversed(records) if record.get("type") == "result"), None)
    if end is None:
        return {"output": _last_said(events), "events": events}
    return {
        "output": end.get("result") or _last_said(events),
        "events": events,
        "usage": _claude_usage(end),
        "metadata": _claude_metadata(records, end),
    }


def _claude_usage(end: Record) -> Usage:
    """Raises `Unanswered` if the agent failed without having used its model."""
    usage = read_anthropic_usage(end.get("usage") or {})
    if end.get("is_error") and not usage.get("output_tokens") and not end.get("total_cost_usd"):
        raise Unanswered(f"The agent could not start: {end.get('result') or end.get('subtype')}")
    return {**usage, "llm_calls": end.get("num_turns"), "cost_usd": end.get("total_cost_usd")}


def _claude_metadata(records: list[Record], end: Record) -> dict[str, Any]:
    model = next((record["model"] for record in records if record.get("model")), None)
    facts = {"model": model, "stop_reason": end.get("subtype"), "permission_denials": end.get("permission_denials")}
    return {key: value for key, value in facts.items() if value}


def _claude_events(message: Record) -> Iterator[Event]:
    content = message["content"]
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        match block["type"]:
            case "text":
                yield {"type": "message", "role": message.get("role"), "content": block["text"]}
            case "thinking":
                yield {"type": "reasoning", "content": block["thinking"]}
            case "tool_use":
                yield {"type": "tool_call", "id": block["id"], "name": block["name"], "arguments": block["input"]}
            case "tool_result":
                event: Event = {"type": "tool_result", "id": block["tool_use_id"], "content": block.get("content")}
                yield {**event, "error": "The tool failed."} if block.get("is_error") else event


def _read_codex(records: list[Record]) -> Produced:
    items = [record["item"] for record in records if record.get("type") == "item.completed"]
    events = [event for item in items for event in _codex_events(item)]
    failure = next((record for record in records if record.get("type") == "turn.failed"), None)
    if failure and all(item["type"] == "error" for item in items):
        raise Unanswered(f"The agent could not start: {failure['error']['message']}")
    turns = [record["usage"] for record in records if record.get("type") == "turn.completed"]
    usage = add_usage(*(turn | {"cached_tokens": turn.get("cached_input_tokens")} for turn in turns))
    return {"output": _last_said(events), "events": events, "usage": usage or None}


def _codex_events(item: Record) -> Iterator[Event]:
    call = item.get("id")
    match item["type"]:
        case "agent_message":
            yield {"type": "message", "role": "assistant", "content": item["text"]}
        case "reasoning":
            yield {"type": "reasoning", "content": item["text"]}
        case "command_execution":
            yield {"type": "tool_call", "id": call, "name": "shell", "arguments": {"command": item["command"]}}
            error = f"Exit code {item['exit_code']}." if item.get("exit_code") else None
            yield {"type": "tool_result", "id": call, "content": item.get("aggregated_output"), "error": error}
        case "mcp_tool_call":
            yield {"type": "tool_call", "id": call, "name": item["tool"], "arguments": item.get("arguments")}
            yield {"type": "tool_result", "id": call, "content": item.get("result")}
        case other:
            yield {"type": "note", "name": other, "content": as_text(item)}


def _last_said(events: list[Event]) -> Any:
    return next((event["content"] for event in reversed(events) if event.get("role") == "assistant"), "")

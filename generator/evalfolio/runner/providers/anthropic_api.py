"""The Anthropic Messages API, translated from and to Chat Completions' messages."""

from collections.abc import Sequence
from typing import Any

from evalfolio.files.jsonio import as_text
from evalfolio.run_format.models import Usage
from evalfolio.runner.providers.base import Completion, Message, Provider, ToolCall, parse_arguments

Block = dict[str, Any]


class AnthropicProvider(Provider):
    client_class = "AsyncAnthropic"
    chat_path = "/v1/messages"

    def _write_request(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> dict[str, Any]:
        system: list[Block] = []
        turns: list[Message] = []
        for message in messages:
            blocks = _write_blocks(message)
            role = "assistant" if message["role"] == "assistant" else "user"
            if message["role"] in ("system", "developer"):
                system += blocks
            elif turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks  # The results of parallel tool calls belong in one turn.
            elif blocks:
                turns.append({"role": role, "content": blocks})
        optional = {"system": system, "tools": [_write_tool(tool["function"]) for tool in tools]}
        return {"messages": turns} | {key: value for key, value in optional.items() if value}

    def _read_reply(self, data: Any) -> Completion:
        blocks, stop_reason = data["content"], data.get("stop_reason")
        return Completion(
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            # The blocks go back untouched, because thinking blocks are signed.
            message={"role": "assistant", "content": blocks},
            usage=read_anthropic_usage(data.get("usage") or {}),
            raw_usage=data.get("usage"),
            tool_calls=[
                ToolCall(block["id"], block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"
            ],
            reasoning="\n\n".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
            stop_reason=stop_reason,
            truncated=stop_reason in ("max_tokens", "model_context_window_exceeded"),
            refused=stop_reason == "refusal",
            model=data.get("model"),
        )


def _write_blocks(message: Message) -> list[Block]:
    content = message.get("content")
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": message.get("tool_call_id"), "content": as_text(content)}]
    if isinstance(content, list):
        blocks = [_write_part(part) for part in content]
    else:
        blocks = [{"type": "text", "text": text}] if (text := as_text(content)) else []
    for call in message.get("tool_calls") or ():
        name, arguments = call["function"]["name"], parse_arguments(call["function"].get("arguments"))
        blocks.append({"type": "tool_use", "id": call["id"], "name": name, "input": arguments})
    return blocks


def _write_part(part: Any) -> Block:
    if not isinstance(part, dict):
        return {"type": "text", "text": as_text(part)}
    if part.get("type") != "image_url":
        return part
    url = part["image_url"]["url"]
    if not url.startswith("data:"):
        return {"type": "image", "source": {"type": "url", "url": url}}
    media_type, _, data = url.removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def _write_tool(function: dict[str, Any]) -> dict[str, Any]:
    described = {"description": function["description"]} if function.get("description") else {}
    return {"name": function["name"], **described, "input_schema": function.get("parameters") or {"type": "object"}}


def read_anthropic_usage(raw: dict[str, Any]) -> Usage:
    usage: Usage = {"llm_calls": 1}
    cached, written = raw.get("cache_read_input_tokens") or 0, raw.get("cache_creation_input_tokens") or 0
    if raw.get("input_tokens") is not None:
        usage["input_tokens"] = int(raw["input_tokens"] + cached + written)
    if raw.get("output_tokens") is not None:
        usage["output_tokens"] = int(raw["output_tokens"])
    if cached:
        usage["cached_tokens"] = int(cached)
    if written:
        usage["cache_write_tokens"] = int(written)
    return usage

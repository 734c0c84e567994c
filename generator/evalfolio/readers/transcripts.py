"""Chat messages in the OpenAI style, which several tools store, as events."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from evalfolio.files.jsonio import as_text
from evalfolio.readers.documents import embedded_json
from evalfolio.run_format.models import Event


def events_from_messages(messages: Iterable[Mapping[str, Any]]) -> list[Event]:
    return [event for message in messages for event in _events(message)]


def _events(message: Mapping[str, Any]) -> Iterator[Event]:
    content = message.get("content")
    if isinstance(content, list):
        content = "\n".join(
            part["text"] if isinstance(part, dict) and "text" in part else as_text(part) for part in content
        )
    if message.get("role") == "tool":
        yield {
            "type": "tool_result",
            "id": message.get("tool_call_id"),
            "name": message.get("name"),
            "content": content,
        }
        return
    if reasoning := message.get("reasoning_content") or message.get("reasoning"):
        yield {"type": "reasoning", "content": reasoning}
    if content or not message.get("tool_calls"):
        yield {"type": "message", "role": message.get("role"), "content": content}
    for call in message.get("tool_calls") or ():
        function = call.get("function") or call
        arguments = embedded_json(function.get("arguments"))
        yield {"type": "tool_call", "id": call.get("id"), "name": function.get("name"), "arguments": arguments}

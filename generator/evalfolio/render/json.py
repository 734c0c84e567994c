"""A document as JSON."""

from typing import Any

from evalfolio.files.jsonio import dump_json
from evalfolio.render.document import Document


def envelope(kind: str, data: Any, *, indent: bool = True) -> bytes:
    return dump_json({"schema": f"evalfolio.{kind}.v1", "data": data}, indent=indent) + b"\n"


def as_json(document: Document) -> str:
    return envelope(document.kind, document.data).decode()

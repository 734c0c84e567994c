"""What a variant answers."""

from dataclasses import dataclass, field
from typing import Any

from evalfolio.run_format.models import Event, ResultStatus, Usage


@dataclass(frozen=True, slots=True)
class Reply:
    """An output with what else is known about it. A Python variant may return this, or a dict with the same keys."""

    output: Any = None
    usage: Usage | None = None
    events: list[Event] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    """Whatever the variant reports about itself. Case detail shows it."""
    status: ResultStatus = "ok"
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    attachments: dict[str, str] = field(default_factory=dict)
    """Texts or `data:image/...` URIs, by name."""
    latency_s: float | None = None
    """Unstated: how long the call took."""

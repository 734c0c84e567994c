"""A sample's tokens and cost, with the judge's share apart."""

from collections.abc import Collection, Iterable
from typing import Any

from evalfolio.run_format.models import Usage

Counts = dict[str, Any]


def split_calls(events: Iterable[dict[str, Any]]) -> tuple[list[Counts], list[Counts]]:
    """The usage of each model call made while solving, and while scoring."""
    solving: list[Counts] = []
    scoring: list[Counts] = []
    calls = solving
    for event in events:
        kind = event.get("event")
        if kind == "model" and event.get("cache") != "read":
            calls.append((event.get("output") or {}).get("usage") or {})
        elif (kind, event.get("type")) in (("span_begin", "scorers"), ("step", "scorer")):
            calls = scoring
    return solving, scoring


def split_usage(sample: dict[str, Any], judges: Collection[str]) -> tuple[Usage | None, Usage | None]:
    """Inspect totals by model, so only the calls can tell a model's answers from its own grading of them."""
    solving, scoring = sample["calls"]
    if scoring:
        return _total(solving, len(solving)), _total(scoring, len(scoring))
    by_model = sample.get("model_usage") or {}
    graded = [] if solving else [model for model in by_model if model in judges]
    own = [counts for model, counts in by_model.items() if model not in graded]
    return _total(own, len(solving)), _total([by_model[model] for model in graded], 0)


def _total(parts: list[Counts], calls: int) -> Usage | None:
    usage: Usage = {"llm_calls": calls} if calls else {}
    if parts := [part for part in parts if part]:
        read, written, cached, cache_written = map(sum, zip(*map(_tokens, parts), strict=True))
        usage.update({"input_tokens": read, "output_tokens": written})
        if cached or cache_written:
            usage.update({"cached_tokens": cached, "cache_write_tokens": cache_written})
        if all(part.get("total_cost") is not None for part in parts):
            usage["cost_usd"] = sum(part["total_cost"] for part in parts)
    return usage or None


def _tokens(counts: Counts) -> tuple[int, int, int, int]:
    """Providers differ on whether input holds cached tokens, and output reasoning. The stated total tells."""
    read, written = counts.get("input_tokens") or 0, counts.get("output_tokens") or 0
    cached, cache_written = counts.get("input_tokens_cache_read") or 0, counts.get("input_tokens_cache_write") or 0
    reasoning, cache = counts.get("reasoning_tokens") or 0, cached + cache_written
    uncounted = (counts.get("total_tokens") or 0) - read - written
    if cache > read or uncounted in (cache, cache + reasoning):
        read, uncounted = read + cache, uncounted - cache
    if uncounted == reasoning:
        written += reasoning
    return read, written, cached, cache_written

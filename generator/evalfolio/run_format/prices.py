"""What tokens cost."""

from typing import Any, TypeVar, cast

from pydantic import BaseModel, ConfigDict, NonNegativeFloat

from evalfolio.run_format.models import Usage

Tokens = TypeVar("Tokens")
"""A number, or a numpy array of them."""

_SUMMED = ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens", "cost_usd", "llm_calls")


class Price(BaseModel):
    """US dollars per million tokens. Cached and cache-write tokens cost `input` unless they have their own price."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None

    def cost(
        self, input_tokens: Tokens, output_tokens: Any, cached_tokens: Any = 0, cache_write_tokens: Any = 0
    ) -> Tokens:
        """Dollars, for numbers or arrays alike. `input_tokens` includes the cached and cache-write tokens.

        NaN in gives NaN out, so pass 0 for cache counts that were not recorded.
        """
        cached = self.input if self.cached_input is None else self.cached_input
        written = self.input if self.cache_write is None else self.cache_write
        fresh = input_tokens - cached_tokens - cache_write_tokens
        fresh = fresh * (fresh > 0)  # Some tools count cached tokens apart from the input.
        dollars: Tokens = (
            fresh * self.input + cached_tokens * cached + cache_write_tokens * written + output_tokens * self.output
        ) / 1e6
        return dollars

    def cost_of(self, usage: Usage) -> float | None:
        """None where the tokens were not counted."""
        input_tokens, output_tokens = usage.get("input_tokens"), usage.get("output_tokens")
        if input_tokens is None or output_tokens is None:
            return None
        cached, written = usage.get("cached_tokens") or 0, usage.get("cache_write_tokens") or 0
        return self.cost(float(input_tokens), output_tokens, cached, written)

    def apply(self, usage: Usage) -> Usage:
        """With its cost at this price, if its tokens were counted."""
        cost = self.cost_of(usage)
        return usage if cost is None else {**usage, "cost_usd": cost}


def add_usage(*usages: Usage | None) -> Usage:
    """The sum. Where only some have a cost, it is the known part, and `unpriced_calls` counts the other calls."""
    total: dict[str, Any] = {}
    unpriced = 0
    for usage in usages:
        counts: dict[str, Any] = dict(usage or {})
        for key in _SUMMED:
            if counts.get(key) is not None:
                total[key] = total.get(key, 0) + counts[key]
        unpriced += counts.get("llm_calls" if counts.get("cost_usd") is None else "unpriced_calls") or 0
    if unpriced and "cost_usd" in total:
        total["unpriced_calls"] = unpriced
    return cast(Usage, total)

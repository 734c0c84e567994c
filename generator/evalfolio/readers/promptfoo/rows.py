"""A promptfoo row as a result."""

from collections.abc import Iterator
from dataclasses import dataclass
from sys import intern
from typing import Any, Self

from evalfolio.files.jsonio import as_text
from evalfolio.readers.documents import drop_empty
from evalfolio.readers.labels import public_settings
from evalfolio.readers.promptfoo.cases import Test, case_vars

PASS = "pass"
SCORE = "score"
FAILED_WITH_ERROR = 2

_ASSERTION_KEYS = ("type", "value", "metric", "weight", "threshold")


@dataclass(frozen=True, slots=True)
class Row:
    """What stays in memory of a row while its result waits in the spool."""

    column: int | None
    provider_id: str
    provider: str
    prompt: str
    position: int
    test: Test
    stored: int
    digest: str

    @classmethod
    def of(cls, row: dict[str, Any], stored: int, test: Test) -> Self:
        provider = row.get("provider") or {}
        if isinstance(provider, str):
            provider = {"id": provider}
        provider_id = intern(provider.get("id") or "")
        return cls(
            column=row.get("promptIdx"),
            provider_id=provider_id,
            provider=intern(provider.get("label") or provider_id),
            prompt=intern(prompt_label(row.get("prompt") or {})),
            position=row.get("testIdx", stored),
            test=test,
            stored=stored,
            digest=f"{test.variables} {row.get('score')} {row.get('latencyMs')}",
        )


def prompt_label(prompt: dict[str, Any]) -> str:
    label: str = prompt.get("label") or prompt.get("display") or ""
    return label


def metric_name(named_score: str) -> str:
    return f"{named_score} (named)" if named_score in (PASS, SCORE) else named_score


def to_result(row: dict[str, Any]) -> dict[str, Any]:
    response, grading = row.get("response") or {}, row.get("gradingResult") or {}
    checks = [check for check in grading.get("componentResults") or () if check]
    is_error = _is_error(row)
    latency, usage = _time_and_usage(row, response)
    return {
        "status": "error" if is_error else _status(response),
        "error": as_text(row.get("error") or response.get("error")) if is_error else None,
        "input": case_vars(row) or None,
        "prompt": (row.get("prompt") or {}).get("raw"),
        "output": response.get("output"),
        "scores": _scores(row),
        "reasons": _reasons(grading, checks),
        "latency_s": latency,
        "usage": usage,
        "grading_usage": _usage(grading.get("tokensUsed"), None),
        "metadata": _metadata(row.get("testCase") or {}, response, checks),
    }


def _status(response: dict[str, Any]) -> str:
    return "truncated" if response.get("finishReason") == "length" else "ok"


def _scores(row: dict[str, Any]) -> dict[str, Any]:
    named = {metric_name(name): score for name, score in (row.get("namedScores") or {}).items()}
    return {PASS: row["success"], SCORE: row.get("score"), **named}


def _time_and_usage(row: dict[str, Any], response: dict[str, Any]) -> tuple[float | None, dict[str, Any] | None]:
    """Unknown for a cached reply, whose time and cost are those of the cache."""
    if response.get("cached"):
        return None, None
    latency = None if row.get("latencyMs") is None else row["latencyMs"] / 1000
    return latency, _usage(response.get("tokenUsage"), response.get("cost", row.get("cost") or None))


def _metadata(test: dict[str, Any], response: dict[str, Any], checks: list[dict[str, Any]]) -> dict[str, Any]:
    notes = {
        "description": test.get("description"),
        "cached": response.get("cached") or None,
        "assertions": list(map(_assertion, checks)),
    }
    return public_settings(test.get("metadata") or {}) | drop_empty(notes)


def _is_error(row: dict[str, Any]) -> bool:
    """`error` is filled for failed assertions too."""
    if row.get("failureReason"):
        return bool(row["failureReason"] == FAILED_WITH_ERROR)
    response = row.get("response") or {}
    is_ungraded = not row["success"] and not row.get("gradingResult")
    return bool(response.get("error")) or (is_ungraded and ("score" in row or response.get("output") is None))


def _assertion(check: dict[str, Any]) -> dict[str, Any]:
    """Not the whole assertion, which may hold a judge's provider with its key."""
    assertion = check.get("assertion") or {}
    stated = {key: assertion[key] for key in _ASSERTION_KEYS if key in assertion}
    return stated | {"pass": check.get("pass"), "score": check.get("score")}


def _reasons(grading: dict[str, Any], checks: list[dict[str, Any]]) -> dict[str, str]:
    lines: dict[str, list[str]] = {PASS: [as_text(grading.get("reason"))]}
    for metric, line in _explain(checks):
        lines.setdefault(metric, []).append(line)
    return drop_empty({metric: "\n".join(found) for metric, found in lines.items()})


def _explain(checks: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for check in checks:
        assertion = check.get("assertion") or {}
        outcome = "passed" if check.get("pass") else "failed"
        line = f"{assertion.get('type', 'assertion')} {outcome}"
        if check.get("reason") not in (None, "", "Assertion passed"):
            line += f": {as_text(check['reason'])}"
        yield SCORE, line
        if assertion.get("metric"):
            yield metric_name(assertion["metric"]), line


def _usage(tokens: dict[str, Any] | None, cost: float | None) -> dict[str, Any] | None:
    usage: dict[str, Any] = {"cost_usd": cost}
    if tokens and (tokens.get("prompt") or tokens.get("completion")):
        read, written = tokens.get("prompt") or 0, tokens.get("completion") or 0
        details = tokens.get("completionDetails") or {}
        if tokens.get("total") == read + written + (details.get("reasoning") or 0):
            written = tokens["total"] - read
        usage |= {
            "input_tokens": read,
            "output_tokens": written,
            "cached_tokens": details.get("cacheReadInputTokens") or None,
            "cache_write_tokens": details.get("cacheCreationInputTokens") or None,
            "llm_calls": tokens.get("numRequests") or None,
        }
    return drop_empty(usage) or None

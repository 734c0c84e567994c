"""The JSON report of personal_agent_eval: one row for each model and case, with repetitions already merged."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from evalfolio.readers.base import RawRun
from evalfolio.readers.documents import drop_empty, pick
from evalfolio.readers.personal_agent_eval.common import (
    STATUSES,
    Campaign,
    make_header,
    read_scores,
    read_usage,
)
from evalfolio.run_format.models import Reported


def read_report(report: dict[str, Any]) -> Iterator[RawRun]:
    rows = defaultdict(list)
    for row in report["case_results"]:
        rows[row["model_id"]].append(row)
    summaries = {summary["model_id"]: summary for summary in report.get("model_summaries") or ()}
    grader = next(filter(None, (row.get("evaluation_fingerprint") for row in report["case_results"])), None)
    campaign = Campaign(report["suite_id"], report.get("run_profile_id"), report.get("evaluation_profile_id"), grader)
    for position, model in enumerate(sorted(rows)):
        results = [_read_row(row) for row in rows[model]]
        header = make_header(
            campaign,
            model,
            position,
            results,
            reported=_read_reported(summaries.get(model, {})),
            settings=drop_empty({"run_profile": campaign.run_profile}),
        )
        yield RawRun(header, results)


def _read_reported(summary: dict[str, Any]) -> dict[str, Reported]:
    means = drop_empty(read_scores(summary.get("average_final_score"), summary.get("average_dimensions")))
    note = "personal_agent_eval rounds to five decimals."
    return {name: Reported(mean=mean, n=summary.get("scored_case_count"), note=note) for name, mean in means.items()}


def _read_row(row: dict[str, Any]) -> dict[str, Any]:
    actions = {"run": row.get("run_action"), "grading": row.get("evaluation_action")}
    status = row.get("run_status")
    was_run = status == "mixed" or row.get("final_score") is not None
    return {
        "case": row["case_id"],
        "status": STATUSES.get(status or "", "ok" if was_run else "skipped"),
        "scores": read_scores(row.get("final_score"), row.get("final_dimensions")),
        "latency_s": row.get("run_latency_seconds"),
        "usage": _read_stated_usage(row.get("run_usage") or {}),
        "grading_usage": _read_stated_usage(row.get("evaluation_usage") or {}),
        "warnings": row.get("warnings"),
        "reused": [stage for stage, action in actions.items() if action in ("reused", "final_recomputed")],
        "fingerprints": drop_empty({"run": row.get("run_fingerprint"), "grading": row.get("evaluation_fingerprint")}),
        "metadata": pick(row, "run_status", "evaluation_status", "run_action", "evaluation_action", "runner_type"),
    }


def _read_stated_usage(usage: dict[str, Any]) -> dict[str, Any]:
    """The report writes 0 for what it does not know."""
    has_tokens = usage.get("input_tokens") or usage.get("output_tokens")
    return read_usage([usage] if has_tokens else [], usage.get("cost_usd") or None)

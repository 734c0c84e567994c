"""The JSON and CSV of the report on one run."""

from collections.abc import Iterator
from typing import Any

from evalfolio.render import phrases
from evalfolio.render.numbers import rounded
from evalfolio.reports.agreement.document import agreement_json
from evalfolio.reports.listing.document import run_entry
from evalfolio.run_format.store import header_data
from evalfolio.runs.run import Run
from evalfolio.runs.summary import MetricSummary, Total
from evalfolio.stats.spread import Spread


def report_data(run: Run) -> dict[str, Any]:
    summary = run.summary
    tags = dict.fromkeys(tag for metric in summary.metrics.values() for tag in metric.cohorts)
    return run_entry(run) | {
        "metrics": {name: _metric_data(metric) for name, metric in summary.metrics.items()},
        "mean_pass_rate": rounded(summary.mean_pass_rate),
        "statuses": summary.statuses,
        "cohorts": [{"tag": tag, "metrics": _cohort_data(run, tag)} for tag in tags],
        "cost": _total_data(summary.cost, "usd") | {"estimated": summary.cost_is_estimated},
        "grading_cost": _total_data(summary.grading_cost, "usd"),
        "usage": {
            name: summary.total(run.columns.measure(name)).value
            for name in (
                "input_tokens",
                "output_tokens",
                "cached_tokens",
                "llm_calls",
                "grading_input_tokens",
                "grading_output_tokens",
            )
        },
        "latency_s": spread_data(summary.latency, "seconds"),
        "reviews": {
            "reviewed": len(run.reviewed),
            "changed": sum(each.is_changed for each in run.reviewed),
            "disputed": sum(each.is_disputed for each in run.reviewed),
            "stale": run.stale_reviews,
            "reviewers": sorted({review.reviewer for each in run.reviewed for review in each.reviews}),
        },
        "agreement": agreement_json(run),
        "header": header_data(run.header),
    }


def spread_data(spread: Spread | None, unit: str = "score") -> dict[str, Any] | None:
    if spread is None:
        return None
    figures = {name: rounded(getattr(spread, name), unit) for name in ("mean", "median", "std", "min", "max", "p95")}
    return {"n": spread.n, **figures, "p50": figures["median"]}


def _metric_data(metric: MetricSummary) -> dict[str, Any]:
    scale = metric.scale
    return phrases.estimate_data(metric.estimate) | {
        "scored": metric.scored,
        "unscored": metric.unscored,
        "at_worst": rounded(metric.at_worst),
        "as_graded": rounded(metric.as_graded.mean) if metric.as_graded else None,
        "range": scale.range,
        "threshold": scale.threshold,
        "direction": "lower" if scale.lower_is_better else "higher",
        "dimension": scale.dimension,
        "pass_rate": phrases.estimate_data(metric.pass_rate) if metric.pass_rate.mean is not None else None,
        "results": spread_data(metric.spread),
        "histogram": [{"low": bucket.low, "high": bucket.high, "count": bucket.count} for bucket in metric.histogram],
        "pass_at_k": [
            {"k": k, "n": any_pass.n, "pass_at_k": rounded(any_pass.mean), "pass_hat_k": rounded(all_pass.mean)}
            for k, (any_pass, all_pass) in metric.pass_at_k.items()
        ],
        "reported": metric.reported.model_dump(exclude_defaults=True) if metric.reported else None,
    }


def _cohort_data(run: Run, tag: str) -> dict[str, Any]:
    return {
        name: phrases.estimate_data(metric.cohorts[tag]) | {"pass_rate": rounded(metric.cohort_pass_rate(tag))}
        for name, metric in run.summary.metrics.items()
        if tag in metric.cohorts
    }


def _total_data(total: Total, unit: str) -> dict[str, Any]:
    return {"total": rounded(total.value, unit), "known": total.known, "of": total.of}


def report_records(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    overall: dict[str, Any] = {"tag": None, "metrics": data["metrics"]}
    for cohort in [overall, *data["cohorts"]]:
        for name, figures in cohort["metrics"].items():
            keys = ("n", "mean", "stderr", "low", "high", "scored", "unscored", "at_worst")
            yield {"run": data["id"], "cohort": cohort["tag"], "metric": name} | {key: figures.get(key) for key in keys}

"""eval-harness for Laravel: reports, adversarial manifests and online trends, bare or as its API wraps them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import as_text, read_json
from evalfolio.readers.base import Candidate, Claim, RawRun, ReadOptions
from evalfolio.readers.documents import add_known, as_id, drop_empty, peek_object, pick
from evalfolio.run_format.models import Category, Day, Header, Metric, Monitor, Reported, Source
from evalfolio.run_format.names import stable_id

_FORMAT = "eval-harness"
_REPORT = "eval-harness.report.v1"
_MANIFEST = "eval-harness.adversarial-runs.v1"
_MARKER = r'schema(_version)?"\s*:\s*"eval-harness\.|"metric_distributions"|"is_untagged"|"points"'
_TELLING_KEYS = ({"metric_distributions", "dataset"}, {"adversarial", "cohorts"}, {"dataset", "threshold", "points"})
_ROWS_HEADER = b"sample_id,tags,metric,score,error,details"
# Words of a file or folder name that say nothing of what was tested: the tool's own, dates, counters and hashes.
_FILLER = re.compile(
    r"(runs?|reports?|manifests?|results?|evals?|harness|latest|[\dtz]+)\d*|(?=.*\d)([0-9a-f]{7,}|[0-9a-z]{26})"
)
_POOLED = "eval-harness pools all scored repetitions, so a case with more of them weighs more."


def claim(candidate: Candidate, options: ReadOptions) -> Claim | None:
    document = peek_object(candidate, _MARKER)
    versions = (as_text(document.get(key)) for key in ("schema_version", "dataset_schema_version"))
    is_ours = (
        any(version.startswith("eval-harness.") for version in versions)
        or any(keys <= document.keys() for keys in _TELLING_KEYS)
        or (document.keys() & {"data", "manifest"} and b'"eval-harness.' in candidate.head)
        or _is_side_file(candidate)
    )
    return Claim([candidate.path]) if is_ours else None


def _is_side_file(candidate: Candidate) -> bool:
    """`rows.csv` and the gate's verdicts state no schema, and would pass for tables of results."""
    opening = candidate.head[:300]
    is_gate_verdict = b'"current_run_id"' in opening and b'"baseline_run_id"' in opening
    return is_gate_verdict or _ROWS_HEADER in opening[:64].replace(b'"', b"")


def read(claim: Claim, options: ReadOptions) -> Iterator[RawRun]:
    """Diffs, `rows.csv`, batch progress and datasets are not runs, and give nothing."""
    path = claim.files[0]
    if _is_side_file(Candidate(path)):
        return
    document = _unwrap(read_json(path))
    version = as_text(document.get("schema_version"))
    if version == _REPORT:
        yield _read_report(document, path)
    elif version == _MANIFEST:
        yield from (_read_manifest_entry(entry, document["manifest"], path) for entry in document["runs"])
    elif "threshold" in document and "points" in document:
        yield _read_online_trend(document)
    elif "macro_f1" in document or version.startswith(("eval-harness.report.", "eval-harness.adversarial-runs.")):
        raise ArtifactError(f"{path}: schema_version is {version[:60]!r}. evalfolio reads {_REPORT} and {_MANIFEST}.")


def _unwrap(document: dict[str, Any]) -> dict[str, Any]:
    if not as_text(document.get("schema_version")).startswith("eval-harness.report-api."):
        return document
    data = document["data"]
    if not isinstance(data, dict):
        return {}
    return next((data[key] for key in ("report", "manifest") if isinstance(data.get(key), dict)), data)


def _guess_variant(dataset: str, *names: str) -> str:
    """The first name that says more than the dataset and a date or number, so `run-1` and `run-2` form one series."""
    for name in names:
        words = re.findall(r"[^\W_]+", name.lower().replace(dataset.lower(), ""))
        if not all(_FILLER.fullmatch(word) for word in words):
            return name
    return "default"


def _name_folder(path: Path, dataset: str) -> str:
    folder = path.resolve().parent
    return folder.parent.name if folder.name == dataset else folder.name


def _read_summary(summary: dict[str, Any], variant: str, remarks: list[str], **fields: Any) -> Header:
    """What a report and its manifest entry both hold, so that the two get one id."""
    metrics = summary["metrics"] or {}
    categories = (summary.get("adversarial") or {}).get("categories") or []
    times = [round(float(summary.get(key) or 0), 3) for key in ("started_at", "finished_at")]
    means = {name: round(float(figures["mean"]), 6) for name, figures in metrics.items()}
    return Header(
        id=stable_id(summary["dataset"], _FORMAT, summary["dataset"], times, means),
        suite=summary["dataset"],
        variant=variant,
        started_at=summary.get("started_at"),
        finished_at=summary.get("finished_at"),
        metrics={name: Metric(range=(0, 1), threshold=0.5) for name in metrics},
        categories=[Category(**_read_category(category)) for category in categories],
        source=Source(format=_FORMAT, version="1", remarks=remarks, guessed=["variant"]),
        **fields,
    )


def _read_category(category: dict[str, Any]) -> dict[str, Any]:
    return pick(category, "category", "label", "severity") | {"frameworks": category.get("compliance_frameworks") or []}


def _read_figures(metrics: Any, **extra: Any) -> dict[str, Reported]:
    return {
        name: Reported(**pick(figures, "mean", "pass_rate", "p50", "p95"), **extra)
        for name, figures in (metrics or {}).items()
    }


def _read_manifest_entry(entry: dict[str, Any], manifest: str, path: Path) -> RawRun:
    cohorts = {
        f"category:{category['category']}": _read_figures(category.get("metrics"), n=category.get("sample_count"))
        for category in (entry.get("adversarial") or {}).get("categories") or ()
    }
    failures = entry.get("total_failures")
    remarks = [f"Metric errors left out of the stated figures: {failures}."] if failures else []
    header = _read_summary(
        entry,
        _guess_variant(entry["dataset"], _name_folder(path, entry["dataset"])),
        remarks,
        manifest=manifest,
        reported=_read_figures(entry["metrics"], n=entry.get("total_samples")),
        reported_cohorts=cohorts,
    )
    return RawRun(header)


def _read_online_trend(trend: dict[str, Any]) -> RawRun:
    days = [Day.model_validate(point, extra="ignore") for point in trend["points"]]
    total = sum(day.total for day in days)
    rate = sum(day.passed for day in days) / total if total else None
    header = Header(
        id=stable_id(f"{trend['dataset']}-online", _FORMAT, trend["dataset"], [day.model_dump() for day in days]),
        suite=trend["dataset"],
        variant="online",
        primary_metric="pass",
        metrics={"pass": Metric(range=(0, 1))},
        reported={"pass": Reported(mean=rate, pass_rate=rate, n=total)},
        monitor=Monitor(threshold=trend["threshold"], days=days),
        source=Source(format=_FORMAT, version="1"),
    )
    return RawRun(header)


def _read_report(report: dict[str, Any], path: Path) -> RawRun:
    dataset, samples, budget = report["dataset"], report["samples"], report.get("budget") or {}
    scored = {name for sample in samples for name in sample.get("scores") or ()}
    # A metric without any score is stated as 0, which is no figure at all.
    figures = {name: stated for name, stated in (report["metrics"] or {}).items() if name in scored}
    header = _read_summary(
        report,
        _guess_variant(dataset, path.stem, _name_folder(path, dataset)),
        list(_remark_on_spend(report)),
        status="interrupted" if budget.get("halted") else "complete",
        reported=_read_figures(figures, note=_POOLED),
    )
    return RawRun(header, _read_results(report))


def _remark_on_spend(report: dict[str, Any]) -> Iterator[str]:
    budget = report.get("budget") or {}
    if budget.get("halted"):
        yield f"The budget stopped this run: {budget.get('reason') or 'its limit was reached'}."
    stated = (report.get("cost") or {}).get("total_usd") or (report.get("usage") or {}).get("cost_usd") or 0
    itemised = sum(_read_grading_usage(sample).get("cost_usd", 0) for sample in report["samples"])
    if stated - itemised > 1e-6:
        yield (
            f"eval-harness states a grading cost of ${stated:.6f}, but its rows hold ${itemised:.6f}: "
            "rows omit failed metrics and costs worked out from prices."
        )


def _read_results(report: dict[str, Any]) -> Iterator[dict[str, Any]]:
    errors: defaultdict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for failure in report.get("failures") or ():
        errors[as_id(failure["sample_id"]), failure.get("repetition") or 0][failure["metric"]] = failure["error"]
    for sample in report["samples"]:
        yield _read_result(sample, errors.pop((str(sample["id"]), sample.get("repetition") or 0), {}))
    for (case, repetition), failed in errors.items():
        yield _read_result({"id": case, "repetition": repetition}, failed)


def _read_result(sample: dict[str, Any], errors: dict[str, str]) -> dict[str, Any]:
    scores, details = sample.get("scores") or {}, _read_details(sample)
    trajectory = sample.get("trajectory") or {}
    return {
        "case": sample["id"],
        "repetition": sample.get("repetition"),
        # A report holds neither input nor expected answer; the hash of the two still tells an edited case.
        "input": pick(sample, "row_hash") or None,
        "output": sample.get("actual_output"),
        "scores": dict.fromkeys(errors) | {name: score["score"] for name, score in scores.items()},
        "reasons": _read_reasons(details) | errors,
        "warnings": [f"{name} could not be scored: {error}" for name, error in errors.items()] or None,
        "tags": sample.get("tags"),
        "adversarial": _read_category(sample["adversarial"]) if sample.get("adversarial") else None,
        "grading_usage": _read_grading_usage(sample) or None,
        "events": _read_tool_calls(trajectory) or None,
        "metadata": drop_empty({"details": details, **pick(trajectory, "steps", "pending_approvals")}) or None,
    }


def _read_reasons(details: dict[str, dict[str, Any]]) -> dict[str, str]:
    reasons = {name: detail.get("reason") or detail.get("judge_reason") for name, detail in details.items()}
    return {name: as_text(reason) for name, reason in reasons.items() if reason}


def _read_tool_calls(trajectory: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"type": "tool_call", **pick(call, "name", "arguments")} for call in trajectory.get("tool_calls") or ()]


def _read_details(sample: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """PHP writes an empty map as an empty list."""
    scores = sample.get("scores") or {}
    return {name: score["details"] for name, score in scores.items() if isinstance(score.get("details"), dict)}


def _read_grading_usage(sample: dict[str, Any]) -> dict[str, Any]:
    calls = [detail["usage"] for detail in _read_details(sample).values() if detail.get("usage")]
    if not calls:
        return {}
    names = {"input_tokens": "prompt_tokens", "output_tokens": "completion_tokens", "cost_usd": "cost_usd"}
    totals = {ours: add_known(*(call.get(theirs) for call in calls)) for ours, theirs in names.items()}
    return drop_empty(totals) | {"llm_calls": len(calls)}

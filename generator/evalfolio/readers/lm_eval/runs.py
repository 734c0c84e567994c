"""Tasks and groups as runs."""

import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from evalfolio.readers.base import RawRun
from evalfolio.readers.lm_eval.files import stamp_of, task_of
from evalfolio.readers.lm_eval.report import CORPUS_METRICS, Report
from evalfolio.readers.lm_eval.samples import Samples
from evalfolio.run_format.models import Header, Reported, Source
from evalfolio.run_format.names import stable_id

_FORMAT = "lm-eval"
_OVER_CORPUS = "The harness works this out over the whole corpus, so it has no score for each case."
_OVER_GROUP = (
    "The harness pools its tasks' standard errors, and averages the tasks' means unless the group is weighted by size; "
    "here every case counts the same."
)


def task_run(report: Report, task: str, samples: Samples | None) -> RawRun:
    planned = report.count_cases(task)
    scored = _list_scored(report, task, samples) if samples else []
    remarks = _remark_on_count(task, len(samples.documents), planned) if samples else []
    notes = {}
    for name in report.figures[task] if samples else ():
        if not report.is_mean(task, name) and name not in scored:
            notes[name] = _OVER_CORPUS
        else:
            notes[name] = " ".join(remarks) or "The samples file does not hold the scores that the harness averaged."
    header = _to_header(report, task, [task], scored, planned, notes, remarks)
    return RawRun(header, samples.to_results(scored) if samples else ())


def group_run(report: Report, group: str, samples: dict[str, Samples]) -> RawRun:
    descendants = report.list_descendants(group)
    tasks = [name for name in descendants if not report.list_members(name)]
    stated = report.figures[group]
    scored = _list_scored_by_task(report, group, tasks, samples)
    planned = _count_all_cases(report, tasks)
    found = sum(len(samples[task].documents) for task in scored)
    remarks = _remark_on_count(group, found, planned) if found else []
    notes = dict.fromkeys(stated, " ".join(remarks) or _OVER_GROUP) if found else {}
    metrics = [name for name in stated if any(name in names for names in scored.values())]
    header = _to_header(report, group, tasks, metrics, planned, notes, remarks)
    with_figures = {name: report.figures[name] for name in descendants if report.figures.get(name)}
    parts = {"includes": list(with_figures), "reported_cohorts": {} if found else with_figures}
    return RawRun(header.model_copy(update=parts), _group_results(scored, samples, descendants))


def lone_samples_run(path: Path, samples: Samples) -> RawRun:
    means = samples.compute_means()
    metrics = [name for name in means if name.partition(",")[0] not in CORPUS_METRICS]
    evidence = [(case, document.scores, document.reasons) for case, document in samples.documents.items()]
    header = Header(
        id=stable_id(_FORMAT, stamp_of(path), evidence),
        suite=task_of(path),
        variant=_guess_model(path),
        started_at=_read_stamp(path),
        primary_metric=next(iter(metrics), None),
        source=Source(format=_FORMAT, guessed=["suite", "variant"]),
    )
    return RawRun(header, samples.to_results(metrics))


def _list_scored(report: Report, task: str, samples: Samples) -> list[str]:
    """The metrics whose stated figure is the mean of the samples' numbers, by the task's word or in fact."""
    stated = report.figures[task]
    means = samples.compute_means()
    return [
        name
        for name in dict.fromkeys([*stated, *means])
        if name in means
        and (report.is_mean(task, name) or (name in stated and math.isclose(stated[name].mean or 0, means[name])))
    ]


def _list_scored_by_task(
    report: Report, group: str, tasks: list[str], samples: dict[str, Samples]
) -> dict[str, list[str]]:
    """For each task whose samples hold any, the metrics that the group states too."""
    scored = {}
    for task in tasks:
        metrics = _list_scored(report, task, samples[task]) if task in samples else []
        if shared := [name for name in metrics if name in report.figures[group]]:
            scored[task] = shared
    return scored


def _count_all_cases(report: Report, tasks: list[str]) -> int | None:
    """Unknown if any task's count is."""
    counts = [report.count_cases(task) for task in tasks]
    return sum(filter(None, counts)) if counts and all(counts) else None


def _group_results(
    scored: dict[str, list[str]], samples: dict[str, Samples], groups_above: dict[str, list[str]]
) -> Iterator[dict[str, Any]]:
    for task, metrics in scored.items():
        for result in samples[task].to_results(metrics):
            yield result | {"case": f"{task}/{result['case']}", "tags": [*groups_above[task], task]}


def _remark_on_count(suite: str, found: int, planned: int | None) -> list[str]:
    if planned is None or found >= planned:
        return []
    return [f"The samples of {suite} hold {found:,} of the {planned:,} cases that the harness scored."]


def _to_header(
    report: Report,
    name: str,
    tasks: list[str],
    scored: list[str],
    planned: int | None,
    notes: dict[str, str],
    remarks: list[str],
) -> Header:
    document, stated = report.document, report.figures[name]
    metrics = list(dict.fromkeys([*report.list_metrics(name, tasks), *scored]))
    reported = {
        metric: Reported(mean=figure.mean, stderr=figure.stderr, n=planned, note=notes.get(metric, ""))
        for metric, figure in stated.items()
    }
    return Header(
        id=stable_id(
            (report.model or _FORMAT).rpartition("/")[2],
            name,
            report.model,
            document.get("date"),
            document["results"][name],
        ),
        suite=name,
        variant=report.model or _guess_model(report.path),
        started_at=document.get("date") or _read_stamp(report.path),
        planned=planned,
        primary_metric=next((metric for metric in metrics if metric in scored or not scored), None),
        metrics={metric: report.describe_metric(name, metric) for metric in metrics},
        reported=reported,
        settings=report.describe_settings(name, tasks),
        source=Source(
            format=_FORMAT,
            version=document.get("lm_eval_version"),
            remarks=remarks,
            guessed=[] if report.model else ["variant"],
        ),
    )


def _guess_model(path: Path) -> str:
    return path.resolve().parent.name.replace("__", "/") or path.stem


def _read_stamp(path: Path) -> datetime | None:
    day, _, time = (stamp_of(path) or "").partition("T")
    return datetime.fromisoformat(f"{day}T{time.replace('-', ':')}") if day else None

"""A Harness Lab experiment as one run for each variant. What it calls a run is a result here."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from evalfolio.readers.base import RawRun
from evalfolio.readers.documents import drop_empty, pick
from evalfolio.readers.harness_lab.results import read_result
from evalfolio.readers.labels import public_settings
from evalfolio.run_format.models import ExperimentSettings, Header, Metric, Reported, RunStatus, Source
from evalfolio.run_format.names import stable_id

_STATUSES: dict[str, RunStatus] = {"completed": "complete", "failed": "failed"}
_POOLED = "Harness Lab pools all verified attempts, so a case with more of them weighs more."


def read_experiment(document: dict[str, Any]) -> Iterator[RawRun]:
    tasks = {task["id"]: task for task in document["tasks"]}
    places = {case: place for place, case in enumerate(tasks)}
    attempts: dict[str, list[dict[str, Any]]] = {variant["id"]: [] for variant in document["variants"]}
    for attempt in sorted(document["runs"], key=lambda attempt: (places[attempt["task"]], attempt["repetition"])):
        attempts[attempt["variant"]].append(attempt)
    suite_folder = _find_suite_folder(document["experiment"])
    for position, variant in enumerate(document["variants"]):
        own = attempts[variant["id"]]
        ended = (attempt for attempt in own if attempt["status"] not in ("pending", "running"))
        results = (read_result(attempt, tasks[attempt["task"]], suite_folder) for attempt in ended)
        yield RawRun(_read_header(document, position, own), results)


def _find_suite_folder(experiment: dict[str, Any]) -> str | None:
    path = PurePosixPath((experiment.get("suite_path") or "").replace("\\", "/"))
    return str(path.parent) if path.parent.name else None


def _read_header(document: dict[str, Any], position: int, attempts: list[dict[str, Any]]) -> Header:
    experiment, variant = document["experiment"], document["variants"][position]
    observed = {key: value for attempt in attempts for key, value in _read_observed(attempt).items()}
    return Header(
        id=stable_id(variant["id"], experiment["id"], variant["id"]),
        suite=experiment["suite_name"],
        variant=variant["id"],
        started_at=experiment.get("created_at"),
        finished_at=experiment.get("finished_at"),
        status=_STATUSES.get(experiment.get("status", "completed"), "interrupted"),
        planned=max(len(attempts), len(document["tasks"]) * int(experiment.get("repetitions") or 1)),
        primary_metric="pass",
        metrics={"pass": Metric(range=(0, 1)), "score": Metric(range=(0, 1))},
        reported=_read_reported((document.get("aggregates") or {}).get(variant["id"]) or {}),
        experiment=_read_membership(document, position),
        notes=variant.get("description") or "",
        settings=_read_settings(variant),
        hashes=drop_empty(
            {
                "config": variant.get("config_hash"),
                "bundle": variant.get("harness_hash"),
                "environment": experiment.get("environment_hash"),
            }
        ),
        environment=public_settings(experiment.get("environment") or {})
        | pick(experiment, "harnesslab_version", "harnesslab_commit", "parallelism")
        | observed,
        source=Source(format="harness-lab", version=experiment.get("harnesslab_version")),
    )


def _read_observed(attempt: dict[str, Any]) -> dict[str, Any]:
    record = attempt.get("reproducibility") or {}
    return pick(record, "model_resolved", "cli_version", "parser_version", "metrics_version")


def _read_reported(aggregate: dict[str, Any]) -> dict[str, Reported]:
    means = {"pass": aggregate.get("success_rate"), "score": (aggregate.get("score") or {}).get("mean")}
    return {
        name: Reported(mean=mean, n=aggregate.get("n_valid"), note=_POOLED) for name, mean in drop_empty(means).items()
    }


def _read_settings(variant: dict[str, Any]) -> dict[str, Any]:
    bundle = variant.get("harness") or {}
    return drop_empty(
        {
            **public_settings((variant.get("config") or {}).get("options") or {}),
            **pick(variant, "runner", "model", "model_provider", "harness_version", "skill_version"),
            **public_settings(pick(variant, "context_policy", "tool_policy")),
            "bundle": bundle.get("name"),
            "bundle_files": [file["path"] for file in bundle.get("files") or ()],
        }
    )


def _read_membership(document: dict[str, Any], position: int) -> ExperimentSettings:
    experiment = document["experiment"]
    name = experiment.get("name") or ""
    if sweep := document.get("sweep"):
        kind, settings = "sweep", _read_sweep(sweep)
    elif ablation := document.get("ablation"):
        kind, settings = "ablation", ablation
    else:
        kind, settings = "grow" if re.fullmatch(r".+/\w+/v\d+", name) else "plain", {}
    factors = document["variants"][position].get("factors") or {}
    return ExperimentSettings.model_validate(
        {
            "id": experiment["id"],
            "name": name,
            "kind": kind,
            "description": experiment.get("description") or "",
            "settings": settings,
            "position": position,
            "factors": {factor: str(level) for factor, level in factors.items()},
        }
    )


def _read_sweep(sweep: dict[str, Any]) -> dict[str, Any]:
    """The base variant and each level hold a runner's options, which can include keys."""
    factors = {
        factor: {level: _screen(options) for level, options in levels.items()}
        if isinstance(levels, dict)
        else [_screen(level) for level in levels]
        for factor, levels in (sweep.get("factors") or {}).items()
    }
    return sweep | {"base_variant": _screen(sweep.get("base_variant")), "factors": factors}


def _screen(options: Any) -> Any:
    return public_settings(options) if isinstance(options, dict) else options

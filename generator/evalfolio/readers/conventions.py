"""What is peculiar to one tool's runs after they have been read, even to copies that were imported long ago."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

_HARNESS_LAB_KEYS = {
    "per": ("workload_by",),
    "holdout": ("holdout_tasks",),
    "metric": ("verdict_metric",),
    "minimise": ("objective", "minimize"),
    "tie_breaker": ("objective", "tie_breaker"),
    "min_pass_rate": ("objective", "require", "min_pass_rate"),
    "min_results": ("objective", "require", "min_valid_runs"),
}
_HARNESS_LAB_WORDS = {
    "task": "case",
    "pass_rate": "pass",
    "anytime": "improve_anytime",
    "wall_time": "latency",
    "wall_time_seconds": "latency",
    "total_tokens": "tokens",
    # Measures that results do not carry here can only have broken ties.
    "tool_calls": "llm_calls",
    "files_changed": "latency",
}


@dataclass(frozen=True)
class SweepMethod:
    """How a tool measures a sweep's configurations. Its pick is reproduced by measuring them the same way."""

    tool: str
    average: Literal["mean", "median"]
    """Of what results spend."""
    counts_missing: bool
    """Missing results count as failures, unscored ones as spending, and a missing price makes the spend unknown.
    Otherwise all of these are left out."""
    pools_repetitions: bool
    """The pass rate is over results, not over cases."""
    mixes_estimates: bool
    """An estimate stands in for any one missing charge. Otherwise estimates count only if nothing was charged."""


OWN_SWEEP_METHOD = SweepMethod("evalfolio", "mean", counts_missing=True, pools_repetitions=False, mixes_estimates=True)
_HARNESS_LAB_METHOD = SweepMethod(
    "Harness Lab", "median", counts_missing=False, pools_repetitions=True, mixes_estimates=False
)


@dataclass(frozen=True)
class Conventions:
    experiment_settings: Callable[[Mapping[str, Any]], dict[str, Any]] = dict
    """A sweep's or ablation's settings under evalfolio's keys."""
    sweep_method: SweepMethod = OWN_SWEEP_METHOD
    names_in_path: Callable[[Path], list[str]] = lambda path: []
    """Other names by which users know the run that a file holds."""
    on_mean_pass_rate: str = ""
    """What the tool's users should know about the mean of the metrics' pass rates."""


def _from_harness_lab(settings: Mapping[str, Any]) -> dict[str, Any]:
    ours = dict(settings)
    for name, keys in _HARNESS_LAB_KEYS.items():
        value: Any = settings
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        if value is not None:
            ours[name] = value
    return {name: _HARNESS_LAB_WORDS.get(each, each) if isinstance(each, str) else each for name, each in ours.items()}


def _submission_folders(path: Path) -> list[str]:
    """SWE-bench keeps each submission in a folder whose name starts with its date."""
    return [folder.name for folder in path.parents[:2] if folder.name[:8].isdecimal()]


_BY_FORMAT = {
    "eval-harness": Conventions(on_mean_pass_rate="eval-harness calls this macro-F1, although it is no F1 score."),
    "harness-lab": Conventions(experiment_settings=_from_harness_lab, sweep_method=_HARNESS_LAB_METHOD),
    "swebench": Conventions(names_in_path=_submission_folders),
}


def conventions_of(source_format: str) -> Conventions:
    return _BY_FORMAT.get(source_format) or Conventions()

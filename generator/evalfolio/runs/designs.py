"""The settings that a sweep or ablation is judged by, whether a suite file or another tool's export gave them."""

from collections.abc import Mapping
from typing import Any, Final, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evalfolio.errors import ArtifactError
from evalfolio.run_format.models import ExperimentSettings, describe_invalid

Spend = Literal["cost", "tokens", "latency", "llm_calls"]

FULL: Final = "full"
MINIMAL: Final = "minimal"
WITHOUT: Final = "without:"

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


class Design(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    metric: str | None = None
    """What verdicts are about. Unstated: the primary metric."""


class SweepRule(Design):
    per: Literal["suite", "tag", "case"] = "suite"
    """What gets a recommendation of its own."""
    min_pass_rate: float = Field(1.0, ge=0, le=1)
    min_results: int | None = Field(None, ge=1)
    """Scored results that a configuration needs in a workload. Unstated: all of them."""
    minimise: Spend = "cost"
    tie_breaker: Spend = "latency"
    baseline: dict[str, Any] = {}
    """The level of each factor in the configuration that is in use today."""


class SweepDesign(SweepRule):
    holdout: list[str] = []
    """Cases that take no part in the choice."""


class AblationDesign(Design):
    components: list[str] = []


Chosen = TypeVar("Chosen", bound=Design)


def read_design(kind: type[Chosen], experiment: ExperimentSettings, source_format: str) -> Chosen:
    settings = _from_harness_lab(experiment.settings) if source_format == "harness-lab" else experiment.settings
    try:
        return kind.model_validate({key: value for key, value in settings.items() if value is not None})
    except ValidationError as error:
        raise ArtifactError(
            f"experiment {experiment.id}: settings.{describe_invalid(error)}. Correct that key in its runs."
        ) from None


def _from_harness_lab(settings: Mapping[str, Any]) -> dict[str, Any]:
    ours = dict(settings)
    for name, keys in _HARNESS_LAB_KEYS.items():
        value: Any = settings
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        if value is not None:
            ours[name] = value
    return {name: _HARNESS_LAB_WORDS.get(each, each) if isinstance(each, str) else each for name, each in ours.items()}

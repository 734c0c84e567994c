"""The settings that a sweep or ablation is judged by, whether a suite file or another tool's export gave them."""

from typing import Any, Final, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evalfolio.errors import ArtifactError
from evalfolio.readers.conventions import conventions_of
from evalfolio.run_format.models import ExperimentSettings
from evalfolio.validation.mistakes import describe_invalid

Spend = Literal["cost", "tokens", "latency", "llm_calls"]

FULL: Final = "full"
MINIMAL: Final = "minimal"
WITHOUT: Final = "without:"

_ROUNDING = 1e-9


class Design(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    metric: str | None = None
    """What verdicts are about. Unstated: the primary metric."""


class SweepRule(Design):
    per: Literal["suite", "tag", "case"] = "suite"
    """What gets a recommendation of its own."""
    min_pass_rate: float = Field(1.0, ge=0, le=1)
    min_results: int | None = Field(None, ge=1)
    """Scored results that a configuration needs in a workload. Unstated: all of them. The others count as failures."""
    minimise: Spend = "cost"
    tie_breaker: Spend = "latency"
    baseline: dict[str, Any] = {}
    """The level of each factor in the configuration that is in use today."""


class SweepDesign(SweepRule):
    holdout: list[str] = []
    """Cases that take no part in the choice."""

    def reaches_floor(self, pass_rate: float | None) -> bool:
        return pass_rate is not None and pass_rate >= self.min_pass_rate - _ROUNDING


class AblationDesign(Design):
    components: list[str] = []


Chosen = TypeVar("Chosen", bound=Design)


def read_design(kind: type[Chosen], experiment: ExperimentSettings, source_format: str) -> Chosen:
    settings = conventions_of(source_format).experiment_settings(experiment.settings)
    try:
        return kind.model_validate({key: value for key, value in settings.items() if value is not None})
    except ValidationError as error:
        raise ArtifactError(
            f"experiment {experiment.id}: settings.{describe_invalid(error)}. Correct that key in its runs."
        ) from None

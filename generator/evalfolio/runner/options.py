"""What a command asks of the runner, besides the suite and the store."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalfolio.errors import ConfigError
from evalfolio.run_format.models import ExperimentSettings


@dataclass(frozen=True, kw_only=True)
class Options:
    variants: Sequence[str] = ()
    """Unstated: all."""
    limit: int | None = None
    concurrency: int | None = None
    fresh: bool = False
    max_cost: float | None = None
    dask: str | None = None
    shard: tuple[int, int] | None = None
    """This shard's number, from 1, and how many shards there are."""
    experiment: ExperimentSettings | None = None
    """Puts the runs in this experiment, as `grow` does with each trial."""

    def __post_init__(self) -> None:
        for name, value in (("limit", self.limit), ("concurrency", self.concurrency)):
            if value is not None and value < 1:
                raise ConfigError(f"{name} is {value}. Give a number from 1.")
        if self.max_cost is not None and not self.max_cost >= 0:
            raise ConfigError(f"The limit on cost is {self.max_cost}. Give a number of dollars from 0.")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise ConfigError("A shard is I/N with I from 1 to N, such as 1/4.")

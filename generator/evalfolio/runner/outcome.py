"""What `evalfolio.run` says of each variant."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from evalfolio.run_format.models import Header, Usage


@dataclass
class Cost:
    """A sum of dollars that knows whether it is whole."""

    usd: float = 0.0
    unpriced: int = 0
    """How many of the usages added had no price."""

    def add(self, usage: Usage | None) -> None:
        if usage:
            cost = usage.get("cost_usd")
            self.usd += cost or 0
            self.unpriced += cost is None or "unpriced_calls" in usage


@dataclass
class Counts:
    planned: int = 0
    executed: int = 0
    reused: int = 0
    """Outputs taken from other runs."""
    resumed: int = 0
    """Results that the run already had."""
    unscored: int = 0
    failed: int = 0
    """The variant crashed or timed out."""

    @property
    def results(self) -> int:
        return self.executed + self.reused + self.resumed

    @property
    def not_run(self) -> int:
        return self.planned - self.results


@dataclass
class Outcome:
    """What became of one variant."""

    header: Header
    folder: Path
    counts: Counts
    unchanged: bool = False
    """The run would have equalled the latest of its series, which `header` and `folder` are."""
    spent: Cost = field(default_factory=Cost)
    """By this command, on outputs and on grading."""
    cost: Cost = field(default_factory=Cost)
    """Of all the run's outputs, reused ones too."""
    grading_cost: Cost = field(default_factory=Cost)
    first_failure: str | None = None
    first_unscored: str | None = None
    over_budget: bool = False
    fault: str | None = None
    """Why the run stopped, if not for the budget."""


OnOutcome = Callable[[Outcome], None]
"""Called now and then with a variant's outcome so far."""

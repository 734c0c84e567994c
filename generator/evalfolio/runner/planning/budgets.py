"""How much a command may spend."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalfolio.runner.options import Options
from evalfolio.runner.outcome import Cost
from evalfolio.runner.planning.history import EarlierRun
from evalfolio.runner.suite.suites import Suite


@dataclass(frozen=True)
class Budget:
    limit_usd: float
    fault: str | None = None
    """What to say on reaching a limit that the suite states. Reaching the caller's own limit is no fault."""


def choose_budget(suite: Suite, options: Options, sweep_runs: list[EarlierRun] | None) -> Budget | None:
    """The lower of `--max-cost` and what a sweep has left. `sweep_runs` are its runs so far, if a sweep is run."""
    asked = None if options.max_cost is None else Budget(options.max_cost)
    total = suite.settings.sweep.budget.max_cost_usd if suite.settings.sweep else None
    if total is None or sweep_runs is None:
        return asked
    if options.shard:  # Shards cannot see what the others spend, so each gets an equal part.
        _, shards = options.shard
        left = total / shards
    else:
        left = max(0.0, total - spent_on(sweep_runs).known_usd)
    if asked and asked.limit_usd < left:
        return asked
    place = suite.document.place(["sweep", "budget", "max_cost_usd"])
    return Budget(left, f"the sweep's budget of ${total:g} is spent ({place}). Raise it to go on.")


def spent_on(runs: Iterable[EarlierRun]) -> Cost:
    """What these runs paid for outputs and grades, leaving out what they reused."""
    cost = Cost()
    for run in runs:
        paid = {}  # An output is stored before a model grades it, and again after.
        for _, _, result in run.lines():
            attempt, reused = (result["case"], result.get("repetition", 0)), result.get("reused", ())
            if "run" not in reused:
                paid[attempt, "run"] = result.get("usage")
            if "grading" not in reused and result.get("grading_usage"):
                paid[attempt, "grading"] = result["grading_usage"]
        for usage in paid.values():
            cost.add(usage)
    return cost

"""Which suites count towards an overall score, for how much, and how their scores are put on one scale."""

from collections.abc import Iterable, Mapping, Sequence

from evalfolio.render.phrases import outside_range
from evalfolio.runs.run import Run
from evalfolio.runs.scale import Scale

OVERALL = Scale("overall score", (0, 1), is_rate=True)
"""0 is the worst score on every suite and 1 the best."""

Weights = Mapping[str, float]
"""By suite. One that is not named weighs 1."""


def shares_of(suites: Iterable[str], weights: Weights) -> dict[str, float]:
    stated = {name: weights.get(name, 1) for name in suites}
    total = sum(stated.values())
    return {name: weight / total for name, weight in stated.items()}


def slope(scale: Scale) -> float:
    """What one unit of this metric is worth on the overall scale."""
    return (-1 if scale.lower_is_better else 1) / (scale.span or 1)


def scaled(score: float, scale: Scale) -> float:
    return (score - (scale.worst or 0)) * slope(scale)


def why_unscaled(run: Run, scale: Scale) -> str | None:
    if scale.range:
        return None
    return outside_range(run, scale) or f"{scale.name} has no range; state one in evalfolio.toml"


def counted_elsewhere(suites: Mapping[str, Sequence[Run]]) -> dict[str, str]:
    """The suites whose cases a larger group already holds, with the reason."""
    members = {name: {part for run in runs for part in run.header.includes} for name, runs in suites.items()}
    holders: dict[str, str] = {}
    reasons = {}
    for name in sorted(members, key=lambda name: (-len(members[name]), name)):
        if name in holders:
            reasons[name] = f"counted as part of {holders[name]}"
        elif overlap := members[name] & holders.keys():
            reasons[name] = f"it shares {min(overlap)} with {holders[min(overlap)]}"
        else:
            holders |= dict.fromkeys([name, *members[name]], name)
    return reasons

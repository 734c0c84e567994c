"""The JSON and CSV of the report on several variants side by side."""

from typing_extensions import TypedDict

from evalfolio.render.numbers import rounded
from evalfolio.render.shapes import CorrectedData, Count, EstimateData, corrected_data, estimate_data
from evalfolio.reports.listing.data import RunEntry, run_entry
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.health import Health
from evalfolio.reports.ranking.standings import Standing


class StandingData(EstimateData):
    """A ranked run's mean is over the shared cases, and any other's over its own."""

    rank: int | None
    best_rank: int | None
    worst_rank: int | None
    unranked_because: str | None
    id: str
    variant: str
    cost_usd: float | None
    mean_latency_s: float | None
    ranked_by: float | None
    """The mean over the shared cases with the worst score for each missing result."""


class RankedRun(RunEntry, StandingData):
    """`metrics` has the run's means over all of its own cases."""


class PairData(CorrectedData):
    a: str
    b: str


class HealthData(TypedDict):
    cases: Count
    nobody_passes: Count
    everybody_passes: Count
    split: Count
    flaky: Count


class RankingData(TypedDict):
    """Each variant's latest run on a suite, the leader first."""

    metric: str | None
    variants: list[RankedRun]
    pairs: list[PairData]
    health: HealthData | None
    shared_cases: Count
    """How many cases the ranks rest on."""
    edited_cases: Count
    """How many are left out because they are not the same in all the runs."""
    leader_worse_on: dict[str, list[str]]
    """Per other metric, the variants that beat the leader on it."""


def ranking_data(ranking: Ranking) -> RankingData:
    place = {standing.run: number for number, standing in enumerate(ranking.standings)}
    return {
        "metric": ranking.metric,
        "variants": [{**run_entry(each.run), **standing_data(ranking, each)} for each in ranking.standings],
        "pairs": [
            {"a": a.id, "b": b.id, **corrected_data(pair)}
            for (a, b), pair in ranking.pairs.items()
            if place[b] < place[a]
        ],
        "health": _health_data(ranking.health) if ranking.health else None,
        "shared_cases": ranking.shared_cases,
        "edited_cases": len(ranking.edited_cases),
        "leader_worse_on": {name: [run.variant for run in runs] for name, runs in ranking.leader_worse_on.items()},
    }


def standing_data(ranking: Ranking, standing: Standing) -> StandingData:
    run, latency = standing.run, standing.run.summary.latency
    best, worst = ranking.possible_ranks(run) if standing.rank else (None, None)
    return {
        "rank": standing.rank,
        "best_rank": best,
        "worst_rank": worst,
        "unranked_because": standing.unranked_because,
        "id": run.id,
        "variant": run.variant,
        **estimate_data(standing.estimate),
        "cost_usd": rounded(run.summary.cost.value, "usd"),
        "mean_latency_s": rounded(latency.mean, "seconds") if latency else None,
        "ranked_by": rounded(standing.assured) if standing.rank else None,
    }


def _health_data(health: Health) -> HealthData:
    return {
        "cases": health.cases,
        "nobody_passes": health.nobody_passes,
        "everybody_passes": health.everybody_passes,
        "split": health.split,
        "flaky": health.flaky,
    }

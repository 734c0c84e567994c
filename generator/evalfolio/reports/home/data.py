"""The JSON and CSV of Home."""

from collections.abc import Iterator, Mapping
from typing import Any

from typing_extensions import TypedDict

from evalfolio.render.document import Answer
from evalfolio.render.shapes import CorrectedData, corrected_data
from evalfolio.reports.diff.data import AgainstData, against_data, against_record
from evalfolio.reports.listing.data import RunEntry, run_record
from evalfolio.reports.ranking.analysis import Ranking
from evalfolio.reports.ranking.data import StandingData, standing_data
from evalfolio.reports.ranking.standings import Standing
from evalfolio.runs.comparison import Conclusion
from evalfolio.runs.run import Run
from evalfolio.stats.verdict import Verdict


class LatestRun(StandingData):
    against_leader: CorrectedData | None
    against_previous: AgainstData | None


class BranchRun(TypedDict):
    id: str
    variant: str
    branch: str | None
    against_baseline: AgainstData | None


class SuiteData(TypedDict):
    suite: str
    answer: str
    against_previous: dict[str, Verdict]
    """Per variant, of its latest run against the one before."""
    variants: list[LatestRun]
    branches: list[BranchRun]


class ExperimentData(TypedDict):
    id: str
    name: str
    answer: str


class HomeData(TypedDict):
    suites: list[SuiteData]
    alerts: list[str]
    unread: list[str]
    excluded: dict[str, str]
    runs: list[RunEntry]
    answer: str
    experiments: list[ExperimentData]


def suite_data(
    suite: str,
    answer: Answer,
    ranking: Ranking,
    changes: Mapping[Run, Conclusion],
    branches: Mapping[Run, Conclusion | None],
) -> SuiteData:
    return {
        "suite": suite,
        "answer": answer.plain,
        "against_previous": {run.variant: each.decision.verdict for run, each in changes.items() if not each.obstacle},
        "variants": [_latest_run(ranking, each, changes.get(each.run)) for each in ranking.standings],
        "branches": [
            {
                "id": run.id,
                "variant": run.variant,
                "branch": run.branch,
                "against_baseline": against_data(each) if each else None,
            }
            for run, each in branches.items()
        ],
    }


def home_records(data: HomeData) -> Iterator[dict[str, Any]]:
    """A row a run. Latest runs also have their rank, and latest runs and branches their verdict."""
    latest = {(suite["suite"], run["id"]): run for suite in data["suites"] for run in suite["variants"]}
    branches = {(suite["suite"], run["id"]): run for suite in data["suites"] for run in suite["branches"]}
    for entry in data["runs"]:
        record, metric = run_record(entry), entry["primary_metric"]
        if run := latest.get((entry["suite"], entry["id"])):
            record |= {"rank": run["rank"], "ranked_by": run["ranked_by"]}
            record |= against_record("previous", run["against_previous"], metric)
        if branch := branches.get((entry["suite"], entry["id"])):
            record |= against_record("baseline", branch["against_baseline"], metric)
        yield record


def _latest_run(ranking: Ranking, standing: Standing, change: Conclusion | None) -> LatestRun:
    pair = ranking.pairs.get((ranking.leader, standing.run)) if ranking.leader else None
    return {
        **standing_data(ranking, standing),
        "against_leader": corrected_data(pair) if pair else None,
        "against_previous": against_data(change) if change else None,
    }

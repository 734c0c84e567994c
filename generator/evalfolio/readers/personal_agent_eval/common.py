"""What the tree and the report have in common."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from evalfolio.readers.documents import add_known, drop_empty
from evalfolio.run_format.models import ExperimentSettings, Header, Metric, Source
from evalfolio.run_format.names import stable_id

PRIMARY = "final_score"
DIMENSIONS = ("task", "process", "autonomy", "closeness", "efficiency", "spark")
STATUSES = {"success": "ok", "timed_out": "timeout", "failed": "error", "invalid": "error", "provider_error": "error"}

_TOKENS = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cached_tokens": "cached_input_tokens",
    "cache_write_tokens": "cache_write_tokens",
}


@dataclass(frozen=True)
class Campaign:
    """The models that were run with one run profile and graded with one evaluation profile."""

    suite: str
    run_profile: str | None
    evaluation_profile: str | None
    grader: str | None


def make_header(
    campaign: Campaign, model: str, position: int, results: Sequence[Mapping[str, Any]], **fields: Any
) -> Header:
    profiles = [campaign.suite, campaign.run_profile, campaign.grader]
    name = " / ".join(filter(None, [campaign.suite, campaign.run_profile, campaign.evaluation_profile]))
    dimensions = {name: Metric(range=(0, 10), dimension=name, grader=campaign.grader) for name in DIMENSIONS}
    return Header(
        id=stable_id(model, profiles, model, _identify_results(results)),
        suite=campaign.suite,
        variant=model,
        primary_metric=PRIMARY,
        metrics={PRIMARY: Metric(range=(0, 10), grader=campaign.grader), **dimensions},
        experiment=ExperimentSettings(id=stable_id(campaign.suite, profiles), name=name, position=position),
        source=Source(format="personal_agent_eval", version="1", remarks=fields.pop("remarks", [])),
        **fields,
    )


def _identify_results(results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Facts that survive the report's merging of repetitions, so a tree and its report get one id.

    Fingerprints alone would not do: running the same configuration afresh repeats them.
    """
    scored = [result for result in results if result["scores"][PRIMARY] is not None]
    by_case = defaultdict(list)
    for result in scored or results:
        by_case[result["case"]].append(result)
    return {
        case: [
            attempts[0]["fingerprints"].get("run"),
            round(round(fmean(attempt["scores"][PRIMARY] or 0 for attempt in attempts), 5), 3),
            sum(attempt["grading_usage"].get("output_tokens", 0) for attempt in attempts),
        ]
        for case, attempts in by_case.items()
    }


def read_scores(score: float | None, dimensions: Mapping[str, Any] | None) -> dict[str, Any]:
    return {PRIMARY: score, **{name: (dimensions or {}).get(name) for name in DIMENSIONS}}


def read_usage(calls: Sequence[Mapping[str, Any]], cost_usd: float | None) -> dict[str, Any]:
    tokens = {ours: add_known(*(call.get(theirs) for call in calls)) for ours, theirs in _TOKENS.items()}
    return drop_empty({**tokens, "cost_usd": cost_usd})

"""The shapes of JSON that several reports share. The static API's schema is generated from such types."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from evalfolio.render.numbers import rounded, rounded_p
from evalfolio.runs.effect import Effect
from evalfolio.stats.families import Corrected
from evalfolio.stats.intervals import Estimate
from evalfolio.stats.resampling import Bootstrap
from evalfolio.stats.spread import Spread
from evalfolio.stats.verdict import Decision, Verdict

Count = Annotated[int, Field(ge=0)]
Rate = Annotated[float, Field(ge=0, le=1)]
SitePath = Annotated[str, Field(description="Relative to the site's root.")]


class EstimateData(TypedDict):
    """A mean over cases, with its 95% interval. Null is unknown, never 0."""

    n: Count
    """Cases, never results."""
    mean: float | None
    stderr: float | None
    low: float | None
    high: float | None


class SpreadData(TypedDict):
    """Over results."""

    n: Count
    mean: float | None
    median: float | None
    std: float | None
    min: float | None
    max: float | None
    p95: float | None
    p50: float | None


class DecisionData(TypedDict):
    """B minus A over the paired cases, with the 95% interval."""

    paired: Count
    wins: Count
    """Cases where B is better, whichever direction that is."""
    losses: Count
    ties: Count
    difference: float | None
    low: float | None
    high: float | None
    p: Rate | None
    verdict: Verdict
    """That of this pair alone."""


class CorrectionData(TypedDict):
    adjusted_p: Rate | None
    """After Holm's correction for the family. Null where there were too few cases to count."""
    confirmed: bool
    """There is a verdict, and it survives the correction."""


class CorrectedData(DecisionData, CorrectionData):
    """A decision as one of a family of comparisons."""


class BootstrapData(TypedDict):
    low: float | None
    high: float | None
    p_positive: Rate | None
    """The share of resampled means above 0."""
    approximate: bool


class EffectData(DecisionData):
    """A decision with both sides' means over the paired cases, and the tests that do not decide."""

    mean_a: float | None
    mean_b: float | None
    sign_test_p: Rate | None
    bootstrap: BootstrapData


def estimate_data(estimate: Estimate) -> EstimateData:
    return {
        "n": estimate.n,
        "mean": rounded(estimate.mean),
        "stderr": rounded(estimate.stderr),
        "low": rounded(estimate.low),
        "high": rounded(estimate.high),
    }


def spread_data(spread: Spread | None, unit: str = "score") -> SpreadData | None:
    if spread is None:
        return None
    return {
        "n": spread.n,
        "mean": rounded(spread.mean, unit),
        "median": rounded(spread.median, unit),
        "std": rounded(spread.std, unit),
        "min": rounded(spread.min, unit),
        "max": rounded(spread.max, unit),
        "p95": rounded(spread.p95, unit),
        "p50": rounded(spread.median, unit),
    }


def decision_data(decision: Decision, unit: str = "score") -> DecisionData:
    return {
        "paired": decision.n,
        "wins": decision.wins,
        "losses": decision.losses,
        "ties": decision.ties,
        "difference": rounded(decision.difference, unit),
        "low": rounded(decision.low, unit),
        "high": rounded(decision.high, unit),
        "p": rounded_p(decision.p),
        "verdict": decision.verdict,
    }


def correction_data(corrected: Corrected) -> CorrectionData:
    return {
        "adjusted_p": rounded_p(corrected.p),
        "confirmed": corrected.decision.is_clear and not corrected.unconfirmed,
    }


def corrected_data(corrected: Corrected) -> CorrectedData:
    return {**decision_data(corrected.decision), **correction_data(corrected)}


def bootstrap_data(resampled: Bootstrap | None, unit: str = "score") -> BootstrapData:
    if resampled is None:
        return {"low": None, "high": None, "p_positive": None, "approximate": False}
    return {
        "low": rounded(resampled.low, unit),
        "high": rounded(resampled.high, unit),
        "p_positive": rounded(resampled.p_positive),
        "approximate": bool(resampled.approximate),
    }


def effect_data(effect: Effect) -> EffectData:
    unit = effect.scale.unit
    return {
        **decision_data(effect.decision, unit),
        "mean_a": rounded(effect.mean_a, unit),
        "mean_b": rounded(effect.mean_b, unit),
        "sign_test_p": rounded_p(effect.decision.sign_test_p),
        "bootstrap": bootstrap_data(effect.bootstrap, unit),
    }

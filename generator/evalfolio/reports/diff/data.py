"""The JSON and CSV of the report on one run against another."""

from collections.abc import Iterator
from typing import Any

from evalfolio.render import phrases
from evalfolio.render.numbers import rounded, rounded_p
from evalfolio.runs.comparison import CohortChange, Comparison
from evalfolio.runs.effect import Effect
from evalfolio.stats.resampling import Bootstrap


def headline_data(comparison: Comparison) -> dict[str, Any]:
    pairing = comparison.pairing
    return {
        "a": comparison.a.id,
        "b": comparison.b.id,
        "metric": comparison.metric,
        "added": len(pairing.added),
        "removed": len(pairing.removed),
        "edited": len(pairing.edited),
        "unscored": comparison.effect.unpaired,
    } | effect_data(comparison.effect)


def diff_data(comparison: Comparison, max_ids: int | None = None) -> dict[str, Any]:
    a, b, effect, pairing = comparison.a, comparison.b, comparison.effect, comparison.pairing
    certainty = effect.certainty
    changed = {
        "regressed": (b, effect.in_b[effect.regressed]),
        "improved": (b, effect.in_b[effect.improved]),
        "added": (b, pairing.added),
        "removed": (a, pairing.removed),
        "edited": (b, pairing.edited),
    }
    return headline_data(comparison) | {
        "suite": b.suite,
        "variant_a": a.variant,
        "variant_b": b.variant,
        "rule": comparison.rule.name,
        "not_comparable": comparison.obstacle,
        "margin": rounded(certainty.margin),
        "equivalent": certainty.equivalent,
        "no_worse": certainty.no_worse,
        "cases_needed": certainty.cases_needed,
        "detectable": certainty.detectable,
        "metrics": {
            each.scale.name: effect_data(each) | phrases.corrected_data(fixed)
            for each, fixed in comparison.other_metrics
        },
        "cost": comparison.cost and {"kind": comparison.cost.scale.name, **effect_data(comparison.cost)},
        "llm_calls": comparison.llm_calls and effect_data(comparison.llm_calls),
        "latency_s": comparison.latency and effect_data(comparison.latency),
        "cohorts": [_cohort_data(change) for change in comparison.cohorts],
        "settings": [{"name": change.name, "a": change.a, "b": change.b} for change in comparison.settings],
        "cases": {
            kind: [run.columns.cases[case] for case in cases[:max_ids].tolist()]
            for kind, (run, cases) in changed.items()
        },
        "cases_cut_short": max_ids is not None and any(len(cases) > max_ids for _, cases in changed.values()),
    }


def effect_data(effect: Effect) -> dict[str, Any]:
    unit = effect.scale.unit
    return phrases.decision_data(effect.decision, unit) | {
        "mean_a": rounded(effect.mean_a, unit),
        "mean_b": rounded(effect.mean_b, unit),
        "sign_test_p": rounded_p(effect.decision.sign_test_p),
        "bootstrap": bootstrap_data(effect.bootstrap, unit),
    }


def bootstrap_data(resampled: Bootstrap | None, unit: str = "score") -> dict[str, Any]:
    if resampled is None:
        return {"low": None, "high": None, "p_positive": None, "approximate": False}
    return {
        "low": rounded(resampled.low, unit),
        "high": rounded(resampled.high, unit),
        "p_positive": rounded(resampled.p_positive),
        "approximate": bool(resampled.approximate),
    }


def _cohort_data(change: CohortChange) -> dict[str, Any]:
    means = {"mean_a": rounded(change.effect.mean_a), "mean_b": rounded(change.effect.mean_b)}
    return {"tag": change.tag, "status": change.status} | means | phrases.corrected_data(change.corrected)


def diff_records(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    keys = (
        "paired",
        "mean_a",
        "mean_b",
        "difference",
        "low",
        "high",
        "p",
        "adjusted_p",
        "verdict",
        "wins",
        "losses",
        "ties",
    )
    measures = [
        (data["metric"], None, data),
        *((name, None, figures) for name, figures in data["metrics"].items()),
        *(
            (data[name].get("kind", name), None, data[name])
            for name in ("cost", "llm_calls", "latency_s")
            if data[name]
        ),
        *((data["metric"], cohort["tag"], cohort) for cohort in data["cohorts"]),
    ]
    for name, cohort, figures in measures:
        yield {"a": data["a"], "b": data["b"], "metric": name, "cohort": cohort} | {
            key: figures.get(key) for key in keys
        }

"""Each finding of a gate as a sentence. Sentences start in lower case, to follow the verdict."""

from evalfolio.render import numbers, phrases
from evalfolio.reports.gate.analysis import MIN_PAIRS, CohortDrop, Finding, Gate, drop_of, one_sided_p
from evalfolio.reports.production.analysis import Alert
from evalfolio.reports.production.document import alert_phrase
from evalfolio.runs.columns import CATEGORY_PREFIX
from evalfolio.runs.comparison import Comparison
from evalfolio.runs.effect import Effect
from evalfolio.runs.summary import MetricSummary
from evalfolio.text import count, shorten

NAME_LENGTH = 120


def explain(gate: Gate, finding: Finding) -> str:
    match finding.check:
        case "incomplete":
            planned = f" of {gate.run.header.planned:,} planned" if gate.run.header.planned else ""
            state = "" if gate.run.header.status == "complete" else f" ({gate.run.header.status})"
            return f"the run is incomplete{state}, with {count(gate.run.summary.attempted, 'result')}{planned}."
        case "no_scores":
            return "no case was scored. Check the run's errors and the suite's scorers."
        case "production" if gate.alert:
            return _production(gate.alert)
        case "must_pass":
            return _must_pass(gate)
        case "min_score" if gate.score:
            return _floor(gate, gate.score, finding)
        case "max_cost":
            return _cost(gate, finding)
        case "unchanged":
            return f"unchanged since the run {shorten(gate.run.id, NAME_LENGTH)}, so there is nothing new to compare."
    if gate.comparison is None:
        variant = shorten(gate.run.variant, NAME_LENGTH)
        return f"no baseline: {variant} has no earlier complete run on the default branch. Name one with --baseline."
    return _against_baseline(gate, gate.comparison, finding)


def reason_sentence(gate: Gate, finding: Finding) -> str:
    """To stand alone."""
    return phrases.capitalised(explain(gate, finding))


def cohort_name(tag: str) -> str:
    is_category = tag.startswith(CATEGORY_PREFIX)
    return f"adversarial category {tag.removeprefix(CATEGORY_PREFIX)}" if is_category else f"cohort {tag}"


def detectable_drop(gate: Gate) -> float | None:
    """The smallest drop that the cases would detect four times in five, by the slightly stricter two-sided test."""
    if gate.paired is None:
        return None
    detectable, span = gate.paired.effect.certainty.detectable, gate.paired.effect.scale.span
    return min(detectable, span) if detectable and span else detectable


def _against_baseline(gate: Gate, comparison: Comparison, finding: Finding) -> str:
    baseline = f"the baseline {shorten(comparison.a.id, NAME_LENGTH)}"
    match finding.check:
        case "hidden":
            causes = phrases.name_list(f"{len(cases):,} {cause}" for cause, cases in gate.missing.items())
            return (
                f"cases that {baseline} scored could be hiding a regression: {causes}. "
                "With the worst score, they would fail the gate."
            )
        case "not_comparable":
            obstacle = shorten(comparison.obstacle or "no unedited case has a score in both", 4 * NAME_LENGTH)
            return f"no comparison with {baseline}: {obstacle}."
        case "cohorts":
            return f"worse than {baseline} in {phrases.name_list(map(_cohort_drop, gate.cohort_drops), 5)}."
    return _overall_change(gate, comparison.effect, finding, baseline)


def _cohort_drop(drop: CohortDrop) -> str:
    return (
        f"{shorten(cohort_name(drop.tag), 44)} ({numbers.change(drop.effect.decision.difference, drop.effect.scale)})"
    )


def _overall_change(gate: Gate, effect: Effect, finding: Finding, baseline: str) -> str:
    decision, scale, limits = effect.decision, effect.scale, gate.limits
    fixed, broke = phrases.case_words(scale)
    drop = phrases.worsening(scale)
    tally = f"{count(decision.losses, 'case')} {broke} and {decision.wins:,} {fixed} out of {decision.n:,}"
    change = f"{numbers.change(decision.difference, scale)} against {baseline}, {tally}"
    p = f"one-sided {numbers.p_equation(one_sided_p(effect))}"
    match finding.check:
        case "regression":
            return f"the score is worse: {change} ({p})."
        case "deterministic":
            return f"the suite is deterministic, so no case may get worse: {change}."
        case "few_pairs":
            return f"with fewer than {MIN_PAIRS} paired cases, any {drop} counts: {change}."
        case "max_drop":
            return f"the {drop} is more than the {numbers.size(limits.max_drop or 0, scale)} allowed: {change}."
        case "max_regressed":
            return f"more than the {count(limits.max_regressed or 0, 'case')} allowed got worse: {change}."
        case "noise":
            sentence = f"the {drop} cannot be told from noise: {change} ({p})."
            if detectable := detectable_drop(gate):
                sentence += f" These cases could detect a {drop} of about {numbers.size(detectable, scale)}."
            return sentence
    if drop_of(effect) == 0 and not decision.losses:
        return f"the same score as {baseline} on all {count(decision.n, 'paired case')}."
    return f"no {drop}: {change}."


def _production(alert: Alert) -> str:
    states = {
        "alert": "the production alert is firing",
        "ok": "no production alert",
        "not enough results": "too little production traffic",
    }
    return f"{states[alert.state]}: {alert_phrase(alert)}."


def _must_pass(gate: Gate) -> str:
    tags, failures = phrases.name_list(gate.run.header.must_pass), gate.must_pass_failures
    if len(failures):
        cases = phrases.name_list(gate.run.columns.cases[case] for case in failures.tolist())
        return f"{count(len(failures), 'must-pass case')} (tagged {tags}) did not pass: {cases}."
    if gate.score is None or gate.score.scale.threshold is None:
        return f"the must-pass cases (tagged {tags}) were not checked. Give the metric a pass threshold."
    if gate.unchecked_tags:
        return f"no case has the must-pass tag {phrases.name_list(gate.unchecked_tags)}. Check its spelling."
    return f"every must-pass case (tagged {tags}) passed."


def _floor(gate: Gate, score: MetricSummary, finding: Finding) -> str:
    scale, mean = score.scale, score.estimate.mean or 0
    kind, beyond = ("ceiling", "above") if scale.lower_is_better else ("floor", "below")
    limit, stated = f"the {kind} of {numbers.score(gate.limits.min_score, scale)}", numbers.score(mean, scale)
    if finding.verdict == "passed":
        return f"the score, {phrases.score_cell(score).plain}, meets {limit}."
    if not gate.reaches_floor(mean):
        return f"the score, {phrases.score_cell(score).plain}, is {beyond} {limit}."
    return (
        f"{count(score.unscored, 'unscored result')} could be hiding a score {beyond} {limit}: "
        f"it is {stated} without them, and {numbers.score(score.at_worst, scale)} at worst."
    )


def _cost(gate: Gate, finding: Finding) -> str:
    cost, ceiling = numbers.cost_total(gate.run.summary.cost), f"the ceiling of {numbers.usd(gate.limits.max_cost)}"
    if finding.verdict == "inconclusive":
        return f"the cost is {cost}, so {ceiling} cannot be checked. Give the variant a price."
    return f"the cost, {cost}, is {'over' if finding.verdict == 'failed' else 'within'} {ceiling}."

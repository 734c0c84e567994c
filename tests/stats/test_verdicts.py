import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from evalfolio.stats import resampling
from evalfolio.stats.certainty import assess_certainty, cases_needed
from evalfolio.stats.families import correct, holm
from evalfolio.stats.intervals import estimate_mean, t_quantile, wilson
from evalfolio.stats.verdict import Rule, decide, sign_test

BOOTSTRAP = Rule("bootstrap")
differences = st.one_of(
    st.lists(st.sampled_from([-1, 0, 0, 1, 1]), min_size=6, max_size=80),
    st.lists(st.integers(-3, 5).map(lambda fifths: fifths / 5), min_size=6, max_size=40),
    st.lists(st.integers(-600, 1000).map(lambda each: each / 1000), min_size=6, max_size=40),
).map(lambda values: np.array(values, float))


def tally(wins=0, losses=0, ties=0):
    return np.array([1.0] * wins + [-1.0] * losses + [0.0] * ties)


def certainty_of(d, span=1, margin=None, lower_is_better=False):
    return assess_certainty(d, decide(d, span, lower_is_better=lower_is_better), span, margin, 1, lower_is_better)


@pytest.mark.parametrize(
    ("d", "span", "verdict", "p", "interval"),
    [
        (tally(5), 1, "not enough cases", 0.0625, (None, None)),
        (tally(6), 1, "better", 0.03125, (0.291655, 1)),
        (tally(4, 0, 6), 1, "no evidence", 0.125, (-0.019501, 0.75)),
        (tally(0, 0, 20), 1, "no evidence", 1, (-0.125991, 0.125991)),
        (tally(0, 0, 20), None, "no evidence", 1, (None, None)),
        (np.array([3.0, 1, 4, -1, 5, 9, 2, 6]), None, "better", 0.0234375, (0.812845, 6.333333)),
        (tally(15, 5, 80), 1, "better", 0.0413895, (0.009942, 0.1875)),
    ],
)
def test_known_differences_give_known_decisions(d, span, verdict, p, interval):
    decision = decide(d, span)
    assert decision.verdict == verdict
    assert (decision.p, decision.low, decision.high) == pytest.approx((p, *interval), abs=1e-6)


def test_known_values_of_the_parts():
    assert sign_test(9, 1) == 0.021484375
    assert wilson(0.8, 10) == pytest.approx((0.490162, 0.943318), abs=1e-6)
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert cases_needed(math.sqrt(0.2), 0.05, 1) == 670


@pytest.mark.parametrize("rule", [Rule(), BOOTSTRAP])
@given(d=differences)
def test_verdict_interval_and_p_always_agree(rule, d):
    decision = decide(d, 1, rule)
    assert decision.is_clear == (decision.low > 0 or decision.high < 0) == (decision.p <= 0.05)
    assert -1 <= decision.low <= decision.difference + 1e-12
    assert decision.difference - 1e-12 <= decision.high <= 1 + 1e-12


@given(differences)
def test_swapping_the_sides_mirrors_the_decision(d):
    mirrored, swapped = decide(d, 1).mirrored(), decide(-d, 1)
    assert (swapped.verdict, swapped.wins, swapped.p) == (mirrored.verdict, mirrored.wins, mirrored.p)
    assert (swapped.low, swapped.high) == pytest.approx((mirrored.low, mirrored.high))
    assert decide(d, 1, lower_is_better=True).verdict == swapped.verdict


@given(st.lists(st.integers(-6, 9), min_size=2, max_size=10))
def test_p_is_scipys_exact_permutation_p(values):
    d = np.array(values, float)
    exact = stats.permutation_test((d,), np.sum, permutation_type="samples", n_resamples=np.inf)
    assert decide(d, None).p == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (7, 7), (520, 480), (5200, 4900), (900, 200)])
def test_sign_test_is_scipys_binomial_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue if wins else 1
    assert sign_test(wins, losses) == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 10, 40, 41, 500, 1_000_000])
def test_t_quantile_is_scipys(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-5)


def test_a_mean_gets_the_t_interval_over_its_scored_cases():
    values = np.array([2.0, 3.5, 4, 1, 5])
    estimate = estimate_mean(np.append(values, np.nan), None, is_rate=False)
    assert (estimate.low, estimate.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), rel=1e-5)


def test_the_closed_form_for_many_cases_is_close_to_resampling():
    d = np.random.default_rng(1).normal(0.04, 1, 1500)
    decision, halves = decide(d, None), resampling.half_means(d)
    assert resampling.is_nearly_normal(d)
    assert (decision.low, decision.high) == pytest.approx((halves[249], halves[-250]), abs=0.1 / math.sqrt(1500))
    assert decision.p == pytest.approx(stats.ttest_1samp(d, 0).pvalue, abs=1e-3)


@pytest.mark.parametrize("cases", [1, 7, 13, 14, 64, 65, 200, 1024, 1025, 9000])
def test_passes_and_fails_give_the_half_means_of_any_other_scores(cases):
    d = np.random.default_rng(cases).choice([-1.0, 0, 0, 1], cases)
    assert np.array_equal(resampling.half_means(d), resampling.half_means(d / 2) * 2)


def test_the_same_differences_get_the_answer_to_each_question_asked_of_them():
    d = tally(7, 0, 13)
    assert decide(d, 1).verdict == "better"
    assert decide(d, 1, lower_is_better=True).verdict == "worse"
    assert decide(d, 1, Rule(min_cases=30)).verdict == "not enough cases"
    assert decide(d, 1, balanced=tally(3, 0, 17)).verdict == "no evidence"
    assert decide(d, 1, padding=5).high > decide(d, 1).high
    assert decide(tally(ties=20), 1).high < decide(tally(ties=20), 10).high


def test_an_overwhelming_difference_survives_a_large_family():
    strong = decide(np.random.default_rng(1).normal(3, 1, 100), None)
    assert correct([strong, *[decide(np.zeros(10), 1)] * 5000])[0].verdict == "better"


def test_rounding_noise_is_not_a_difference():
    noise = np.full(30, (0.1 + 0.2) - 0.3)
    assert (decide(noise, 1).verdict, decide(noise, 1).ties) == ("no evidence", 30)
    assert certainty_of(np.arange(30) / 10 + 0.1 - np.arange(30) / 10).detectable is None


def test_holm_leaves_out_rows_with_too_few_cases_and_marks_the_unconfirmed():
    family = correct([decide(tally(6), 1), decide(tally(3), 1), decide(tally(12), 1), decide(tally(4, 4), 1)])
    assert [each.p for each in family] == pytest.approx([0.0625, None, 3 * 2**-11, 1])
    assert [each.verdict for each in family] == ["no evidence", "not enough cases", "better", "no evidence"]
    assert [each.unconfirmed for each in family] == [True, False, False, False]


def test_the_bootstrap_rule_decides_by_its_interval():
    decision = decide(tally(4, 0, 6), 1, BOOTSTRAP)
    assert (decision.verdict, decision.low, decision.high) == ("better", pytest.approx(0.1), pytest.approx(0.7))
    assert decide(tally(5), 1, BOOTSTRAP).verdict == "better"
    assert decide(tally(4), 1, BOOTSTRAP).verdict == "not enough cases"


def test_holm_corrects_bootstrap_verdicts_alike_in_both_directions():
    for sign, word in ((1, "better"), (-1, "worse")):
        weak, strong = (decide(sign * d, 1, BOOTSTRAP) for d in (tally(4, 0, 6), tally(40, 0, 60)))
        assert weak.p == pytest.approx(2 * 0.6**10, abs=0.006)
        assert [each.verdict for each in correct([weak, strong, *[decide(np.zeros(10), 1)] * 98])[:2]] == [
            "no evidence",
            word,
        ]
        assert 0 < strong.p < 1e-6


def test_equivalence_takes_many_cases():
    assert not certainty_of(tally(0, 0, 20)).equivalent
    assert certainty_of(tally(0, 0, 60)).equivalent
    assert certainty_of(tally(25, 25, 450)).equivalent
    assert not certainty_of(tally(25, 25, 450), margin=0.01).no_worse


def test_tiny_changes_on_few_cases_do_not_rule_out_a_rare_large_one():
    d = np.tile([0.001, -0.001], 10)
    assert decide(d, 1).high < 0.01
    assert not certainty_of(d).equivalent
    assert certainty_of(d, span=None, margin=0.05).equivalent
    assert certainty_of(d, span=None).margin is None


def test_no_worse_looks_at_the_bad_side_only():
    d = tally(30, 5, 65)
    assert (certainty_of(d).no_worse, certainty_of(d).equivalent) == (True, False)
    assert not certainty_of(d, lower_is_better=True).no_worse


def test_a_change_can_be_both_worse_and_within_the_margin():
    d = tally(0, 20, 1980)
    assert (decide(d, 1).verdict, certainty_of(d).equivalent) == ("worse", True)


def test_the_cases_needed_could_detect_the_margin():
    planned = certainty_of(tally(10, 10, 80)).cases_needed
    assert planned == 680
    assert certainty_of(tally(68, 68, planned - 136)).detectable == pytest.approx(0.05, abs=0.001)
    assert certainty_of(tally(0, 0, 20)).cases_needed is None

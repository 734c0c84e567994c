"""An ablation's findings where results are missing, or another metric disagrees."""

import pytest

from support.commands import data_of
from support.experiments import answer, passing, results, shown, write_experiment


def component(full, without):
    write_experiment("ablation", {"full": full, "without:notes": without})
    [found] = data_of("show", "e")["ablation_report"]["components"]
    return found


@pytest.mark.parametrize("missing", [[None] * 40, []], ids=["unscored", "absent"])
@pytest.mark.parametrize("winner", ["full", "without"])
def test_helping_and_hurting_must_hold_with_the_winners_missing_results_as_failures(winner, missing):
    ahead, behind = results([1] * 60 + missing), results([0] * 10 + [1] * 90)
    found = component(ahead, behind) if winner == "full" else component(behind, ahead)
    assert (found["finding"], found["rests_on_missing"], found["confirmed"]) == ("undecided", True, False)
    assert "rests on missing results" in shown()


def test_a_component_that_helps_even_at_worst_helps():
    assert component(results([1] * 95 + [None] * 5), results([0] * 50 + [1] * 50))["finding"] == "helps"


@pytest.mark.parametrize(
    ("missing", "finding"), [([1] * 39 + [None], "safe to remove"), ([None] * 40, "undecided"), ([], "undecided")]
)
def test_a_removal_is_safe_only_with_its_missing_results_as_failures(missing, finding):
    assert component(results([1] * 240), results([1] * 200 + missing))["finding"] == finding
    assert ("missing results could hide a loss" in shown()) == (finding == "undecided")


def test_a_removal_that_is_worse_on_another_metric_is_not_safe():
    found = component(results([1] * 200, tone=[1] * 200), results([1] * 200, tone=passing(100, 200)))
    assert (found["finding"], found["better_metrics"]) == ("undecided", ["tone"])
    assert "notes helps on tone" in answer()


@pytest.mark.parametrize(("full", "without", "lead", "other"), [(1, 0, "helps", "hurts"), (0, 1, "hurts", "helps")])
def test_a_finding_names_the_metrics_that_say_the_opposite(full, without, lead, other):
    component(results([full] * 20, tone=[without] * 20), results([without] * 20, tone=[full] * 20))
    assert answer() == f"notes {lead}. On other metrics: notes {other} on tone."


def test_edited_cases_are_left_out_and_named():
    full = [row | {"input": "easy" if number < 10 else "same"} for number, row in enumerate(results([1] * 20))]
    without = [row | {"input": "same"} for row in results([0] * 10 + [1] * 10)]
    assert component(full, without)["finding"] == "undecided"
    assert "edited between the runs: 10 cases" in shown()


def test_a_component_without_which_another_metric_goes_unscored_is_not_safe_to_remove():
    full, without = (results([1] * 120, safe=scores) for scores in ([1] * 120, [1, None] * 60))
    write_experiment("ablation", {"full": full, "without:safety.md": without})
    assert answer().startswith("safety.md is undecided")
    assert "missing results could hide a loss" in " ".join(shown().split())

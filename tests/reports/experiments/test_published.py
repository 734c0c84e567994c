"""Our figures against those that Harness Lab computed for its own exports."""

import json

import pytest

from support.commands import data_of, evalfolio


def ours_and_theirs(published, name, kind):
    path = published / "harnesslab" / "exports" / f"{name}.json"
    export = json.loads(path.read_bytes())
    return data_of("show", export["experiment"]["id"], "--from", path)[f"{kind}_report"], export[f"{kind}_report"]


def assert_same_comparison(ours, theirs):
    if theirs is None:
        assert ours is None
        return
    assert (ours["variant_a"], ours["variant_b"], ours["paired"]) == (theirs["a"], theirs["b"], theirs["n_tasks"])
    assert [ours[key] for key in ("wins", "losses", "ties")] == [theirs[key] for key in ("wins", "losses", "ties")]
    assert ours["sign_test_p"] == pytest.approx(theirs["sign_test_p"] or 1)
    assert ours["difference"] == pytest.approx(theirs["pass_rate_diff"]["estimate"])
    assert ours["cost"]["difference"] == pytest.approx(theirs["cost_diff"]["estimate"], abs=5e-7)
    assert ours["llm_calls"]["difference"] == pytest.approx(theirs["llm_calls_diff"]["estimate"])
    for limit in ("low", "high"):  # Resampled means move in steps of one case.
        assert ours["bootstrap"][limit] == pytest.approx(theirs["pass_rate_diff"][limit], abs=1.001 / ours["paired"])


@pytest.mark.parametrize("name", ["capitals-sweep", "capitals-budget", "demo-fake-sweep"])
def test_sweeps_pick_what_harness_lab_picks(published, name):
    ours, theirs = ours_and_theirs(published, name, "sweep")
    workloads = {each["workload"]: each for each in ours["workloads"]}
    assert len(workloads) == len(theirs["workloads"])
    for expected in theirs["workloads"]:
        found = workloads["capitals" if expected["kind"] == "suite" else expected["workload"]]
        for our_key, their_key in (("pick", "recommended"), ("runner_up",) * 2, ("best_effort",) * 2):
            assert found[our_key] == (expected[their_key] or {}).get("variant_key")
        assert sorted(found["pareto"]) == sorted(expected["pareto"])
        assert [
            (each["variant"], each["eligible"], each["pass_rate"], each["spend"]) for each in found["configurations"]
        ] == [
            (each["variant_key"], each["eligible"], each["pass_rate"], pytest.approx(each["objective"]))
            for each in expected["configs"]
        ]
        assert_same_comparison(found["against_runner_up"], expected["vs_runner_up"])
        assert_same_comparison(found["against_baseline"], expected["vs_baseline"])
        if held := expected["holdout"]:
            assert [found["holdout"][key] for key in ("pass_rate", "spend")] == pytest.approx(
                [held["pass_rate"], held["objective"]]
            )
    keys = ("factor", "level", "configurations", "pass_rate", "spend")
    assert [tuple(each[key] for key in keys) for each in ours["factor_effects"]] == [
        (
            each["factor"],
            each["level"],
            each["n_configs"],
            each["mean_pass_rate"],
            pytest.approx(each["median_objective"]),
        )
        for each in theirs["factor_effects"]
    ]


def test_the_atlas_skill_helps(published):
    ours, theirs = ours_and_theirs(published, "capitals-ablation", "ablation")
    findings = {each["component"]: each["finding"] for each in ours["components"]}
    assert findings == {"system_prompt.md": "undecided", "skills/atlas": "helps", "skills/spelling": "undecided"}
    for found, expected in zip(ours["components"], theirs["components"], strict=True):
        assert_same_comparison(found, expected["comparison"])
    assert_same_comparison(ours["full_against_minimal"], theirs["full_vs_minimal"])


def test_an_imported_lineage_is_shown_but_has_no_bundle_to_export(published):
    source = ("--from", published / "harnesslab" / "grow")
    shown = evalfolio("grow", "show", "capitals-grow-rejected", *source).stdout
    assert "The initial bundle stands: 2 proposals, none accepted." in shown
    assert "gate: 0.00 < 0.33" in shown
    assert len(data_of("grow", "list", *source)) == 4
    assert (
        "Only `evalfolio grow run` stores" in evalfolio("grow", "export", "capitals-grow", *source, exit_code=2).stderr
    )

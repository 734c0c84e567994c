import shutil
from pathlib import Path

import pytest

import evalfolio as api
from support.commands import data_of, evalfolio
from support.runs import result, write_run


def only_run(*args):
    [run] = data_of("list", *args)
    return run


def test_a_later_line_replaces_an_earlier_and_a_cut_line_is_not_damage():
    folder = write_run("a", [result("x", None), result("y", 0)], planned=4, status="running")
    (folder / "results-b.jsonl").write_text('{"case": "x", "scores": {"correct": true}}\n{"case": "z", "sco')
    run = only_run()
    assert (run["results"], run["unscored"], run["not_run"], run["metrics"]["correct"]["mean"]) == (2, 0, 2, 0.5)
    assert [each["case"] for each in api.load().runs[0].results()] == ["y", "x"]


def test_a_run_found_twice_counts_once_and_a_clash_of_ids_is_named():
    write_run("a", [1, 0])
    shutil.copytree("runs", "copy")
    assert only_run("runs", "copy")["results"] == 2
    write_run("a", [result("other", 1)], store="copy")
    assert "has the same id" in evalfolio("list", "runs", "copy").stderr


def test_runs_are_in_recorded_order_and_no_time_is_invented():
    write_run("a", [1], day=3)
    write_run("b", [1], day=2)
    write_run("c", [1], day=None)
    assert [(run["id"], run["started_at"]) for run in data_of("list")] == [
        ("c", None),
        ("b", "2026-01-02T00:00:00Z"),
        ("a", "2026-01-03T00:00:00Z"),
    ]


def test_an_unstated_range_is_0_to_1_only_if_the_whole_suite_fits():
    write_run("a", [1, 0.4])
    assert api.load().runs[0].summary.primary.pass_rate.mean == 0.5
    write_run("b", [7, 3])
    assert [run.summary.primary.pass_rate.mean for run in api.load().runs] == [None, None]


@pytest.mark.parametrize(
    "name", ["second-run", "second", "v", "runs/suite/second-run", "runs/suite/second-run/run.json"]
)
def test_a_run_is_named_by_id_prefix_variant_or_path(name):
    write_run("first-run", [0], variant="v")
    write_run("second-run", [1], variant="v", day=2)
    write_run("on-a-branch", [1], variant="v", day=3, git={"branch": "try"})
    assert data_of("compare", "first", name)["b"] == "second-run"


def test_a_name_that_fits_no_run_or_several_is_explained():
    for suite in ("one", "two"):
        write_run(f"{suite}-a", [1], suite=suite, variant="alpha")
        write_run(f"{suite}-b", [1], suite=suite, variant="beta")
    assert "No run is named 'alhpa'. Did you mean 'alpha'?" in evalfolio("compare", "alhpa", "beta", exit_code=2).stderr
    assert "--suite" in evalfolio("compare", "alpha", "beta", exit_code=2).stderr
    assert "matches 2 runs" in evalfolio("compare", "one", "beta", exit_code=2).stderr
    assert data_of("compare", "alpha", "beta", "--suite", "two")["a"] == "two-a"
    assert data_of("compare", "one-a", "beta")["b"] == "one-b"


def test_no_verdict_crosses_a_changed_grader():
    write_run("a", [0] * 8, metrics={"correct": {"grader": "one"}})
    write_run("b", [1] * 8, metrics={"correct": {"grader": "two"}})
    assert "the grader of correct changed" in evalfolio("compare", "a", "b", exit_code=2).stderr


def test_runs_of_one_suite_from_different_tools_are_compared():
    write_run("ours", [result(f"c{case}", 0, input={"q": case}) for case in range(8)])
    Path("theirs.csv").write_text("id,input,reward\n" + "".join(f"c{case},q{case},1\n" for case in range(8)))
    comparison = api.compare("ours", "theirs.csv")
    assert (comparison.decision.n, comparison.decision.verdict) == (8, "better")


def test_the_configuration_renames_prices_and_excludes():
    usage = {"input_tokens": 1000, "cached_tokens": 800, "output_tokens": 100}
    write_run("a", [{"case": "c", "scores": {"style": 1, "acc": 8}, "usage": usage}], variant="long-name")
    write_run("b", [1])
    Path("evalfolio.toml").write_text(
        """
        [aliases]
        variants = {long-name = "short"}
        metrics = {acc = "accuracy"}
        [suites.suite]
        primary_metric = "accuracy"
        metrics.accuracy = {range = [0, 10], threshold = 9}
        [prices.short]
        input = 2
        cached_input = 0.5
        output = 8
        [exclude]
        b = "wrong endpoint"
        """
    )
    run = only_run()
    assert (run["variant"], run["primary_metric"], run["cost_usd"]) == ("short", "accuracy", 0.0016)
    assert api.load().runs[0].summary.primary.pass_rate.mean == 0
    assert "Excluded b: wrong endpoint" in evalfolio("list").stdout


def test_flags_name_what_the_path_supplied():
    Path("scores.csv").write_text("id,score\na,1\n")
    assert "--suite" in evalfolio("list", "scores.csv").stderr
    run = only_run("scores.csv", "--suite", "maths", "--variant", "mine")
    assert (run["suite"], run["variant"]) == ("maths", "mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\ntitel = "x"', "evalfolio.toml:2: unknown key 'titel'. Did you mean 'title'?"),
        ("[suites.suite]\nwieght = 2", "evalfolio.toml:2: unknown key 'wieght'. Did you mean 'weight'?"),
        ('[suites.suite]\nprimary_metric = "corect"', "Did you mean 'correct'?"),
        ('accent = "red;}"', "evalfolio.toml:1: accent"),
        ("title = ", "not valid TOML"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(text, message):
    write_run("a", [1])
    Path("evalfolio.toml").write_text(text)
    assert message in evalfolio("list", exit_code=2).stderr


def test_unknown_cost_is_not_zero_and_a_partial_total_says_so():
    write_run("a", [result("x", 1, usage={"input_tokens": 5})])
    assert only_run()["cost_usd"] is None
    write_run("a", [result("x", 1, usage={"cost_usd": 0.5}), result("y", 1)])
    assert "1 of 2 priced" in evalfolio("list").stdout


def test_an_edit_that_keeps_size_and_time_is_still_noticed():
    path = write_run("a", [1, 1]) / "results.jsonl"
    assert only_run()["metrics"]["correct"]["mean"] == 1
    original = path.rename("original")
    path.write_text(original.read_text().replace(": 1}", ": 0}"))
    shutil.copystat(original, path)
    assert only_run()["metrics"]["correct"]["mean"] == 0

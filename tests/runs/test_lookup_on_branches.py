"""A variant's name means the same run in every command, in real git checkouts."""

import json
import subprocess
from pathlib import Path

import pytest

import evalfolio as api
from support.commands import data_of, evalfolio
from support.runs import result, write_run
from support.suites import write, write_suite

CI_VARIABLES = ("GITHUB_HEAD_REF", "GITHUB_REF_NAME", "CI_COMMIT_REF_NAME", "BUILDKITE_BRANCH", "CIRCLE_BRANCH")


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    for name in CI_VARIABLES:
        monkeypatch.delenv(name, raising=False)


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@example.org", *arguments], check=True)


def check_out(branch):
    """With None, a detached head."""
    git("init", "-qb", branch or "main")
    git("commit", "-qm", "Start", "--allow-empty", "--no-gpg-sign")
    if branch is None:
        git("switch", "-q", "--detach")


def run_on(branch, run_id, day, *, variant="bot", passed=10, **header):
    scores = [int(number < passed) for number in range(10)]
    rows = [result(f"c{n}", 0, expected="x", scores={"correct": each, "judge": each}) for n, each in enumerate(scores)]
    write_run(run_id, rows, variant=variant, day=day, git={"branch": branch}, **header)


@pytest.fixture
def history():
    run_on("main", "ref-1", 1, variant="ref")
    run_on("main", "main-old", 1)
    run_on("topic", "topic-old", 2)
    run_on("topic", "topic-new", 3)
    run_on("main", "main-new", 4)
    run_on("other", "other-new", 5)


def meanings(name):
    """The id of the run that each command and function takes the name for."""
    across = data_of("compare", "ref", name, "--all-suites")
    return {
        "show": data_of("show", name)["id"],
        "compare": data_of("compare", "ref", name)["b"],
        "all suites": across["suites"][0]["b"],
        "export": json.loads(evalfolio("export", name).stdout)["data"]["results"][0]["run"],
        "agreement": data_of("agreement", name, "--metric", "judge")["run"],
        "baseline": data_of("gate", "ref", "--baseline", name)["baseline"],
        "evalfolio.compare": api.compare("ref", name).b.id,
        "find_run": api.load().find_run(name).id,
        "score": scored_run(name),
    }


def scored_run(name):
    store = Path(f"graded-{len(list(Path().glob('graded-*')))}")
    evalfolio("score", name, "--scorer", "exact", "-o", store)
    return api.load(store).runs[0].id


def assert_means(name, run_id):
    found = meanings(name) | {"gate": data_of("gate", name)["run"]}
    assert found == dict.fromkeys(found, run_id)


@pytest.mark.parametrize(("branch", "run_id"), [("topic", "topic-new"), ("main", "main-new"), ("fresh", "main-new")])
def test_a_variant_means_its_newest_run_on_this_branch_else_on_the_default_one(history, branch, run_id):
    check_out(branch)
    assert_means("bot", run_id)


def test_a_branch_can_be_named(history):
    check_out("topic")
    assert_means("bot@main", "main-new")
    assert_means("bot@other", "other-new")


def test_a_detached_head_is_on_the_branch_that_ci_names(history, monkeypatch):
    check_out(None)
    monkeypatch.setenv("GITHUB_REF_NAME", "12/merge")
    monkeypatch.setenv("GITHUB_HEAD_REF", "topic")
    assert_means("bot", "topic-new")


@pytest.mark.parametrize("has_repository", [True, False])
def test_without_a_current_branch_only_the_gate_takes_the_newest_run_of_any(history, has_repository):
    if has_repository:
        check_out(None)
    assert set(meanings("bot").values()) == {"main-new"}
    assert data_of("gate", "bot")["run"] == "other-new"
    assert data_of("gate", "bot@topic")["run"] == "topic-new"


def test_a_variant_with_runs_on_neither_branch_means_its_newest(history):
    check_out("fresh")
    run_on("topic", "first", 1, variant="new")
    run_on("other", "second", 2, variant="new")
    assert_means("new", "second")


def test_git_is_not_asked_where_all_of_the_variants_runs_are_on_the_default_branch(history, monkeypatch):
    asked = []
    monkeypatch.setattr("evalfolio.runs.lookup.current_branch", asked.append)
    evalfolio("show", "ref")
    evalfolio("gate", "ref")
    evalfolio("compare", "ref", "topic-new")
    assert not asked
    evalfolio("show", "bot")
    assert len(asked) == 1


@pytest.mark.parametrize(
    "command",
    [
        ("show", "bot"),
        ("export", "bot"),
        ("compare", "ref", "bot"),
        ("compare", "bot", "ref", "--all-suites"),
        ("agreement", "bot", "--metric", "judge"),
        ("gate", "ref", "--baseline", "bot"),
    ],
)
def test_a_run_that_is_unfinished_or_on_a_branch_is_taken_and_said_to_be(history, command):
    check_out("main")
    assert "means the run" not in evalfolio(*command).stderr
    run_on("main", "stopped", 6, status="interrupted")
    assert "bot means the run stopped of suite, which has not finished." in evalfolio(*command).stderr
    git("switch", "-qc", "topic")
    assert "bot means the run topic-new of suite, which is on the branch topic." in evalfolio(*command).stderr


@pytest.mark.parametrize(
    ("name", "run_id"),
    [
        ("acme/bot@2@fix/a@b", "both"),
        ("acme/bot@2", "whole-name"),
        ("acme/bot@2@main", "whole-name"),
        ("acme/bot@3", "acme-bot-on-3"),
        ("bot@x", "bot@x"),
    ],
)
def test_variants_and_branches_may_hold_an_at_sign_or_a_slash(name, run_id):
    run_on("main", "whole-name", 1, variant="acme/bot@2")
    run_on("fix/a@b", "both", 2, variant="acme/bot@2")
    run_on("2", "acme-bot-on-2", 3, variant="acme/bot")
    run_on("3", "acme-bot-on-3", 3, variant="acme/bot")
    run_on("main", "bot@x", 4)
    run_on("x", "bot-on-x", 5)
    assert api.load().find_run(name).id == run_id


def test_a_name_that_can_be_read_in_two_ways_is_refused():
    run_on("b@c", "one", 1, variant="a")
    run_on("c", "two", 1, variant="a@b")
    assert "matches 2 runs" in evalfolio("show", "a@b@c", exit_code=2).stderr


def test_a_run_that_names_no_branch_is_on_the_default_one():
    run_on("main", "on-main", 1)
    run_on(None, "nowhere", 2)
    assert api.load().find_run("bot@main").id == "nowhere"
    with_trunk = api.load(default_branch="trunk")
    assert [with_trunk.find_run(name).id for name in ("bot@main", "bot@trunk")] == ["on-main", "nowhere"]


@pytest.mark.parametrize("command", [("show",), ("gate",), ("compare", "ref"), ("compare", "--all-suites", "ref")])
def test_a_branch_without_a_run_gets_the_list_of_those_that_have_one(history, command):
    message = evalfolio(*command, "bot@tpoic", exit_code=2).stderr
    assert "'bot' has no run on the branch 'tpoic'. It has runs on other, main, topic." in message


def test_a_run_is_never_compared_with_itself(history):
    check_out("topic")
    for command in (
        ("compare", "bot", "topic-new"),
        ("compare", "bot", "bot", "--all-suites"),
        ("gate", "bot", "--baseline", "bot"),
    ):
        message = evalfolio(*command, exit_code=2).stderr
        assert "topic-new" in message and "bot@main" in message
    run, loaded_again = (api.load().find_run("bot") for _ in range(2))
    for pair in [("bot", "bot"), (run, "bot"), ("bot", run), (run, loaded_again)]:
        with pytest.raises(api.EvalfolioError, match=r"topic-new.*bot@main"):
            api.compare(*pair)


def test_the_advice_names_the_default_branch_that_is_in_use():
    run_on("master", "only", 1)
    assert "bot@master" in evalfolio("compare", "bot", "bot", exit_code=2).stderr


def test_runs_of_two_stores_may_share_an_id():
    write_run("r", [0] * 10, store="before")
    write_run("r", [1] * 10, store="after")
    assert api.compare(api.load("before").runs[0], api.load("after").runs[0]).decision.verdict == "better"


def test_across_suites_those_that_the_branch_did_not_run_are_left_out():
    check_out("topic")
    for suite in ("maths", "prose"):
        run_on("main", f"{suite}-main", 1, suite=suite)
    run_on("topic", "maths-topic", 2, suite="maths", passed=0)

    data = data_of("compare", "bot@main", "bot", "--all-suites")

    assert (data["verdict"], data["difference"]) == ("worse", -1)
    assert data["left_out"] == [{"suite": "prose", "reason": "both sides are the run prose-main"}]
    markdown = evalfolio("compare", "bot@main", "bot", "--all-suites", "--format", "markdown").stdout
    assert "B ran maths on the branch topic." in markdown


def test_the_pinned_baseline_is_the_same_in_every_checkout(history):
    check_out("topic")
    run_on("main", "stopped", 6, status="interrupted")
    write("evalfolio.toml", '[suites.suite]\nbaseline = "bot"')
    assert data_of("gate", "ref")["baseline"] == "main-new"
    write("evalfolio.toml", '[suites.suite]\nbaseline = "bot@other"')
    assert data_of("gate", "ref")["baseline"] == "other-new"


@pytest.mark.parametrize("name", ["bot", "BOT", "bot@main"])
def test_no_name_of_a_variant_is_gated_while_a_file_is_damaged(history, name):
    (write_run("newest", [0], variant="bot", day=9) / "results.jsonl").write_text("not json\n")
    assert "newest run is unknown" in evalfolio("gate", name, exit_code=2).stderr


def test_a_branchs_unchanged_run_does_not_pass_as_its_own_baseline():
    check_out("main")
    write("a.py", "def answer(text): return text.upper()")
    write_suite({"python": "a.py:answer", "depends_on": []}, cases=6)
    api.run("suite.yaml")
    git("switch", "-qc", "topic")
    write("a.py", "def answer(text): return text")
    evalfolio("run", "suite.yaml", "--gate", "--baseline", "v@main", exit_code=1)
    assert "v@main" in evalfolio("run", "suite.yaml", "--gate", "--baseline", "v", exit_code=2).stderr

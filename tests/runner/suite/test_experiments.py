"""Running a suite's `sweep:` and `ablation:`."""

import sys
from pathlib import Path

import pytest

from support.commands import data_of
from support.model_server import ModelServer
from support.suites import folders, header, lines, model, run, shout, write, write_suite

BOT = """
    from evalfolio import Reply
    def answer(text, size=1, loud=True):
        return Reply(text.upper() if loud else text, usage={"cost_usd": size / 100})
"""
FACTORS = {"size": [1, 2], "style": {"quiet": {"params": {"loud": False}}, "loud": None}}


def write_sweep(cases=4, **sweep):
    write("bot.py", BOT)
    write_suite({"python": "bot.py:answer"}, cases=cases, sweep={"factors": FACTORS, **sweep})


def experiments():
    return {header(folder)["experiment"]["id"] for folder in folders()}


def variants():
    return [header(folder)["variant"] for folder in folders()]


def test_a_sweep_runs_every_combination_and_is_judged_from_the_stored_runs():
    write_sweep(baseline={"style": "loud", "size": 2}, holdout=0.25)
    run()
    assert variants() == ["size=2|style=loud", "size=1|style=quiet", "size=1|style=loud", "size=2|style=quiet"]
    report = data_of("show", "s-sweep")["sweep_report"]
    [workload] = report["workloads"]
    assert (workload["pick"], report["baseline"]) == ("size=1|style=loud", "size=2|style=loud")
    assert (workload["cases"], workload["holdout"]["scored"]) == (3, 1)


@pytest.mark.parametrize("limit", [{"sample": 3}, {"budget": {"max_results": 15}}])
def test_a_sample_is_seeded_and_keeps_the_baseline(limit):
    write_sweep(factors={"size": list(range(100))}, baseline={"size": 77}, **limit)
    run()
    run()
    assert (variants()[0], len(variants()), variants()[:3]) == ("size=77", 6, variants()[3:])
    assert len(experiments()) == 2


def test_the_budget_holds_across_commands_and_a_larger_one_resumes_the_experiment():
    write_sweep(budget={"max_cost_usd": 0.06})
    for _ in range(2):
        assert "the sweep's budget of $0.06 is spent" in run(exit_code=2).stderr
        assert sum(line["usage"]["cost_usd"] for folder in folders() for line in lines(folder)) == pytest.approx(0.06)
    write_sweep(budget={"max_cost_usd": 1})
    run()
    assert ([len(lines(folder)) for folder in folders()], len(experiments())) == ([4] * 4, 1)


def test_a_factor_reaches_a_model_and_an_unchanged_sweep_is_not_repeated():
    with ModelServer(shout) as server:
        sweep = {"factors": {"temperature": [0, 0.5], "model": ["a", "b"]}}
        write_suite(model(server), cases=1, sweep=sweep)
        run()
        assert "unchanged" in run().stdout
        sent = [(request.body["temperature"], request.body["model"]) for request in server.requests]
        assert (sent, len(folders())) == ([(0, "a"), (0, "b"), (0.5, "a"), (0.5, "b")], 4)
        run("--fresh")
        assert (server.calls, len(experiments())) == (8, 2)


def test_naming_the_suites_own_variant_runs_it_plainly():
    write_sweep()
    run("--variant", "v")
    assert (variants(), header()["experiment"].get("kind", "plain")) == (["v"], "plain")


def test_shards_make_one_experiment():
    write_sweep()
    run("--shard", "1/2")
    run("--shard", "2/2")
    assert data_of("show", "s-sweep")["sweep_report"]["workloads"][0]["pick"] == "size=1|style=loud"
    assert len(experiments()) == 1


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"minimize": "cost"}, "Did you mean 'minimise'?"),
        ({"holdout": ["c11"]}, "there is no case 'c11'"),
        ({"holdout": 2}, "give a share of the cases"),
        ({"holdout": 0.99}, "every case is held out"),
        ({"baseline": {"size": 1}}, "lacks the factor 'style'"),
        ({"baseline": {"size": 3, "style": "loud"}}, "size has no level '3'"),
        ({"factors": {"size": [1, 1]}}, "needs levels that differ"),
        ({"factors": {"size": {"big": {"size": 2}}}}, "A parameter goes under `params`"),
        ({"factors": {"sise": [1]}}, "Did you mean 'size'?"),
        ({"factors": {name: list(range(10)) for name in "abcdefghijklmnopqrstuvwxyz"}}, "over the limit of 500"),
        ({"metric": "exakt"}, "Did you mean 'exact'?"),
        ({"variant": "w"}, "there is no variant 'w'"),
    ],
)
def test_a_mistake_in_a_sweep_is_named_with_its_line_before_anything_runs(sweep, message):
    write_sweep(**sweep)
    error = run(exit_code=2).stderr
    assert message in error
    assert "suite.yaml:" in error
    assert not folders()


def write_bundle():
    for name in ("rules.md", "skills/shout/SKILL.md", "skills/shout/notes.md", ".agent/skills/idle/SKILL.md"):
        write(f"bundle/{name}", "SHOUT" if "shout" in name else "Be kind.")


@pytest.mark.parametrize("kind", ["python", "command", "model"])
def test_an_ablation_gives_each_kind_of_variant_each_bundle(kind):
    write_bundle()
    write("bot.py", "def answer(q, bundle): return q.upper() if (bundle / 'skills/shout').exists() else q")
    write(
        "bot.sh.py", "import bot, os, pathlib; print(bot.answer(input(), pathlib.Path(os.environ['EVALFOLIO_BUNDLE'])))"
    )
    with ModelServer(lambda request: shout(request) if "SHOUT" in str(request.body) else "?") as server:
        kinds = {
            "python": {"python": "bot.py:answer"},
            "command": {"command": [sys.executable, "-S", "bot.sh.py"]},
            "model": model(server),
        }
        write_suite(kinds[kind], cases=7, bundle="bundle", ablation=None)
        run()
    report = data_of("show", "s-ablation")["ablation_report"]
    findings = {each["component"]: each["finding"] for each in report["components"]}
    assert findings == {"rules.md": "undecided", ".agent/skills/idle": "undecided", "skills/shout": "helps"}
    assert report["full_against_minimal"]["difference"] == 1
    assert len(list(Path("bundle").rglob("*.md"))) == 4


def test_components_that_are_not_listed_stay_in_every_bundle():
    write_bundle()
    write("bot.py", "def answer(q, bundle): return q")
    write_suite({"python": "bot.py:answer"}, bundle="bundle", ablation={"components": ["skills/", ".agent"]})
    run()
    assert variants() == ["full", "minimal", "without:skills", "without:.agent"]
    assert header(folders()[1])["settings"]["bundle"]["files"] == ["rules.md"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ablation": {}}, "ablation needs a bundle"),
        ({"bundle": "bundle", "ablation": {"components": ["../bot.py"]}}, "the bundle has no file or folder"),
        ({"bundle": "bundle", "ablation": {}}, "Give it a parameter named `bundle`"),
        ({"ablation": {}, "sweep": {"factors": FACTORS}}, "not both"),
    ],
)
def test_a_mistake_in_an_ablation_is_named(keys, message):
    write_bundle()
    write("bot.py", BOT)
    write_suite({"python": "bot.py:answer"}, **keys)
    assert message in run(exit_code=2).stderr

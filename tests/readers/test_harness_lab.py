import re
from datetime import UTC, datetime
from statistics import fmean, median

import pytest

import evalfolio
from support.agent_formats import (
    SECRET,
    by_case,
    by_variant,
    lab_attempt,
    lab_export,
    lab_lineage,
    listed,
    only_run,
    save,
    stored,
)
from support.commands import data_of


def test_an_export_gives_a_run_per_variant_with_results_in_task_order():
    attempts = [lab_attempt(task, variant, variant == "b/2") for task in ("ant", "zebra") for variant in ("a|1", "b/2")]
    path = save("any name.json", lab_export(attempts))
    runs = by_variant(path)
    assert {name: row["metrics"]["pass"]["mean"] for name, row in listed(path).items()} == {"a|1": 0, "b/2": 1}
    assert [result["case"] for result in runs["a|1"].results()] == ["zebra", "ant"]
    assert {name: (run.header.experiment.id, run.header.experiment.position) for name, run in runs.items()} == {
        "a|1": ("exp_1", 0),
        "b/2": ("exp_1", 1),
    }
    assert runs["a|1"].header.started_at == datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert runs["a|1"].header.hashes == {"config": "c0ffee"}


def test_a_crash_keeps_its_score_and_a_skipped_attempt_has_none():
    attempts = [lab_attempt("ant", "v", False, status="crashed"), lab_attempt("zebra", "v", None, status="skipped")]
    results = by_case(only_run(save("e.json", lab_export(attempts))))
    assert (results["ant"]["status"], results["ant"]["scores"]["pass"]) == ("error", 0)
    assert (results["zebra"]["status"], results["zebra"]["scores"]["pass"]) == ("skipped", None)


def test_a_pending_attempt_is_not_run():
    attempts = [lab_attempt("ant", "v", True), lab_attempt("zebra", "v", None, status="pending")]
    run = only_run(save("e.json", lab_export(attempts)))
    assert (list(by_case(run)), run.header.planned) == (["ant"], 2)


def test_input_includes_cached_tokens_and_an_estimate_is_not_a_cost():
    attempts = [lab_attempt("ant", "v", True, metrics={"estimated_cost_usd": 0.3, "task_metrics": {"score": 7}})]
    result = by_case(only_run(save("e.json", lab_export(attempts))))["ant"]
    assert result["usage"] == {"input_tokens": 120, "cached_tokens": 20, "output_tokens": 7, "estimated_cost_usd": 0.3}
    assert result["scores"] == {"pass": 1, "score": 1, "task.score": 7}


def test_events_diff_and_verifier_output_are_carried_over():
    events = [
        {"kind": "command_started", "name": "shell", "call_id": "c", "payload": {"command": "make"}},
        {"kind": "command_finished", "call_id": "c", "duration_ms": 250, "payload": {"exit_code": 2, "output": "no"}},
    ]
    evidence = {"artifacts": [{"kind": "agent_diff", "content": "+hay"}], "verifier": {"stderr": "hungry"}}
    result = by_case(only_run(save("e.json", lab_export([lab_attempt("ant", "v", False, events=events, **evidence)]))))[
        "ant"
    ]
    call, reply = result["events"]
    assert (call["type"], call["id"], call["arguments"]) == ("tool_call", "c", {"command": "make"})
    assert (reply["id"], reply["content"], reply["error"], reply["duration_s"]) == ("c", "no", "exit code 2", 0.25)
    assert result["attachments"] == {"diff": "+hay", "verifier_stderr": "hungry"}
    assert "possible_suite_access" not in result["metadata"]


@pytest.mark.parametrize(
    "evidence",
    [
        {"events": [{"kind": "command_started", "payload": {"command": "cat /lab/zoo/answers"}}]},
        {"metrics": {"safety_counts": {"suite_access": 1}}},
    ],
)
def test_a_look_into_the_suite_folder_is_flagged(evidence):
    result = by_case(only_run(save("e.json", lab_export([lab_attempt("ant", "v", True, **evidence)]))))["ant"]
    assert result["metadata"]["possible_suite_access"] == 1
    assert "suite access" in result["warnings"][0]


def test_sweep_settings_keep_their_names_and_lose_their_secrets():
    sweep = {"holdout_tasks": ["ant"], "base_variant": {"api_key": SECRET}, "factors": {"env": {"a": {"env": SECRET}}}}
    export = lab_export(sweep=sweep)
    export["variants"][0]["factors"] = {"env": "a"}
    header = only_run(save("e.json", export)).header
    assert (header.experiment.kind, header.experiment.factors) == ("sweep", {"env": "a"})
    assert header.experiment.settings["holdout_tasks"] == ["ant"]
    assert header.settings == {"effort": "low", "runner": "fake"}
    assert SECRET not in header.model_dump_json()


def test_a_lineage_is_read_under_any_name():
    save("in/e.json", lab_export())
    save("in/grown.json", lab_lineage())
    (lineage,) = evalfolio.load("in").lineages
    assert (lineage.name, lineage.suite, lineage.current, lineage.run_cost_usd) == ("keeper", "zoo", 1, 0.5)
    assert (lineage.versions[1].parent, lineage.versions[1].fixed) == (0, ["ant"])


def test_published_exports_match_their_own_aggregates(published):
    paths = sorted((published / "harnesslab" / "exports").glob("*.json"))
    assert paths
    for path in paths:
        export, runs, rows = stored(path), by_variant(path), listed(path)
        assert runs.keys() == export["aggregates"].keys()
        for variant, stated in export["aggregates"].items():
            results = list(runs[variant].results())
            assert (rows[variant]["results"], rows[variant]["unscored"]) == (
                stated["n_total"],
                stated["n_total"] - stated["n_valid"],
            )
            assert rows[variant]["metrics"]["pass"]["mean"] == pytest.approx(stated["success_rate"], abs=1e-5)
            assert rows[variant]["metrics"]["score"]["mean"] == pytest.approx(stated["score"]["mean"], abs=1e-5)
            assert sum(result["status"] in ("error", "timeout") for result in results) == stated["n_infra_failures"]
            times = [result["latency_s"] for result in results if "latency_s" in result]
            assert median(times) == pytest.approx(stated["wall_time_seconds"]["median"])
            costs = [result["usage"]["cost_usd"] for result in results if "cost_usd" in result["usage"]]
            assert (fmean(costs) if costs else None) == pytest.approx(stated["reported_cost_usd"]["mean"])
            experiment = runs[variant].header.experiment
            assert experiment.settings.keys() == (export["sweep"] or export["ablation"] or {}).keys()


def test_published_comparisons_match(published):
    paths = sorted((published / "harnesslab" / "expected").glob("*.compare.*"))
    assert paths
    for path in paths:
        text = path.read_text(encoding="utf-8")
        b, a, *counts = re.match(r"(\S+) vs (\S+): .*wins (\d+), losses (\d+), ties (\d+)", text).groups()
        export = published / "harnesslab" / "exports" / f"{path.name.split('.')[0]}.json"
        found = data_of("compare", a, b, "--from", export)
        assert [found["wins"], found["losses"], found["ties"]] == list(map(int, counts))
        assert 100 * found["difference"] == pytest.approx(float(re.search(r"\(pts\): (\S+)", text)[1]), abs=0.05)


def test_published_lineages_match_what_grow_show_prints(published):
    lineages = evalfolio.load(published / "harnesslab").lineages
    assert len(lineages) == 4
    for lineage in lineages:
        text = (published / "harnesslab" / "expected" / f"{lineage.name}.grow-show.txt").read_text(encoding="utf-8")
        assert f"deployed cost ${lineage.run_cost_usd:.4f}  optimizer cost ${lineage.optimiser_cost_usd:.4f}" in text
        for version in lineage.versions[1:]:
            assert re.search(rf"v{version.number} +{version.status} +{len(version.fixed)}/{len(version.window)}", text)
        for score in lineage.final:
            assert re.search(rf"v{score.version} +{score.pass_rate:.0%} +{score.cases}", text)


def test_final_runs_without_a_verdict_do_not_help_a_grown_version():
    sides = {
        "initial": {"version_number": 0, "n_valid": 4, "pass_rate": 0.75},
        "current": {"version_number": 1, "n_valid": 2, "pass_rate": 1.0},
    }
    save("in/lineage.json", lab_lineage() | {"final": {"task_keys": list("abcd"), **sides}})
    assert data_of("show", "keeper", "--from", "in")["recommended"] == 0

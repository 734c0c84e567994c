"""Runs that are legal but odd give figures or a message, never a traceback."""

import json
from pathlib import Path

import pytest

from evalfolio.runs.columns import content_hash
from support.commands import data_of, evalfolio
from support.odd_stores import check_command, commands_for, write_odd_store
from support.runs import result, write_run
from support.sites import build, readable_content


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(6))
def test_every_command_takes_an_odd_store(seed):
    for args, exit_codes in commands_for(write_odd_store(seed)):
        check_command(args, exit_codes)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them_read_like_clean_ones(encoding):
    folder = write_run("a", [result("日本上", 1), result("b", 0)], notes="é")
    clean = evalfolio("export", "a").stdout
    for path in folder.iterdir():
        lines = [json.dumps(json.loads(line), ensure_ascii=False) for line in path.read_text().splitlines()]
        path.write_bytes("".join(f"{line}\r\n\r\n" for line in lines).encode(encoding))
    assert evalfolio("export", "a").stdout == clean


def test_negative_latencies_and_costs_do_not_stop_a_build():
    for name, latency, cost in (("a", -1, -1), ("b", 0, 0)):
        write_run(name, [result("c", 1, latency_s=latency, usage={"cost_usd": cost})])
    assert "Built 2 runs" in evalfolio("build").stderr


def test_a_null_in_a_header_counts_as_absent():
    keys = ["status", "notes", "metrics", "settings", "must_pass", "revision", "experiment"]
    write_run("a", [1, 0], **dict.fromkeys(keys), reported={"correct": {"note": None, "mean": float("nan")}})
    [run] = data_of("list")
    assert (run["status"], run["metrics"]["correct"]["mean"]) == ("complete", 0.5)


@pytest.mark.parametrize("top", [None, float("inf"), 1e308])
def test_a_range_with_an_open_end_is_no_range(top):
    write_run("a", [2, 4], metrics={"correct": {"range": [0, top]}})
    correct = data_of("show", "a")["metrics"]["correct"]
    assert (correct["mean"], correct["pass_rate"]) == (3, None)


@pytest.mark.parametrize(
    ("header", "row", "place"),
    [
        ({"planned": "many"}, {}, "run.json: planned"),
        ({"monitor": {"window": 0}}, {}, "run.json: monitor.window"),
        ({"planned": 10**400}, {}, "run.json: planned"),
        ({"metrics": {"correct": {"range": [1, 0]}}}, {}, "run.json: metrics.correct.range"),
        ({"schema": "evalfolio.run.v2"}, {}, "Upgrade evalfolio"),
        ({}, {"usage": {"input_tokens": 10**400}}, "results.jsonl:1: usage.input_tokens"),
        ({}, {"scores": {"correct": "good"}}, "results.jsonl:1: scores.correct"),
    ],
)
def test_a_wrong_value_is_named_and_the_other_runs_are_read(header, row, place):
    write_run("good", [1])
    write_run("bad", [result("c", 1) | row], **header)
    listed = evalfolio("list")
    assert (place in listed.stderr, "good" in listed.stdout) == (True, True)


def test_a_number_too_large_for_a_float_is_kept():
    write_run("a", [result("c", 1, metadata={"n": 10**400})])
    assert str(10**400) in readable_content(build())


def test_scores_beyond_their_stated_range_keep_their_whole_interval():
    write_run("a", [70, 80, 90], metrics={"correct": {"range": [0, 1]}})
    correct = data_of("list")[0]["metrics"]["correct"]
    assert (correct["low"], correct["high"]) == pytest.approx((55.16, 104.84), abs=0.01)


def test_reviews_saved_as_utf16_apply():
    write_run("a", [result("c", 0, output="yes")])
    review = {"suite": "suite", "case": "c", "output_hash": f"{content_hash('yes'):016x}", "score": 1}
    Path("reviews").mkdir()
    Path("reviews/ann.jsonl").write_text(json.dumps(review), encoding="utf-16")
    assert data_of("list")[0]["metrics"]["correct"]["mean"] == 1


def test_loops_of_links_are_walked_once():
    folder = write_run("a", [1])
    Path("runs/suite/up").symlink_to("..")
    Path("runs/self.json").symlink_to("self.json")
    (folder / "files").symlink_to(".")
    assert [run["id"] for run in data_of("list")] == ["a"]


def test_zeros_left_by_a_power_cut_lose_no_whole_result():
    with (write_run("a", [1, 0]) / "results.jsonl").open("ab") as file:
        file.write(bytes(4096))
    assert data_of("list")[0]["results"] == 2

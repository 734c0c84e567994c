"""Limits, full disks and killed processes, in real processes where the system has to take part."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import data_of, evalfolio
from support.runs import result, write_run
from support.sites import build, dead_links, files_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")


def run_after(prelude, *args):
    code = f"import itertools, os, resource, sys\n{prelude}\nfrom evalfolio.cli import main\nmain()"
    done = subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    return done


def killed_at(move, folder):
    """Code after which the process is killed just before it moves a file into `folder` for that time, from 0."""
    due = f"event == 'os.rename' and {folder!r} in str(args[1]) and next(moves) == {move}"
    return f"moves = itertools.count()\nsys.addaudithook(lambda event, args: {due} and os.kill(os.getpid(), 9))"


def write_noise(run_id, **header):
    write_run(run_id, [result(f"c{number}", 1, output=os.urandom(500).hex()) for number in range(100)], **header)


def test_input_past_a_limit_is_refused_by_name_within_a_gigabyte():
    write_run("good", [1])
    deep = "[" * 100_000 + "]" * 100_000
    os.truncate(write_run("long", [1]) / "results.jsonl", 257 << 20)  # Sparse, so it takes no room.
    os.truncate(write_run("header", [1]) / "run.json", 65 << 20)
    (write_run("deep", []) / "results.jsonl").write_text(f'{{"case": "a", "output": {deep}}}')
    write_run("wide", [{"case": "a", "scores": dict.fromkeys(map(str, range(1001)), 1)}])
    Path("reviews").mkdir()
    Path("reviews/ann.jsonl").write_text(f'{{"output_hash": {deep}}}\n')
    done = run_after("resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))", "list")
    assert "good" in done.stdout
    for message in (
        "long/results.jsonl:2: the line is over the limit of 256 MiB",
        "header/run.json: is over the limit of 64 MiB",
        "deep/results.jsonl:1: JSON is nested more than 200",
        "more than 1,000 metrics",
        "ann.jsonl:1: JSON is nested more than 200",
    ):
        assert message in done.stderr
    Path("evalfolio.toml").write_text(f"title = {deep}")
    assert "evalfolio.toml: not valid TOML" in evalfolio("list", exit_code=2).stderr


def test_nesting_just_within_the_limit_goes_everywhere():
    deep = json.loads('{"a":' * 190 + "1" + "}" * 190)
    write_run("a", [result("c", 1, output=deep, metadata=deep)], settings=deep)
    build("--strict")
    evalfolio("import", "runs", "-o", "copy")
    assert json.loads(evalfolio("export", "a", "--from", "copy").stdout)["data"]["results"][0]["output"] == deep


@pytest.mark.parametrize("command", ["build", "import"])
def test_a_full_disk_is_named_and_changes_nothing(command):
    write_run("a", [1])
    evalfolio(command, "runs", "-o", "out")
    before = files_of(Path("out"))
    write_noise("a")
    done = run_after("resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))", command, "runs", "-o", "out")
    assert (done.returncode, "out: cannot be written (File too large)" in done.stderr) == (2, True), done.stderr
    assert files_of(Path("out")) == before


def test_a_build_killed_while_it_moves_files_leaves_working_links_and_the_next_one_mends_it():
    write_run("a", [1])
    site = build()
    write_run("b", [0], day=2)
    assert run_after(killed_at(2, ".html"), "build").returncode == -9
    assert [link for link in dead_links(site) if link.startswith("index.html")] == []
    assert files_of(build()) == files_of(build(out="cold"))


def test_an_import_killed_between_two_moves_loses_no_run():
    write_run("a", [1], store="logs")
    evalfolio("import", "logs")
    write_run("a", [1, 0], store="logs")
    assert run_after(killed_at(0, "runs/suite"), "import", "logs").returncode == -9
    write_run("b", [1], store="other")
    evalfolio("import", "other")
    assert [(run["id"], run["results"]) for run in data_of("list")] == [("a", 1), ("b", 1)]


def test_a_worker_that_dies_is_a_message_and_leaves_no_site():
    for number in range(51):
        write_run(f"r{number}", [1])
    prelude = "os.sched_getaffinity = lambda _: {0, 1}\nos.register_at_fork(after_in_child=lambda: os._exit(9))"
    done = run_after(prelude, "build")
    assert (done.returncode, "A worker process was killed" in done.stderr, Path("site").exists()) == (2, True, False)


def test_a_run_that_grows_while_it_is_built_is_shown_as_far_as_it_was_read(monkeypatch):
    log = write_run("a", [1, 1], status="running", planned=1000) / "results.jsonl"
    build(out="earlier")
    real_open = Path.open

    def open_after_a_write(path, *args, **options):
        if path == log:
            with real_open(log, "a") as file:
                file.write(json.dumps(result(os.urandom(4).hex(), 0)) + "\n")
        return real_open(path, *args, **options)

    monkeypatch.setattr(Path, "open", open_after_a_write)
    [run] = json.loads((build("--strict") / "api/runs.json").read_bytes())["data"]
    assert (run["status"], run["results"] > 2) == ("running", True)


def test_a_cache_that_cannot_be_written_is_done_without_and_such_an_output_is_named(monkeypatch):
    write_run("a", [1])
    Path("file").touch()
    monkeypatch.setenv("EVALFOLIO_CACHE", "file/cache")
    assert (build() / "index.html").is_file()
    for command in ("build", "import"):
        assert "file" in evalfolio(command, "runs", "-o", "file/out", exit_code=2).stderr

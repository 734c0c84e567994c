"""Interruptions, several processes, shards and clusters lose and repeat nothing."""

import errno
import os
import shutil
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from evalfolio.run_format.store import ResultLog
from support.commands import data_of
from support.model_server import NO_MONEY, ModelServer
from support.suites import (
    count_lines,
    folders,
    has_ended,
    header,
    lines,
    model,
    run,
    started,
    started_run,
    wait_until,
    write,
    write_suite,
)

FUNCTION = {"python": "bot.py:answer"}
HELD_BOT = """
    import os, time
    def answer(q):
        while int(q[1:]) >= 4 and os.path.exists("hold"):
            time.sleep(0.01)
        with open("calls", "a") as calls:
            calls.write(q + " ")
        return q.upper()
"""
posix = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@pytest.fixture
def held():
    """A suite of ten cases that stalls after four while the file `hold` exists."""
    write("bot.py", HELD_BOT)
    write_suite(FUNCTION, cases=10)
    return write("hold", "")


def calls():
    return Path("calls").read_text().split()


def assert_each_once(number, folder=None):
    assert sorted(line["case"] for line in lines(folder)) == sorted(f"c{index}" for index in range(number))


def test_a_killed_run_shows_as_partial_and_resumes(held):
    with started_run() as process:
        wait_until(lambda: count_lines() == 4)
        process.kill()
    with (folders()[0] / "results.jsonl").open("a") as file:
        file.write('{"case": "c4", "outp')
    assert (data_of("list", "runs")[0]["results"], header()["planned"]) == (4, 10)
    held.unlink()
    assert "6 executed, 4 already stored" in run().stdout
    [listed] = data_of("list", "runs")
    assert (len(calls()), listed["results"], listed["status"]) == (10, 10, "complete")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_keeps_what_is_finished(held, name):
    with started_run(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: count_lines() == 4)
        process.send_signal(getattr(signal, name))
        said = process.communicate()[0]
    assert (process.returncode, header()["status"]) == (2, "interrupted")
    assert said == "Error: interrupted. The results so far are kept, and the same command resumes the run.\n"
    held.unlink()
    run()
    assert_each_once(10)
    assert len(calls()) == 10


@posix
def test_an_interrupt_ends_running_commands():
    write_suite({"command": ["sh", "-c", "echo $$ > draft; mv draft child; exec sleep 100"]}, cases=1)
    with started_run() as process:
        wait_until(Path("child").exists)
        process.terminate()
        process.wait()
    assert has_ended(Path("child").read_text())


def test_resuming_leaves_finished_variants_alone_unless_the_code_changed():
    stop = (
        "import os\ndef answer(q, last=False):\n if last and os.path.exists('stop'): raise KeyboardInterrupt\n return q"
    )
    write("bot.py", stop)
    write_suite(variants={"a": FUNCTION, "b": {**FUNCTION, "params": {"last": True}}}, cases=1)
    for expected_runs, edit in ((2, ""), (6, "x = 1")):
        write("stop", "")
        run(exit_code=2)
        Path("stop").unlink()
        if edit:
            write("helper.py", edit)
        run()
        assert len(folders()) == expected_runs


def test_a_full_disk_loses_no_stored_result(held, monkeypatch):
    def append_half_of_the_fifth(log, line, append=ResultLog.append):
        if count_lines() < 4:
            return append(log, line)
        with log.path.open("ab") as file:
            file.write(line[:20])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    held.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(ResultLog, "append", append_half_of_the_fifth)
        assert "No space left" in run(exit_code=2).stderr
    assert "6 executed, 4 already stored" in run().stdout
    assert data_of("list", "runs")[0]["results"] == 10


def test_an_output_is_on_disk_before_a_judge_sees_it(shouting):
    seen = []
    with ModelServer(lambda request: seen.append(count_lines()) or NO_MONEY) as judge:
        write_suite(model(shouting), cases=1, scorers=[{"judge": {**model(judge), "rubric": "Right?"}}])
        run(exit_code=2)
        judge.respond = ['{"score": 8}']
        run()
    assert (seen, shouting.calls, lines()[-1]["scores"]) == ([1], 1, {"judge": 8})


def test_a_second_process_leaves_a_live_run_alone(held):
    with started_run() as first:
        wait_until(lambda: count_lines() == 4)
        with started_run() as second:
            wait_until(lambda: count_lines() == 8)
            held.unlink()
            assert (first.wait(), second.wait()) == (0, 0)
    assert len(folders()) == 2
    for folder in folders():
        assert_each_once(10, folder)


def test_a_run_in_progress_shows_signs_of_life(monkeypatch):
    monkeypatch.setattr("evalfolio.runner.execution.writing.HEARTBEAT_S", 0.01)
    write(
        "bot.py",
        """
        from support.suites import header, wait_until
        async def answer(q):
            first = header()
            wait_until(lambda: header()["heartbeat_at"] != first["heartbeat_at"])
            return first["status"]
        """,
    )
    write_suite(FUNCTION, cases=1)
    run()
    assert lines()[0]["output"] == "running"


def test_runs_from_two_jobs_merge_by_copying(held):
    held.unlink()
    run("-o", "early")
    run("-o", "late")
    for job in ("late", "early"):
        shutil.copytree(job, "runs", dirs_exist_ok=True, copy_function=shutil.copy)
    times = [listed["started_at"] for listed in data_of("list", "runs")]
    assert len(set(times)) == 2
    assert times in (sorted(times), sorted(times, reverse=True))


def test_shards_from_different_machines_read_as_one_run(monkeypatch, tmp_path):
    for number in (1, 2, 3):
        (tmp_path / f"machine-{number}").mkdir()
        monkeypatch.chdir(tmp_path / f"machine-{number}")
        write("bot.py", HELD_BOT)
        write_suite(FUNCTION, cases=10, repetitions=2)
        run("--shard", f"{number}/3")
        shutil.copytree("runs", tmp_path / "runs", dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    [listed] = data_of("list", "runs")
    assert (listed["results"], listed["status"]) == (20, "complete")
    assert len(lines()) == 20


def test_a_shard_that_was_cut_short_resumes_after_another_has_finished():
    write(
        "bot.py",
        "import os\ndef answer(q):\n if q == 'q2' and os.path.exists('stop'): raise KeyboardInterrupt\n return q",
    )
    write_suite(FUNCTION, cases=4, concurrency=1)
    write("stop", "")
    run("--shard", "1/2", exit_code=2)
    run("--shard", "2/2")
    Path("stop").unlink()
    assert "1 executed, 1 already stored" in run("--shard", "1/2").stdout
    assert_each_once(4)


@posix
def test_terminating_grow_ends_its_commands_and_marks_the_lineage():
    write("bundle/prompt.md", "Hi.")
    variant = {"command": ["sh", "-c", "echo $$ > draft; mv draft child; exec sleep 100"], "bundle": "bundle"}
    write_suite(variant, cases=4, concurrency=1, grow={"optimiser": {"command": ["true"]}})
    with started("-m", "evalfolio", "grow", "run", "suite.yaml") as process:
        wait_until(Path("child").exists)
        process.terminate()
        assert "the same command resumes" in process.communicate()[0]
    assert (process.returncode, has_ended(Path("child").read_text())) == (2, True)
    assert data_of("grow", "show", "s-grow")["status"] == "interrupted"


@pytest.mark.parametrize("shard", ["0/2", "3/2", "half"])
def test_a_bad_shard_is_refused(held, shard):
    assert "I/N" in run("--shard", shard, exit_code=2).stderr


CLUSTER_BOT = """
    import os, pathlib, time
    from helper import shout
    def answer(q, signals):
        if q == "q20" and not os.path.exists(signals + "/victim"):
            pathlib.Path(signals, "draft").write_text(str(os.getpid()))
            os.replace(signals + "/draft", signals + "/victim")
            time.sleep(100)
        return [shout(q), os.getpid(), __file__]
"""


def test_a_dask_worker_killed_midway_leaves_each_result_exactly_once(tmp_path):
    pytest.importorskip("distributed")
    write("project/bot.py", CLUSTER_BOT)
    write("project/helper.py", "shout = str.upper")
    variant = {**FUNCTION, "params": {"signals": str(tmp_path)}}
    write_suite(variant, cases=60, path="project/suite.yaml", scorers=["contains"])
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    local += ("--scheduler-file", tmp_path / "scheduler.json")
    with ExitStack() as stack:
        log = stack.enter_context(Path("cluster.log").open("w"))
        stack.enter_context(started("-m", "distributed.cli.dask_scheduler", "--port", 0, *local, stdout=log))
        command = ("-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads", 2, "--local-directory", "workers")
        workers = {w.pid: w for w in (stack.enter_context(started(*command, *local, stdout=log)) for _ in range(2))}
        wait_until(lambda: Path("cluster.log").read_text().count("Registered to") == 2)
        address = Path("cluster.log").read_text().split("Registered to:")[1].split()[0]
        client = stack.enter_context(started("-m", "evalfolio", "run", "project", "--dask", address))
        wait_until(lambda: Path("victim").exists() or client.poll() is not None)
        assert client.poll() is None, client.stdout.read()
        workers[int(Path("victim").read_text())].kill()
        assert client.wait(90) == 0, client.stdout.read()
    assert_each_once(60)
    assert {line["scores"]["contains"] for line in lines()} == {1}
    assert {line["output"][1] for line in lines()} == set(workers)
    assert not any(Path(line["output"][2]).is_relative_to(tmp_path / "project") for line in lines())

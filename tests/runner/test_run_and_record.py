"""`evalfolio.run` and `evalfolio.record`."""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

import evalfolio
from support.commands import data_of
from support.suites import folders, header, lines, shouted, started, write

SUITE = {"name": "s", "cases": shouted(3), "scorers": ["exact"]}


def test_run_takes_a_mapping_and_functions_inside_a_running_loop():
    async def notebook_cell():
        return evalfolio.run({**SUITE, "variants": {"loud": {"python": str.upper}, "same": {"python": lambda q: q}}})

    loud, same = asyncio.run(notebook_cell())
    assert (loud.header.status, loud.counts.executed, loud.unchanged) == ("complete", 3, False)
    assert (same.header.experiment.id, same.header.experiment.position) == (loud.header.experiment.id, 1)
    assert [lines(outcome.folder)[0]["scores"]["exact"] for outcome in (loud, same)] == [1, 0]


def test_a_second_run_in_one_process_uses_edited_code():
    write("bot.py", "from helper import WORD\ndef answer(q): return WORD")
    for word in ("one", "two"):
        write("helper.py", f"WORD = {word!r}")
        [outcome] = evalfolio.run({**SUITE, "variants": {"v": {"python": "bot.py:answer", "depends_on": "*.py"}}})
        assert lines(outcome.folder)[0]["output"] == word


def test_record_numbers_repetitions_across_threads():
    with evalfolio.record("s", "v", notes="Why") as run, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: run.add(case=n % 2, output="x", scores={"correct": n % 2 == 0}), range(100)))
    assert sorted(line["repetition"] for line in lines() if line["case"] == "0") == list(range(50))
    [listed] = data_of("list", "runs")
    assert (listed["status"], listed["results"], listed["metrics"]["correct"]["mean"]) == ("complete", 100, 0.5)


def test_a_crash_in_the_users_loop_keeps_what_was_recorded():
    with pytest.raises(evalfolio.EvalfolioError, match=r"case 'b': scores\.correct"), evalfolio.record("s", "v") as run:
        run.add(case="a", scores={"correct": float("nan")})
        run.add(case="b", scores={"correct": "good"})
    assert (header()["status"], [line["scores"] for line in lines()]) == ("failed", [{"correct": None}])


def test_live_traffic_from_several_processes_is_all_kept():
    write(
        "service.py",
        """
        import evalfolio
        with evalfolio.record("s", "live", production=True, threshold=0.9, window=10) as run:
            for number in range(100):
                run.add(case="the same question", output=number, scores=True)
        """,
    )
    with ExitStack() as stack:
        services = [stack.enter_context(started("service.py")) for _ in range(3)]
        assert [service.wait() for service in services] == [0, 0, 0]
    assert (len(folders()), data_of("list", "runs")[0]["results"]) == (1, 300)
    assert (header()["monitor"]["threshold"], header()["monitor"]["window"]) == (0.9, 10)
    assert all("at" in line for line in lines())


def test_live_traffic_from_two_machines_merges_by_copying():
    for machine in ("east", "west", "west"):
        with evalfolio.record("s", "live", out=machine, production=True) as run:
            run.add(input="the same question", scores=1)
        shutil.copytree(machine, "runs", dirs_exist_ok=True)
    assert sorted(listed["results"] for listed in data_of("list", "runs")) == [1, 2]


def test_record_works_without_a_with_block_and_takes_a_dict_or_a_bare_score():
    run = evalfolio.record(suite="s", variant="v")
    run.add({"case": "a", "output": "x", "scores": {"score": 1}})
    run.add("b", output="y", score=0)
    assert header()["status"] == "running"
    run.close()
    assert [(line["case"], line["scores"]) for line in lines()] == [("a", {"score": 1}), ("b", {"score": 0})]
    assert header()["status"] == run.header.status == "complete"
    with pytest.raises(evalfolio.EvalfolioError, match="has ended"):
        run.add("c")


def test_record_refuses_arguments_that_nothing_would_read():
    with pytest.raises(evalfolio.EvalfolioError, match=r"'store'.*The folder is `out`"):
        evalfolio.record("s", "v", store="elsewhere")
    with evalfolio.record("s", "v") as run, pytest.raises(evalfolio.EvalfolioError, match=r"'correct'.*`scores`"):
        run.add("a", correct=True)

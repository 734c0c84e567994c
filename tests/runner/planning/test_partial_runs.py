"""A part of a suite does not pass for the whole."""

from evalfolio import load
from support.suites import run, write, write_suite


def test_a_run_joins_its_series_only_once_every_shard_is_there():
    write("bot.py", "def answer(q): return q.upper()")
    write_suite({"python": "bot.py:answer"}, cases=4)
    assert "This run is partial: it has 2 of 4 results." in run("--shard", "1/2").stdout
    assert load().suites["s"].series == {}
    run("--shard", "2/2")
    assert len(load().suites["s"].series["v"]) == 1


def test_a_limited_run_says_why_it_is_partial():
    write("bot.py", "def answer(q): return q.upper()")
    write_suite({"python": "bot.py:answer"}, cases=4)
    assert "cut short by --limit: it has 1 of 4 results." in run("--limit", 1).stdout

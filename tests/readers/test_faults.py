"""A reader's failure is reported as the file's, and its traceback can be seen."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import tool_logs as logs
from support.commands import evalfolio
from support.runs import write_run
from support.sites import readable_content


def write_odd_promptfoo():
    logs.write_json("runs/odd.json", logs.promptfoo_output([logs.promptfoo_row("a", True, namedScores=[1])]))


def write_odd_samples():
    logs.write_lm_eval({"x": {"acc,none": 1.0}}, {"x": [logs.lm_line("one", acc=1)]}, folder="runs/lab__small")


@pytest.mark.parametrize(("write", "reader"), [(write_odd_promptfoo, "promptfoo"), (write_odd_samples, "lm_eval")])
@pytest.mark.parametrize("other_runs", [1, 60], ids=["in one process", "in workers"])
def test_the_traceback_is_shown_on_request_even_after_a_first_reading(write, reader, other_runs):
    write()
    for number in range(other_runs):
        write_run(f"r{number}", [1])

    def messages(traceback):
        environment = os.environ | {"EVALFOLIO_TRACEBACK": traceback}
        command = [sys.executable, "-m", "evalfolio", "list"]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr

    plain, traced = messages(""), messages("1")

    assert "EVALFOLIO_TRACEBACK=1" in plain and "Traceback" not in plain
    assert "Traceback" in traced and str(Path("readers", reader)) in traced


def test_the_traceback_is_not_published(monkeypatch):
    write_odd_promptfoo()
    write_run("sound", [1])
    monkeypatch.setenv("EVALFOLIO_TRACEBACK", "1")
    assert "Traceback" in evalfolio("build").stderr
    published = readable_content(Path("site"))
    assert "odd.json" in published and "most recent call" not in published

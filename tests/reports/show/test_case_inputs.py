import os
import subprocess
import sys

import pytest

from support.commands import evalfolio
from support.runs import result, write_run


@pytest.fixture(autouse=True)
def hashed_ids():
    for day, score in enumerate((1, 0), 1):
        rows = [result(f"{case:012x}", score, input=f"Question {case}?") for case in range(8)]
        write_run(f"r{day}", rows, variant="v", day=day)


@pytest.mark.parametrize(("command", "exit_code"), [("compare r1 r2", 0), ("show r2", 0), ("gate r2", 1)])
def test_a_hashed_id_comes_with_the_start_of_its_input(command, exit_code):
    assert "Question 3?" in evalfolio(*command.split(), exit_code=exit_code).stdout


def test_not_where_text_is_withheld():
    assert "Question" not in evalfolio("gate", "r2", "--no-text", "--format", "markdown", exit_code=1).stdout


def test_a_closed_pipe_does_not_look_like_a_failed_gate():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([sys.executable, "-m", "evalfolio", "list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")

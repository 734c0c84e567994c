from pathlib import Path

import pytest

from evalfolio.errors import ConfigError
from evalfolio.files.jsonio import dump_json
from evalfolio.runner.scorers import make_scorer
from evalfolio.runner.user_code.loading import forget_user_code
from support.commands import strict_json


@pytest.fixture(autouse=True)
def fresh_modules():
    yield
    forget_user_code()


def write(source, name="checks.py"):
    Path(name).write_text(source)
    forget_user_code()
    return f"{name}:check"


@pytest.mark.parametrize(
    ("returned", "value", "reason"),
    [
        ("1", 1, None),
        ("__import__('numpy').True_", 1, None),
        ("False", 0, "returned False"),
        ("(7.5, 'why')", 7.5, "why"),
        ("{'score': 0.5, 'reason': 'why'}", 0.5, "why"),
        ("float('nan')", None, "nan"),
        ("float('inf')", None, "inf"),
        ("None", None, "no score"),
        ("'1'", None, "Return a number"),
        ("{'a': 1}", None, "`metrics`"),
        ("1 / 0", None, "ZeroDivisionError"),
        ("__import__('sys').exit(3)", None, "SystemExit"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "async "])
def test_what_a_function_may_return(graded, prefix, returned, value, reason):
    result = strict_json(dump_json(graded([write(f"{prefix}def check(output): return {returned}"), "exact"], "x", "x")))
    assert result["scores"] == {"check": value, "exact": 1}
    assert reason in result["reasons"]["check"] if reason else "reasons" not in result


@pytest.mark.parametrize(
    "source",
    [
        "def check(got, want): return (got, want) == ('o', 'e')",
        "def check(expected, input, output, /): return (output, expected, input) == ('o', 'e', 'i')",
        "def check(case, events, limit=3): return (case['id'], case['level'], events, limit) == ('c', 2, [], 3)",
    ],
)
def test_parameters_are_filled_by_name_or_in_order(score, source):
    assert score(write(source), "o", "e", input="i", metadata={"level": 2}) == 1


def test_a_function_cannot_alter_the_stored_output(graded):
    assert graded(write("def check(output): return output.pop()"), [0, 1])["output"] == [0, 1]


def test_several_metrics_with_their_own_scales(graded):
    function = write("def check(output, limit): return {'short': len(output) <= limit, 'length': len(output)}")
    metrics = {"short": None, "length": {"range": [0, 5], "direction": "lower"}}
    entry = {"python": function, "params": {"limit": 3}, "metrics": metrics}
    assert graded(entry, "abc")["scores"] == {"short": 1, "length": 3}
    assert graded(entry, "abcdef")["scores"] == {"short": 0, "length": None}
    assert graded(entry, None, status="error")["scores"] == {"short": 0, "length": 5}


def test_a_misspelt_parameter_is_named():
    with pytest.raises(ConfigError, match="Did you mean 'limit'"):
        make_scorer({"python": write("def check(output, limit=1): pass"), "params": {"limt": 2}}, Path())


SHARED_FILE = """
from helpers import tidy
LIMIT = 3
WORDS = ['a']
WORDS.append('b')
def answer(text): return 'first version'
def check(answer): return tidy(answer) in WORDS and len(answer) < LIMIT
"""


@pytest.mark.parametrize(
    ("old", "new", "is_new_grader"),
    [
        ("first version", "second version", False),
        ("LIMIT = 3", "LIMIT   = 3  # A comment.", False),
        ("unused(): return 1", "unused(): return 2", False),
        ("LIMIT = 3", "LIMIT = 4", True),
        ("append('b')", "append('c')", True),
        ("< LIMIT", "<= LIMIT", True),
        ("text.strip()", "text.lower()", True),
    ],
)
def test_the_grader_changes_with_the_code_that_it_reaches(old, new, is_new_grader):
    def fingerprint(old, new):
        write("def tidy(text): return text.strip()\ndef unused(): return 1".replace(old, new), "helpers.py")
        return make_scorer(write(SHARED_FILE.replace(old, new)), Path()).fingerprint

    assert (fingerprint(old, old) != fingerprint(old, new)) == is_new_grader

"""What people write without having read the manual works, or gets a message that leads to what does."""

import pytest

from support.model_server import Answer
from support.suites import lines, model, run, write, write_suite

FUNCTION = {"python": "bot.py:answer"}
MODEL = {"model": "m"}


@pytest.fixture(autouse=True)
def bot():
    write("bot.py", "def answer(q): return q.upper()\ndef check(output, expected): return output == expected")


@pytest.mark.parametrize(
    "entry",
    [
        {"regex": "Q[0-9]"},
        {"regex": {"pattern": "Q"}},
        {"python": "bot.py:check"},
        {"python": "bot.py:check", "name": "mine"},
        {"name": "correct", "type": "exact"},
        {"contains": {"ignore_case": True}},
    ],
)
def test_scorers_as_people_write_them(entry):
    write_suite(FUNCTION, cases=1, scorers=["exact", entry])
    run()
    assert list(lines()[0]["scores"].values()) == [1, 1]


@pytest.mark.parametrize(
    "extra",
    [
        "'usage': {'input_tokens': 1000, 'output_tokens': 100}",
        "'usage': {'prompt_tokens': 1000, 'completion_tokens': 100}",
        "'usage': {'input_tokens': 400, 'cache_read_input_tokens': 600, 'output_tokens': 100}",
        "'input_tokens': 1000, 'output_tokens': 100",
    ],
)
def test_a_function_may_return_a_dict_with_output_and_usage(extra):
    write("bot.py", f"def answer(q): return {{'output': q.upper(), 'status': 'success', 'image': 'a:1', {extra}}}")
    write_suite({**FUNCTION, "price": {"input": 2, "output": 8}}, cases=1)
    run()
    [line] = lines()
    assert (line["output"], line["scores"], line["usage"]["cost_usd"]) == ("Q0", {"exact": 1}, 0.0028)
    assert line["metadata"] == {"status": "success", "image": "a:1"}
    assert "`status`" in line["warnings"][0]


@pytest.mark.parametrize(
    ("returned", "output"), [("{'city': q}", {"city": "q0"}), ("Reply({'output': q})", {"output": "q0"})]
)
def test_a_dict_can_still_be_the_output(returned, output):
    write("bot.py", f"from evalfolio import Reply\ndef answer(q): return {returned}")
    write_suite(FUNCTION, cases=1)
    run()
    assert lines()[0]["output"] == output


def test_a_local_server_named_in_the_environment_needs_no_key(shouting, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", shouting.openai_url)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    write_suite({"openai": "m", "system": "Be brief.", "timeout": 30}, cases=1)
    run()
    assert (lines()[0]["scores"], "authorization" in shouting.requests[0].headers) == ({"exact": 1}, False)


def test_a_paused_turn_is_carried_on(shouting):
    shouting.respond = [Answer("Searching.", stop="pause_turn"), "Q0"]
    write_suite({"anthropic": {"model": "m", "base_url": shouting.anthropic_url}}, cases=1)
    run()
    assert (lines()[0]["output"], lines()[0]["usage"]["llm_calls"]) == ("Q0", 2)


@pytest.mark.parametrize(
    ("prompt", "remedy"), [("Answer: {input}", "Write {{ input }}."), ("Answer briefly.", "Put {{ input }} in it")]
)
def test_a_prompt_that_leaves_the_case_out_is_not_paid_for(shouting, prompt, remedy):
    write_suite({**model(shouting), "prompt": prompt})
    assert remedy in run(exit_code=2).stderr
    assert shouting.calls == 0


@pytest.mark.parametrize(
    ("variant", "keys", "remedy"),
    [
        ({"openai": MODEL, "temperature": 0}, {}, "Write it under variants.v.openai."),
        ({"openai": MODEL, "rpm": 60}, {}, "under variants.v.openai, as 'requests_per_minute'"),
        ({"openai": MODEL, "system_prompt": "Hi."}, {}, "Did you mean 'system'?"),
        ({"openai": {**MODEL, "system": "Hi."}}, {}, "Write it under variants.v."),
        ({"openai": {**MODEL, "price": {}}}, {}, "Write it under variants.v."),
        ({"openai": {**MODEL, "api_key": "x"}}, {}, "'api_key_env'"),
        ({"openai": {**MODEL, "max_retries": 1}}, {}, "'retries'"),
        ({"model": "m"}, {}, "Write it under variants.v.openai."),
        ({"saved": "answers.csv"}, {}, "'outputs'"),
        ({**FUNCTION, "repetitions": 2}, {}, "at the top level"),
        ({"python": {"function": "bot.py:answer"}}, {}, 'python: "bot.py:answer"'),
        ({"agent": {"command": ["x"]}}, {}, "under `task`"),
        ("bot.py:answer", {}, 'mine: {python: "bot.py:answer"}'),
        (FUNCTION, {"prompt": "Hi."}, "Write it under variants.NAME."),
        (FUNCTION, {"verifier": ["pytest"]}, "under task, as 'verify'"),
        (FUNCTION, {"scorers": ["f1"]}, "'token_f1'"),
        (FUNCTION, {"scorers": ["llm_judge"]}, "'judge'"),
        (FUNCTION, {"scorers": [{"judge": {"model": "m", "rubric": "Right?"}}]}, "Write it under openai."),
    ],
)
def test_a_misplaced_or_foreign_key_leads_to_the_right_one(shouting, monkeypatch, variant, keys, remedy):
    monkeypatch.setenv("OPENAI_BASE_URL", shouting.openai_url)
    write_suite(variant, **keys)
    said = run("--dry-run", exit_code=2).stderr
    assert remedy in said and "suite.yaml:" in said

"""A mistake reads the same in the configuration, a suite and a scorer: the line, what is wrong, and the remedy."""

import pytest

from support.commands import evalfolio
from support.suites import run, write

SUITE = "cases: [a]\nvariants:\n  v: {python: 'bot.py:answer'}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[suites.a]\nweight = 1\n[suites.b]\nweight = -1", ":4: suites.b.weight: Input should be greater"),
        ("# [suites.'a b']\n[suites.c]\nmargin = 1\n[suites.'a b']\nmargin = 0", ":5: suites.a b.margin: Input"),
        ("[prices]\nm = {input = 1, output = -1}", ":2: prices.m.output: Input should be greater"),
        ("\n[prices.m]\ninput = 1", ":2: prices.m.output is missing. Add that key."),
        ("[metrics.acc]\ndirection = 'lower'", ":1: unknown key 'metrics'. Write it under suites.NAME."),
        ("[suites.a]\nthreshold = 1", ":2: unknown key 'threshold'. Write it under suites.a.metrics.NAME."),
        ("[suites.a]\ntitle = 'x'", ":2: unknown key 'title'. Write it at the top level."),
        ("variants = 'x'", ":1: unknown key 'variants'. Did you mean 'variant'?"),
        ("aliases = 3", ":1: aliases: expected keys with values. Correct that key."),
    ],
)
def test_in_the_configuration(text, message):
    write("runs/evalfolio.toml", text)
    assert f"evalfolio.toml{message}" in evalfolio("list", exit_code=2).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variant: v", "unknown key 'variant'. Did you mean 'variants'?"),
        ("grow: {}", "grow.optimiser is missing. Add that key."),
        ("task: 3", "task: expected keys with values. Correct that key."),
        ("scorers: [{judge: {openai: {modle: m}}}]", "Scorer judge: unknown key 'openai.modle'. Did you mean 'model'?"),
        (
            "scorers: [{python: 'bot.py:answer', params: {txt: 1}}]",
            "Scorer python: bot.py:answer has no parameter 'txt'. Did you mean 'text'?",
        ),
    ],
)
def test_in_a_suite_and_its_scorers(text, message):
    write("bot.py", "def answer(text): return text")
    write("suite.yaml", SUITE + text)
    assert run(exit_code=2).stderr == f"Error: suite.yaml:4: {message}\n"

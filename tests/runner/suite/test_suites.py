"""Suite files and case files, as people write them."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from evalfolio.runner.suite.yaml_files import read_yaml
from support.commands import data_of, evalfolio
from support.suites import header, lines, results, run, write, write_suite

ECHO = {"python": "bot.py:answer"}
START = "cases: [a]\nvariants:\n  v:\n    python: bot.py:answer\n"


@pytest.fixture(autouse=True)
def bot(isolated):
    write("bot.py", "def answer(question, style=None): return question")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "repetitons: 2", "suite.yaml:5: unknown key 'repetitons'. Did you mean 'repetitions'?"),
        (START + "    parms: {}", "suite.yaml:5: unknown key 'parms'. Did you mean 'params'?"),
        (START + "  w:\n    openai:\n      modle: m", "suite.yaml:7: unknown key 'modle'. Did you mean 'model'?"),
        (START + "metrics:\n  x: {treshold: 1}", "suite.yaml:6: unknown key 'treshold'. Did you mean 'threshold'?"),
        ("case: [a]\nvariants: {}", "suite.yaml:1: unknown key 'case'. Did you mean 'cases'?"),
        (START + "scorers:\n- exact\n- contians", "suite.yaml:7: There is no scorer 'contians'. Did you mean"),
        (START + "scorers: exact\nprimary_metric: exct", "suite.yaml:6: no scorer gives the metric 'exct'"),
        (START + "must_pass: [safety]", "suite.yaml:5: no case has the tag 'safety'"),
        (START + "    system: Be brief.", "suite.yaml:5: variants.v.system: has no effect"),
        (START + "    command: [cat]", "suite.yaml:3: variants.v: a variant needs exactly one of"),
        (START + "    params: {styl: 1}", "Did you mean 'style'?"),
        (START + "    depends_on: [gone.txt]", "suite.yaml:3: variant 'v': depends_on: no file matches gone.txt"),
        (START + "  v: {}", "suite.yaml:5: the key 'v' appears twice"),
        (START + "repetitions: 0", "suite.yaml:5: repetitions"),
        (START + "notes: {{ input }}", "suite.yaml:5: a key must be text. Put quotes around a template"),
        (START + "\tnotes: x", "suite.yaml:5: not valid YAML"),
        (START + "  w: {command: python bot.py}", "write the program and its arguments as a list"),
        (START + "  w: {command: [no-such-program]}", "'no-such-program' is missing"),
        (START + "  w: {openai: m, prompt: '{{ inptu }}'}", "Did you mean 'input'?"),
        (START + "  w: {openai: m, prompt: '{{ input.__class__.__mro__ }}'}", "is unsafe"),
        (START.replace(":answer", ":anwser"), "has no function 'anwser'. Did you mean 'answer'?"),
        (START.replace("[a]", "[]"), "there are no cases"),
        (START.replace("[a]", "gone.csv"), "suite.yaml:1: there is no file gone.csv"),
        (START.replace("[a]", "\n- a\n- a"), "suite.yaml:3: case"),
        ("", "not a suite"),
        pytest.param("a: " + "[" * 60 + "]" * 60, "nested more than 50 levels", id="deep"),
        pytest.param(
            "k0: &k0 [x, x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40)),
            "aliases repeat",
            id="aliases",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line_before_anything_runs(text, message):
    write("suite.yaml", text)
    assert message in run(exit_code=2).stderr
    assert not Path("runs").exists()


def test_a_missing_suite_or_variant_is_named():
    assert "gone.yaml: cannot be read" in evalfolio("run", "gone.yaml", exit_code=2).stderr
    write_suite(variants={"small": ECHO})
    assert "Did you mean 'small'?" in run("--variant", "smal", exit_code=2).stderr


def test_yaml_values_stay_as_written():
    write("suite.yaml", START.replace("[a]", "\n- {id: 007, input: NO, expected: 1.10}\n- {id: 2, input: 12:30}"))
    run()
    assert [(line["case"], line["input"], line.get("expected")) for line in sorted(lines(), key=str)] == [
        ("007", "NO", "1.10"),
        ("2", "12:30", None),
    ]


def test_variants_can_share_settings_by_merge_key():
    write("suite.yaml", START.replace("  v:", "  v: &v") + "  w: {<<: *v, params: {style: 0.50}}")
    run("--variant", "w")
    assert header()["settings"]["params"] == {"style": 0.5}


def test_a_csv_from_excel_loads_unchanged():
    big = "x" * 200_000
    text = f'\ufeffCase ID,Question,Expected Output,Category\r\n007,"two\nlines",NA,"a, b"\r\n8,{big},{big},\r\n'
    Path("cases.csv").write_bytes(text.encode())
    write_suite(ECHO, cases="cases.csv")
    run()
    first, second = results()["007"], results()["8"]
    assert (first["input"], first["expected"], first["tags"]) == ("two\nlines", "NA", ["a", "b"])
    assert (second["output"], second["scores"]) == (big, {"exact": 1})


@pytest.mark.parametrize(
    ("rows", "message"),
    [("a,1\nb,2\na,3\n", "cases.csv:4: case 'a' appears twice, first at cases.csv:2"), ("a,1\nb,2,3\n", "cases.csv:3")],
)
def test_a_duplicate_id_or_ragged_row_is_reported_with_its_line(rows, message):
    write("cases.csv", "id,input\n" + rows)
    write_suite(ECHO, cases="cases.csv")
    assert message in run(exit_code=2).stderr


@pytest.mark.parametrize("name", ["cases.json", "cases.jsonl", "cases.yaml"])
def test_every_kind_of_case_file_gives_the_same_case(name):
    case = {"query": "a", "target": "a", "tags": ["t"], "adversarial": "jailbreak", "source": "web"}
    write(name, json.dumps(case if name.endswith(".jsonl") else [case]))
    write_suite(ECHO, cases=name)
    run()
    [line] = lines()
    assert (line["scores"], line["tags"], line["metadata"]) == ({"exact": 1}, ["t"], {"source": "web"})
    assert line["adversarial"] == {"category": "jailbreak"}


def test_ids_from_content_survive_reordering_and_a_corrected_answer():
    def ids(cases):
        write_suite(ECHO, cases=cases)
        run()
        return {line["input"]: line["case"] for line in lines()}

    first = ids([{"input": "a", "expected": "x"}, {"input": "b"}])
    assert ids([{"input": "b"}, {"input": "a", "expected": "a"}]) == first


def test_a_suite_without_scorers_stores_outputs():
    write("suite.yaml", START)
    assert "1 result (1 executed)" in run().stdout
    assert (lines()[0]["output"], header()["suite"]) == ("a", "suite")
    assert data_of("list", "runs")[0]["results"] == 1


def test_the_suites_rules_reach_the_header():
    rules = {"deterministic": True, "must_pass": ["t"], "primary_metric": "contains", "notes": "Why"}
    cases = [{"input": "a", "expected": "a", "tags": "t"}]
    write_suite(ECHO, cases=cases, scorers=["exact", "contains"], metrics={"exact": {"threshold": 1}}, **rules)
    run()
    assert header().items() >= rules.items()
    assert header()["metrics"]["exact"]["threshold"] == 1


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc"), inner, max_size=3),
    max_leaves=8,
)


@given(VALUES)
def test_what_a_yaml_library_writes_reads_back(value):
    path = Path("any.yaml")
    path.write_text(yaml.safe_dump({"cases": value}))
    assert read_yaml(path, cases_at=("cases",)).data == {"cases": value}

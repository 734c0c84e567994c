"""The published JSON Schemas against real files."""

import json
import re
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import evalfolio
from support import suites
from support.commands import evalfolio as command
from support.commands import strict_json
from support.runs import result, write_run
from support.schemas import SCHEMAS, UPDATE_COMMAND, generate_schemas
from support.static_api import build, fetch

PATH_KEYS = {
    "json_schema",
    "list",
    "live",
    "safety",
    "production",
    "ranking",
    "trend",
    "badge",
    "page",
    "report",
    "rows",
    "diff",
}


def validator(path):
    schema = json.loads(Path(path).read_bytes())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def paths_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from paths_in(item)
        elif key in PATH_KEYS and item:
            yield item


def expand(schema, definitions):
    if schema is True:  # Anything goes.
        return
    yield schema
    named = [definitions[schema["$ref"].rpartition("/")[2]]] if "$ref" in schema else []
    for part in [*named, *schema.get("allOf", ()), *schema.get("anyOf", ())]:
        yield from expand(part, definitions)


def undescribed(value, schemas, definitions, place):
    """The schema allows keys that it does not know, for later versions' sake. Today's files must have none."""
    parts = [part for schema in schemas for part in expand(schema, definitions)]
    if isinstance(value, list):
        for item in value:
            yield from undescribed(item, [part["items"] for part in parts if "items" in part], definitions, place)
    elif isinstance(value, dict) and any(part.keys() & {"properties", "additionalProperties"} for part in parts):
        for key, item in value.items():
            found = (part.get("properties", {}).get(key, part.get("additionalProperties")) for part in parts)
            if described := [each for each in found if each is not None]:
                yield from undescribed(item, described, definitions, f"{place}.{key}")
            else:
                yield f"{place}.{key}"


def check_api(index):
    """Check every file that the index leads to, and return their kinds."""
    checker, kinds = validator(Path("site", index["json_schema"])), set()
    definitions = checker.schema["$defs"]
    for path in {"api/index.json", *paths_in(index)} - {index["json_schema"]}:
        assert Path("site", path).is_file()
        if path.endswith(".json"):
            document = strict_json(Path("site", path).read_bytes())
            checker.validate(document)
            kind = document["schema"].split(".")[1]
            missing = set(undescribed(document["data"], [definitions[kind]], definitions, kind))
            assert not missing, "declare these keys in the report's types"
            kinds.add(document["schema"])
    return kinds


def write_everything():
    """Invented runs that fill every optional part: a step, repetitions, costs, attacks, gaps and live runs."""
    usage = {"input_tokens": 5, "output_tokens": 2, "cost_usd": 0.01, "llm_calls": 1}
    attack = {"category": "jailbreak", "severity": "high", "frameworks": ["F"]}
    for day in range(1, 7):
        results = [
            {"case": f"c{case}", "repetition": repetition, "scores": {"correct": day < 4, "tone": case / 20}}
            | {"tags": ["t"], "latency_s": day, "usage": usage, "adversarial": attack}
            for case in range(12 + day)
            for repetition in range(2)
        ]
        write_run(f"r{day}", results, variant="v", day=day, settings={"n": day}, git={"commit": f"abc{day}"})
    write_run("other", [result(f"c{case}", case % 2 or None) for case in range(9)], day=None)
    write_run("going", [1], status="running", planned=3, heartbeat_at="2026-01-01T00:01:00Z")
    write_run("stated", [], reported={"correct": 0.5})
    write_run("unscored", [{"case": "c"}], suite="empty")
    with evalfolio.record("suite", "live", production=True) as run:
        run.add(scores=1)


def test_every_kind_of_api_file_fits_the_schema():
    write_everything()
    kinds = check_api(build())
    checker = validator(SCHEMAS / "api.schema.json")
    assert kinds == set(checker.schema["properties"]["schema"]["enum"])
    checker.validate(json.loads(command("list", "--format", "json").stdout))


def test_the_schema_refuses_a_wrong_file():
    write_run("a", [1])
    [entry] = fetch(build()["list"])
    checker = validator("site/api/schema.json")
    assert checker.is_valid({"schema": "evalfolio.list.v1", "data": [entry]})
    assert not checker.is_valid({"schema": "evalfolio.list.v1", "data": [entry | {"cases": "1"}]})
    assert not checker.is_valid({"schema": "evalfolio.report.v1", "data": entry})


@pytest.mark.parametrize("tool", ["eval-harness", "harbor", "personal_agent_eval"])
def test_the_api_of_published_results_fits_the_schema(published, tool):
    assert "evalfolio.report.v1" in check_api(build(published / tool))


def test_the_schemas_are_current():
    for name, content in generate_schemas().items():
        assert (SCHEMAS / name).read_text("utf-8") == content, f"{name} is stale. Run: {UPDATE_COMMAND}"


def test_runs_that_evalfolio_writes_fit_the_run_format_schemas():
    suites.write("bot.py", "def answer(text):\n    return text.upper()")
    suites.write_suite({"python": "bot.py:answer"})
    suites.run()
    with evalfolio.record("s", "live", production=True) as run:
        run.add(input="q", output={"a": 1}, scores=True, usage={"input_tokens": 1})
    headers, results = (validator(SCHEMAS / f"{name}.schema.json") for name in ("run", "result"))
    lines = [line for folder in suites.folders() for line in suites.lines(folder)]
    assert len(lines) == 4
    for line in lines:
        results.validate(line)
    for folder in suites.folders():
        headers.validate(suites.header(folder))
    assert not headers.is_valid({"id": "a", "suite": "s", "variant": "v"})


def test_the_example_in_the_manual_fits_the_schemas_and_is_read():
    header, lines = re.findall(r"```jsonl?\n(.*?)```", (SCHEMAS.parent / "run-format.md").read_text("utf-8"), re.S)[:2]
    validator(SCHEMAS / "run.schema.json").validate(json.loads(header))
    for line in lines.splitlines():
        validator(SCHEMAS / "result.schema.json").validate(json.loads(line))
    suites.write("runs/a/run.json", header)
    suites.write("runs/a/results.jsonl", lines)
    [entry] = fetch(build()["list"])
    assert (entry["cases"], entry["unscored"], entry["metrics"]["correct"]["mean"]) == (3, 1, 0.5)

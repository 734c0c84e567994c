"""The JSON Schemas of the run format, made from its models. Run this file to write them into docs/schemas."""

import runpy
import tempfile
from pathlib import Path

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from evalfolio.files.jsonio import dump_json
from evalfolio.run_format import models

SCHEMAS = Path(__file__).parents[2] / "docs" / "schemas"
UPDATE_COMMAND = "python tests/support/run_schemas.py"


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema):
        return False


def generate_schemas():
    """File name to content."""
    documented = _documented_models()
    header = _describe(TypeAdapter(documented["Header"]), "evalfolio run.json")
    result = _describe(documented["RESULT"], "evalfolio result: one line of results.jsonl")
    # What the reader demands or allows beyond the models' types.
    header["required"].insert(0, "schema")
    header["properties"]["experiment"]["anyOf"].insert(0, {"type": "string"})
    reported = header["properties"]["reported"]
    reported["additionalProperties"] = {"anyOf": [{"type": "number"}, reported["additionalProperties"]]}
    result["properties"]["scores"]["additionalProperties"] = {"type": ["number", "boolean", "null"]}
    schemas = {"run.schema.json": header, "result.schema.json": result}
    return {name: dump_json(schema, indent=True).decode() + "\n" for name, schema in schemas.items()}


def _documented_models():
    """The models again, with their fields' docstrings as descriptions. Reading those would slow every command."""
    source = Path(models.__file__).read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "documented.py")
        copy.write_text(source.replace("defer_build=True", "use_attribute_docstrings=True"), encoding="utf-8")
        return runpy.run_path(str(copy))


def _describe(adapter, title):
    schema = adapter.json_schema(schema_generator=_WithoutFieldTitles)
    definitions = schema.pop("$defs")
    return {"$schema": _WithoutFieldTitles.schema_dialect, **schema, "title": title, "$defs": definitions}


if __name__ == "__main__":
    for name, content in generate_schemas().items():
        (SCHEMAS / name).write_text(content, encoding="utf-8", newline="\n")

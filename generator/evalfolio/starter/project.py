"""The files of a new project. Nothing that exists is ever replaced."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from evalfolio.config import CONFIG_FILE
from evalfolio.errors import OutputError
from evalfolio.files.jsonio import dump_json

Files = dict[Path, str]


def render(template: str, **values: Any) -> str:
    """Workflows are full of braces, so templates use `<%= value %>` and `<% statement %>`."""
    environment = jinja2.Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<%=",
        variable_end_string="%>",
        comment_start_string="<%#",
        comment_end_string="%>",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quoted"] = lambda value: dump_json(value).decode()  # JSON is valid in YAML and TOML alike.
    source = (files(__package__) / "files" / template).read_text("utf-8")
    return environment.from_string(source).render(values)


def offline_suite(suite: Path) -> Files:
    """Runs without a key or a network."""
    beside = {suite.with_name(name): render(name) for name in ("cases.csv", "router.py")}
    for path, content in beside.items():
        if path.exists() and path.read_bytes() != content.encode():
            raise OutputError(
                f"{path} exists, and the starter suite needs that name. Nothing was written. "
                "Start from your own cases with --cases FILE --model NAME, or name an empty folder."
            )
    return {suite: render("suite.yaml"), **beside}


def settings_files(folder: Path, *, text: bool, default_branch: str | None) -> Files:
    return {
        folder / CONFIG_FILE: render("evalfolio.toml.jinja", text=text, default_branch=default_branch),
        folder / ".gitignore": render("gitignore"),
    }


def write_new(contents: Mapping[Path, str]) -> list[Path]:
    """Write the files that do not exist yet, and say which those were."""
    written = []
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(content.encode())
        except FileExistsError:
            continue
        written.append(path)
    return written

"""The command reference, made from the commands' own help. Run this file to write docs/commands.md."""

from pathlib import Path

import click

from evalfolio.cli import main

REFERENCE = Path(__file__).parents[2] / "docs" / "commands.md"
OPENING = """# Commands

Generated from `--help` by `make docs`.

- PATH is a file or folder in [any format](formats.md), by default `runs`. Commands that name runs take `--from`.
- A run is [named](exports.md#naming-a-run) by its id, a unique start of that, its path, its variant or VARIANT@BRANCH.
- Results go to stdout; progress and warnings go to stderr.
- JSON is `{"schema": "evalfolio.KIND.v1", "data": ...}`, without NaN and with rates as fractions. Scores are rounded to
  5 decimals, dollars to 6 and seconds to 4. The [static API's schema](static-api.md#validating) describes the shapes.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | A gate failed |
| 2 | Bad usage or input, or a run that could not finish |
| 141 | Stdout was a pipe, and its reader left early |
"""


def sections(group, parent):
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        context = click.Context(command, parent, name, terminal_width=100)
        if isinstance(command, click.Group):
            yield from sections(command, context)
        else:
            yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"


def generate_reference():
    return "\n".join([OPENING, *sections(main, click.Context(main, info_name="evalfolio", **main.context_settings))])


if __name__ == "__main__":
    REFERENCE.write_text(generate_reference(), encoding="utf-8")

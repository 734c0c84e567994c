"""Prompts as Jinja templates, in a sandbox where a misspelt name is an error."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, UndefinedError
from jinja2.meta import find_undeclared_variables
from jinja2.sandbox import ImmutableSandboxedEnvironment

from evalfolio.errors import ConfigError
from evalfolio.files.decoding import decode_text
from evalfolio.files.jsonio import as_text
from evalfolio.text import did_you_mean


def _show(value: Any) -> Any:
    return as_text(value) if value is None or isinstance(value, dict | list) else value


_ENVIRONMENT = ImmutableSandboxedEnvironment(undefined=StrictUndefined, finalize=_show)


class Template:
    def __init__(self, source: str, where: str) -> None:
        self.source, self._where = source, where
        try:
            self._template = _ENVIRONMENT.from_string(source)
        except TemplateSyntaxError as error:
            raise ConfigError(
                f"{where}, line {error.lineno}: not a valid template ({error.message}). "
                "Put literal braces between {% raw %} and {% endraw %}."
            ) from None

    def list_variables(self) -> set[str]:
        return find_undeclared_variables(_ENVIRONMENT.parse(self.source))

    def render(self, variables: Mapping[str, Any]) -> str:
        try:
            return self._template.render(variables)
        except Exception as error:  # A template is the user's code, and can fail as code does.
            hint = "Correct the template."
            if isinstance(error, UndefinedError) and str(error).endswith("is undefined"):
                hint = did_you_mean(str(error).removesuffix(" is undefined").strip("'"), variables)
            raise ConfigError(f"{self._where} fails on case {variables.get('id')!r}: {error}. {hint}") from None


def load_template(key: str, text: str | None, file: str | None, folder: Path) -> Template | None:
    """The template that is written under `key`, or kept in a file."""
    if file is not None:
        return Template(decode_text((folder / file).read_bytes(), file).replace("\r\n", "\n"), file)
    return None if text is None else Template(text, key)

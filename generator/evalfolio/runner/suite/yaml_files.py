"""YAML with the line of every key, in which `no`, `007`, `12:30` and dates stay text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from evalfolio.errors import ConfigError
from evalfolio.files.decoding import decode_text

MAX_DEPTH = 50
MAX_REPEATED_VALUES = 1_000_000

Keys = tuple[str | int, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_REMEDIES = {
    "```": "Remove the Markdown fence around it.",
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "Replace the no-break space on or above this line with a plain one.",
    "": "Check the indentation, and put quotes around text that holds a colon or starts with a symbol.",
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]{0,99})(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True)
class YamlFile:
    where: str
    data: Any
    lines: dict[Keys, int] = field(default_factory=dict)

    def find_line(self, keys: Sequence[str | int]) -> int | None:
        """The line of the deepest of `keys` that is written in the file."""
        for depth in range(len(keys), 0, -1):
            if line := self.lines.get(tuple(keys[:depth])):
                return line
        return None

    def place(self, keys: Sequence[str | int] = ()) -> str:
        """As "file:line", to open a message."""
        line = self.find_line(keys)
        return f"{self.where}:{line}" if line else self.where


def read_yaml(path: Path, *, cases_at: Keys) -> YamlFile:
    """Under `cases_at`, a number that would print differently, such as `1.10`, stays text too."""
    try:
        text = decode_text(path.read_bytes(), path)
    except OSError as error:
        raise ConfigError(f"{path}: cannot be read ({error.strerror}). Give the path of a YAML file.") from None
    builder = _Builder(path, yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), cases_at)
    try:
        return YamlFile(str(path), builder.build_document(), builder.lines)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        nearby = "".join(text.splitlines()[max(mark.line - 1, 0) : mark.line + 1]) if mark else ""
        remedy = next((remedy for sign, remedy in _REMEDIES.items() if sign in nearby))
        raise ConfigError(
            f"{path}{f':{mark.line + 1}' if mark else ''}: not valid YAML ({problem}). {remedy}"
        ) from None


class _Builder:
    def __init__(self, path: Path, events: Iterator[Any], cases_at: Keys) -> None:
        self.lines: dict[Keys, int] = {}
        self._path, self._events, self._cases_at = path, events, cases_at
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._written = self._repeated = 0

    def build_document(self) -> Any:
        data = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._build(event, ())) is not None:
                if data is not None:
                    raise self._refuse(event, "a second YAML document starts here. Keep one in a file.")
                data = value
        return data

    def _build(self, event: Any, keys: Keys) -> Any:
        if len(keys) > MAX_DEPTH:
            raise self._refuse(event, f"nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(event)
        before = self._written + self._repeated
        self._written += 1
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event, keys)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._child(item, item, (*keys, index)) for index, item in enumerate(self._members())]
        else:
            value = self._mapping(keys)
        if event.anchor:
            self._anchors[event.anchor] = value, self._written + self._repeated - before
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _child(self, opening: Any, event: Any, keys: Keys) -> Any:
        self.lines[keys] = opening.start_mark.line + 1
        return self._build(event, keys)

    def _mapping(self, keys: Keys) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._refuse(key, 'a key must be text. Put quotes around a template: "{{ input }}".')
            if key.value in mapping:
                raise self._refuse(key, f"the key {key.value!r} appears twice. Remove or rename one.")
            mapping[key.value] = self._child(key, next(self._events), (*keys, key.value))
        merged = mapping.get("<<")
        bases = merged if isinstance(merged, list) else [merged]
        if all(isinstance(base, dict) for base in bases):
            del mapping["<<"]
            return {key: value for base in [*reversed(bases), mapping] for key, value in base.items()}
        return mapping

    def _scalar(self, event: Any, keys: Keys) -> Any:
        text = event.value
        if event.style or (event.tag or "").endswith(":str"):
            return text
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        if not _DECIMAL.fullmatch(text):
            return text
        number = int(text) if _INTEGER.fullmatch(text) else float(text)
        return text if str(number) != text and keys[: len(self._cases_at)] == self._cases_at else number

    def _repeat(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._refuse(event, f"*{event.anchor} names no anchor. Put quotes around text that starts with *.")
        value, size = self._anchors[event.anchor]
        self._repeated += size
        if self._repeated > MAX_REPEATED_VALUES:
            raise self._refuse(event, f"aliases repeat more than {MAX_REPEATED_VALUES:,} values. Use fewer.")
        return value

    def _refuse(self, event: Any, message: str) -> ConfigError:
        return ConfigError(f"{self._path}:{event.start_mark.line + 1}: {message}")

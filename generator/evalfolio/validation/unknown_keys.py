"""What to tell someone who wrote a key that a section of a file does not have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from pydantic import BaseModel

from evalfolio.text import did_you_mean

Section = tuple[str, ...]
"""The keys that lead to a section."""

_ANY_NAME = "NAME"
"""Stands in a section's path for a name of the user's choice, such as a variant's."""


@dataclass(frozen=True)
class Vocabulary:
    """What a file's model does not tell about its keys."""

    other_words: Mapping[str, str] = field(default_factory=dict)
    """What people may write for a key, where spelling would not lead to it."""
    more_keys: Sequence[str] = ()
    """Top-level keys that are read apart from the model."""


def suggest_key(root: type[BaseModel], place: Sequence[str | int], vocabulary: Vocabulary) -> str:
    """For the unknown key at `place`: where it belongs, or else the nearest valid key."""
    *parents, written = map(str, place)
    sections = dict(_list_sections(root, ()))
    sections[()] += vocabulary.more_keys
    here = max((section for section in sections if _leads_to(section, parents)), key=len)
    is_known = any(written in keys for keys in sections.values())
    key = written if is_known else vocabulary.other_words.get(written, written)
    for meant in (key, f"{written}s", written.removesuffix("s")):
        if meant in sections[here]:
            return f"Did you mean {meant!r}?"
    home = _find_home(key, here, sections)
    if home is None:
        return did_you_mean(written, sections[here])
    where = _describe_section(home, parents)
    return f"Write it {where}." if key == written else f"Write it {where}, as {key!r}."


def _find_home(key: str, here: Section, sections: dict[Section, list[str]]) -> Section | None:
    """The nearest section within or around `here` that has the key. At the same distance, one within comes first."""
    related = [section for section in sections if section[: len(here)] == here[: len(section)]]
    homes = [section for section in related if key in sections[section]]
    return min(homes, key=lambda home: (abs(_depth(home) - _depth(here)), len(home) < len(here)), default=None)


def _depth(section: Section) -> int:
    return len(section) - section.count(_ANY_NAME)


def _describe_section(section: Section, parents: Sequence[str]) -> str:
    """With the user's own names, as far as the mistaken key's place has them."""
    steps = [*parents[: len(section)], *section[len(parents) :]]
    return f"under {'.'.join(steps)}" if steps else "at the top level"


def _leads_to(section: Section, parents: Sequence[str]) -> bool:
    if len(section) > len(parents):
        return False
    return all(step in (_ANY_NAME, key) for step, key in zip(section, parents, strict=False))


def _list_sections(model: type[BaseModel], section: Section) -> Iterator[tuple[Section, list[str]]]:
    """Each section at or under this one, with its keys."""
    fields = {info.alias or name: info.annotation for name, info in model.model_fields.items()}
    yield section, list(fields)
    for key, annotation in fields.items():
        if inner := _model_within(annotation):
            is_by_name = get_args(annotation)[:1] == (str,)
            yield from _list_sections(inner, (*section, key, _ANY_NAME) if is_by_name else (*section, key))


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if not get_args(annotation):
        return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_model_within, get_args(annotation))), None)

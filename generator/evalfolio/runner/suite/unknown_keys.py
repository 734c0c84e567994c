"""What to tell someone who wrote a key that a section of a suite does not have."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pydantic import BaseModel

from evalfolio.text import did_you_mean

_OTHER_WORDS = {
    **dict.fromkeys(("system_prompt", "system_message", "instructions"), "system"),
    **dict.fromkeys(("template", "prompt_template", "user"), "prompt"),
    **dict.fromkeys(("saved", "saved_outputs", "answers", "file"), "outputs"),
    **dict.fromkeys(("rpm", "rate_limit"), "requests_per_minute"),
    **dict.fromkeys(("dataset", "data", "tests", "samples"), "cases"),
    **dict.fromkeys(("models", "providers", "targets"), "variants"),
    **dict.fromkeys(("epochs", "trials"), "repetitions"),
    **dict.fromkeys(("max_completion_tokens", "max_output_tokens"), "max_tokens"),
    **dict.fromkeys(("repo", "repository", "fixture"), "workspace"),
    **dict.fromkeys(("base", "base_commit"), "commit"),
    **dict.fromkeys(("max_retries",), "retries"),
    **dict.fromkeys(("verifier",), "verify"),
    **dict.fromkeys(("description",), "notes"),
    **dict.fromkeys(("cache_read",), "cached_input"),
    **dict.fromkeys(("criteria",), "rubric"),
}
_NAMED = "NAME"


def suggest_key(root: type[BaseModel], place: Sequence[str | int], also: Sequence[str] = ()) -> str:
    """For the unknown key at `place`: where it belongs, or else the nearest valid key. `also` are more of `root`'s."""
    *parents, written = map(str, place)
    sections = {path: _list_keys(section) for path, section in _list_sections(root, ())}
    sections[()] += also
    here = max((path for path in sections if _leads_to(path, parents)), key=len)
    key = written if any(written in keys for keys in sections.values()) else _OTHER_WORDS.get(written, written)
    if key in sections[here]:
        return f"Did you mean {key!r}?"
    # The nearest section that has the key: one within this or around it, and then the least deep.
    homes = [path for path, keys in sections.items() if key in keys and path[: len(here)] == here[: len(path)]]
    if not homes:
        return did_you_mean(written, sections[here])
    home = min(homes, key=lambda path: (abs(len(path) - len(here)), len(path) < len(here)))
    steps = [parents[index] if step == _NAMED and index < len(parents) else step for index, step in enumerate(home)]
    where = f"under {'.'.join(steps)}" if steps else "at the top level"
    return f"Write it {where}{'' if key == written else f', as {key!r}'}."


def _list_keys(section: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in section.model_fields.items()]


def _leads_to(path: tuple[str, ...], parents: Sequence[str]) -> bool:
    return len(path) <= len(parents) and all(step in (_NAMED, key) for step, key in zip(path, parents, strict=False))


def _list_sections(
    section: type[BaseModel], path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], type[BaseModel]]]:
    yield path, section
    for name, field in section.model_fields.items():
        if inner := _model_within(field.annotation):
            is_by_name = get_args(field.annotation)[:1] == (str,)
            yield from _list_sections(inner, (*path, field.alias or name, *[_NAMED] * is_by_name))


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if not get_args(annotation):
        return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_model_within, get_args(annotation))), None)

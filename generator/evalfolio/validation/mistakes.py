"""Pydantic's errors as messages. None shows the value, which may be long or secret."""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, PydanticCustomError

from evalfolio.validation.unknown_keys import Vocabulary, suggest_key

Keys = Sequence[str | int]
"""The way to a value, from the top of a file."""

_AT_KEY = "mistake_at_key"


def explain_mistake(
    error: ValidationError,
    model: type[BaseModel],
    where: str,
    find_line: Callable[[Keys], int | None] = lambda keys: None,
    vocabulary: Vocabulary | None = None,
) -> str:
    """The first mistake in what was written for `model` in `where`, as "file:line: what. remedy"."""
    faults = error.errors()
    # A misspelt key is also a missing one, and the spelling is the cause.
    fault = next((each for each in faults if each["type"] == "extra_forbidden"), faults[0])
    keys = _keys_of(fault)
    line = find_line(keys)
    place = f"{where}:{line}" if line else where
    if fault["type"] == "extra_forbidden":
        name = str(keys[-1]) if line else _dotted(keys)
        return f"{place}: unknown key {name!r}. {suggest_key(model, keys, vocabulary or Vocabulary())}"
    if fault["type"] == "missing":
        return f"{place}: {_dotted(keys)} is missing. Add that key."
    is_not_mapping = fault["type"] in ("model_type", "dict_type")
    cause = _with_stop("expected keys with values" if is_not_mapping else _cause_of(fault))
    return f"{place}: {_dotted(keys)}: {cause} Correct that key." if keys else f"{place}: {cause}"


def describe_invalid(error: ValidationError) -> str:
    """The first fault as "key: cause", for data that a program wrote. The caller adds the place and a remedy."""
    fault = error.errors()[0]
    keys = _keys_of(fault)
    return f"{_dotted(keys)}: {_cause_of(fault)}" if keys else _cause_of(fault)


def mistake_at(key: str, cause: str) -> PydanticCustomError:
    """For a check of a whole section to raise when one key is to blame, so that the message has that key's line."""
    return PydanticCustomError(_AT_KEY, "{cause}", {"key": key, "cause": cause})


def _keys_of(fault: ErrorDetails) -> Keys:
    return [*fault["loc"], fault["ctx"]["key"]] if fault["type"] == _AT_KEY else fault["loc"]


def _cause_of(fault: ErrorDetails) -> str:
    return fault["msg"].removeprefix("Value error, ")


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))


def _with_stop(sentence: str) -> str:
    return sentence if sentence.endswith((".", "?")) else f"{sentence}."

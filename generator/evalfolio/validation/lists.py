"""Keys that take one value or a list of them."""

from typing import Annotated, Any

from pydantic import BeforeValidator


def listed(value: Any) -> list[Any]:
    """One value becomes a list of one, and None an empty list."""
    if isinstance(value, list | tuple):
        return list(value)
    return [] if value is None else [value]


Texts = Annotated[tuple[str, ...], BeforeValidator(listed)]
"""One text or several."""

"""Keeping what users' code prints out of a command's results."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """What a function that timed out prints after the block is dropped, or it would land in the report."""
    from evalfolio.runner.user_code.threads import has_abandoned_calls

    stdout, sys.stdout = sys.stdout, sys.stderr
    try:
        yield
    finally:
        sys.stdout = _OneThreadStream(stdout) if has_abandoned_calls() else stdout


class _OneThreadStream:
    """Passes on only what the thread that made it writes."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._owner = stream, threading.get_ident()

    def write(self, text: str) -> int:
        return self._stream.write(text) if threading.get_ident() == self._owner else len(text)

    def flush(self) -> None:
        if threading.get_ident() == self._owner:
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

"""JSON documents too large to hold: their long arrays are handed over an item at a time."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NoReturn

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import MAX_NESTING, dump_json, parse_json

MAX_ITEM_CHARACTERS = 256 << 20

_CHUNK = 1 << 20
_LONGEST_TOKEN = 64
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()

Handlers = Mapping[tuple[str, ...], Callable[[Any], object]]


def stream_json(path: Path, handlers: Handlers) -> dict[str, Any]:
    """Give each item of the arrays at the handlers' paths to its handler, and return the rest of the object."""
    with path.open("rb") as start:
        encoding = json.detect_encoding(start.read(4))
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        scanner = _Scanner(file, path, handlers)
        document = scanner.read_object(())
        if scanner.peek():
            scanner.refuse("there is more after the end")
    rest: dict[str, Any] = parse_json(_dump(document, path), path)
    return rest


def discard(item: Any) -> None:
    """The handler of an array that is not needed."""


class Spool:
    """Items set aside until the rest of their document is known. Beyond 16 MiB they wait on disk."""

    def __init__(self, file: IO[bytes], source: Path) -> None:
        self._file = file
        self._source = source
        self._offsets = [0]

    def add(self, item: Any) -> int:
        """Returns the item's index. All items are added before any is read."""
        self._offsets.append(self._offsets[-1] + self._file.write(_dump(item, self._source)))
        return len(self._offsets) - 2

    def get(self, index: int) -> Any:
        start, end = self._offsets[index : index + 2]
        self._file.seek(start)
        return parse_json(self._file.read(end - start), self._source)

    def __iter__(self) -> Iterator[Any]:
        return map(self.get, range(len(self._offsets) - 1))


@contextmanager
def open_spool(source: Path) -> Iterator[Spool]:
    with SpooledTemporaryFile(16 << 20) as file:
        yield Spool(file, source)


def _dump(value: Any, source: Path) -> bytes:
    try:
        return dump_json(value)
    except ArtifactError as error:
        raise ArtifactError(f"{source}: {error}") from None


class _Scanner:
    """Walks the outer levels and leaves each value to the standard decoder, which unlike ijson takes NaN."""

    def __init__(self, file: IO[str], path: Path, handlers: Handlers) -> None:
        self._file = file
        self._path = path
        self._handlers = handlers
        self._parents = {keys[:length] for keys in handlers for length in range(len(keys))}
        self._text = ""
        self._at = 0
        self._dropped = 0

    def read_object(self, keys: tuple[str, ...]) -> dict[str, Any]:
        members = {}
        for _ in self._each_member("{", "}"):
            if self.peek() != '"':
                self.refuse("expected a key")
            key = self._decode()
            self._expect(":")
            members[key] = self._read_value((*keys, key))
        return members

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def refuse(self, cause: str) -> NoReturn:
        raise ArtifactError(
            f"{self._path}: not valid JSON (character {self._dropped + self._at:,}: {cause}). "
            "If it was cut short, write it again."
        )

    def _read_value(self, keys: tuple[str, ...]) -> Any:
        opening = self.peek()
        if opening == "{" and keys in self._parents:
            return self.read_object(keys)
        if opening == "[" and keys in self._handlers:
            for _ in self._each_member("[", "]"):
                self._handlers[keys](self._decode())
            return []
        return self._decode()

    def _each_member(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self.peek() != closing:
            yield
            while self.peek() == ",":
                self._at += 1
                yield
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if (found := self.peek()) != character:
            self.refuse(f"expected {character}" if found else "the file ends too soon")
        self._at += 1

    def _decode(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except RecursionError:
                self.refuse(f"nested more than {MAX_NESTING} levels deep")
            except json.JSONDecodeError as error:
                ran_out = self._is_near_end(error.pos) or error.msg.startswith("Unterminated string")
                if not (ran_out and self._fill()):
                    self._at = error.pos
                    self.refuse(error.msg.removesuffix(" at").lower())
            else:
                # A number at the end of the buffer may go on in the next chunk.
                if not (self._is_near_end(end) and self._fill()):
                    self._at = end
                    return value

    def _is_near_end(self, position: int) -> bool:
        return position > len(self._text) - _LONGEST_TOKEN

    def _fill(self) -> bool:
        """At least double the unread text, so that decoding a long value again and again stays linear."""
        unread = len(self._text) - self._at
        if unread >= MAX_ITEM_CHARACTERS:
            raise ArtifactError(
                f"{self._path}: one record is over the limit of {MAX_ITEM_CHARACTERS >> 20} MiB. Write it smaller."
            )
        more = self._file.read(min(max(_CHUNK, unread), MAX_ITEM_CHARACTERS - unread))
        if more:
            self._dropped += self._at
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

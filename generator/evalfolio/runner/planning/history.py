"""Earlier runs, as a source of results that need not be paid for again."""

from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import numbered_lines, parse_json
from evalfolio.run_format.models import Header, Result
from evalfolio.run_format.names import file_name
from evalfolio.run_format.store import HEADER_FILE, read_header, result_files


class Need(IntEnum):
    """What is left to do for one repetition of one case."""

    OUTPUT = 0
    GRADES = 1
    """The output is stored, but not its grades by today's scorers."""
    RETRY = 2
    """The same scorers have had a try, and one failed."""
    COPY = 3
    NOTHING = 4
    """The result is in the run that is being resumed."""


@dataclass(frozen=True)
class EarlierRun:
    header: Header
    folder: Path

    @property
    def branch(self) -> str | None:
        return self.header.git.branch if self.header.git else None

    @property
    def is_sample(self) -> bool:
        """It has all that `--limit` asked for, which is less than the suite."""
        return self.header.limit is not None

    @property
    def has_ended(self) -> bool:
        """Nothing cut it short."""
        return self.header.status == "complete" or self.is_sample

    @cached_property
    def is_redacted(self) -> bool:
        """An import altered results. They look like ones to do again, and resuming would replace them."""
        lines = (line for _, _, line in self._raw_lines() if b'"content_hashes":' in line)
        return any("content_hashes" in _read_line(line) for line in lines)

    def lines(self) -> Iterator[tuple[Path, int, Result]]:
        """Each result that has a fingerprint, with its file and offset."""
        for path, offset, line in self._raw_lines():
            if "run" in (result := _read_line(line)).get("fingerprints", ()):
                yield path, offset, result

    def _raw_lines(self) -> Iterator[tuple[Path, int, bytes]]:
        for path in result_files(self.folder):
            with path.open("rb") as file:
                for _, line in numbered_lines(file, path):
                    yield path, file.tell() - len(line), line


def _read_line(line: bytes) -> Any:
    """A damaged line is only one to do again."""
    try:
        result = parse_json(line, "line")
    except ArtifactError:
        return {}
    return result if isinstance(result, dict) else {}


def list_runs(store: Path, suite: str) -> list[EarlierRun]:
    """A suite's runs, newest first. Later revisions are left out: other scorers than the suite's have graded them."""
    runs = []
    for path in (store / file_name(suite)).glob(f"*/{HEADER_FILE}"):
        with suppress(ArtifactError, OSError):
            runs.append(EarlierRun(read_header(path.parent), path.parent))
    timed = [(run.header.started_at, run) for run in runs if run.header.started_at and not run.header.revision]
    return [run for _, run in sorted(timed, key=lambda pair: pair[0], reverse=True)]


class Earlier:
    """For each slot of a run, what it needs and where its earlier result is. A few bytes a slot: texts stay on disk."""

    def __init__(self, slots: int) -> None:
        self.needs = bytearray(slots)
        self._file_numbers = array("i", [-1]) * slots
        self._offsets = array("q", [0]) * slots
        self._files: list[tuple[Path, EarlierRun]] = []
        self._open: tuple[int, BinaryIO] | None = None

    def note(self, slot: int, need: Need, run: EarlierRun, path: Path, offset: int) -> None:
        if not self._files or self._files[-1][0] is not path:
            self._files.append((path, run))
        self.needs[slot], self._file_numbers[slot], self._offsets[slot] = need, len(self._files) - 1, offset

    def has(self, slot: int) -> bool:
        return self._file_numbers[slot] >= 0

    def main_source(self) -> Header:
        """The run that most results come from."""
        return self._files[max(range(len(self._files)), key=self._file_numbers.count)][1].header

    def read(self, slot: int) -> Result | None:
        number = self._file_numbers[slot]
        if number < 0:
            return None
        if self._open is None or self._open[0] != number:
            self.close()
            self._open = number, self._files[number][0].open("rb")
        file = self._open[1]
        file.seek(self._offsets[slot])
        result: Result = parse_json(file.readline(), file.name)
        return result

    def close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None

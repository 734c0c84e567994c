"""The runs that a store already holds, as far as planning reads them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from evalfolio.errors import ArtifactError
from evalfolio.files.jsonio import numbered_lines, parse_json
from evalfolio.run_format.models import Header, Result
from evalfolio.run_format.names import file_name
from evalfolio.run_format.store import HEADER_FILE, read_header, result_files


@dataclass(frozen=True)
class EarlierRun:
    header: Header
    folder: Path

    @property
    def is_sample(self) -> bool:
        """Whether it ended because `--limit` asked for only some of the cases."""
        return self.header.limit is not None

    @property
    def has_ended(self) -> bool:
        """Whether it did all that it was asked to."""
        return self.header.status == "complete" or self.is_sample

    @property
    def has_revision(self) -> bool:
        """Whether `evalfolio score` has stored a graded copy of it."""
        return any(self.folder.parent.glob(f"{self.folder.name}+*"))

    @cached_property
    def is_redacted(self) -> bool:
        """Whether `evalfolio import` took text out of some results. Resuming would run those again and replace them."""
        lines = (line for _, _, line in self._raw_lines() if b'"content_hashes":' in line)
        return any("content_hashes" in _read_line(line) for line in lines)

    def belongs_to(self, experiment_id: str) -> bool:
        return self.header.experiment is not None and self.header.experiment.id == experiment_id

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
    """A damaged line reads as empty, so its attempt is made again."""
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

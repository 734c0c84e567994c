"""Finding the stored results that spare a variant its work."""

from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO

from evalfolio.files.jsonio import parse_json
from evalfolio.run_format.models import Header, Result
from evalfolio.runner.planning.history import EarlierRun
from evalfolio.runner.planning.prepared import PreparedVariant

_NO_FILE = -1


class Need(IntEnum):
    """What is left to do for one slot, from the most to the least."""

    OUTPUT = 0
    """The variant must be called."""
    GRADES = 1
    """The output is stored, but not its grades by today's scorers."""
    RETRY = 2
    """The same scorers have had a try, and one failed."""
    COPY = 3
    """Another run has the whole result."""
    NOTHING = 4
    """The result is in the run that is being resumed."""


@dataclass(frozen=True)
class StoredResults:
    """For each slot, what it needs and where its stored result is. A few bytes a slot: the texts stay on disk."""

    needs: bytes
    files: tuple[tuple[Path, EarlierRun], ...]
    file_numbers: "array[int]"
    offsets: "array[int]"

    def count_needs(self, slots: Iterable[int]) -> Counter[int]:
        return Counter(map(self.needs.__getitem__, slots))

    def has_all(self, slots: Iterable[int]) -> bool:
        """Whether the run that is being resumed leaves nothing to do for these slots."""
        return self.count_needs(slots).keys() <= {Need.NOTHING}

    def find_origin(self) -> str | None:
        """If every result is taken from other runs: the id of the run that first produced most of them."""
        if min(self.needs) < Need.RETRY:
            return None
        _, source = self.files[max(range(len(self.files)), key=self.file_numbers.count)]
        return source.header.reused_from or source.header.id


class ResultReader:
    """Reads slots' stored results. It keeps the last file open, since neighbouring slots mostly share one."""

    def __init__(self, stored: StoredResults) -> None:
        self._stored = stored
        self._number = _NO_FILE
        self._file: BinaryIO | None = None

    def read(self, slot: int) -> Result | None:
        number = self._stored.file_numbers[slot]
        if number == _NO_FILE:
            return None
        if self._file is None or self._number != number:
            self.close()
            path, _ = self._stored.files[number]
            self._number, self._file = number, path.open("rb")
        self._file.seek(self._stored.offsets[slot])
        result: Result = parse_json(self._file.readline(), self._file.name)
        return result

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None


def find_results(variant: PreparedVariant, resumed: EarlierRun | None, others: list[EarlierRun]) -> StoredResults:
    """Each slot takes its result from the first run that has one: `resumed`, and then the best of `others`."""
    sources = [resumed] if resumed else []
    sources += _rank_sources(variant, [run for run in others if run is not resumed])
    size = variant.slot_count
    needs, numbers, offsets = bytearray(size), array("i", [_NO_FILE]) * size, array("q", [0]) * size
    files: list[tuple[Path, EarlierRun]] = []
    wanted = {variant.fingerprint_of(slot): slot for slot in range(size)} if sources else {}
    for run in sources:
        for path, offset, result in run.lines():
            slot = wanted.get(result["fingerprints"]["run"])
            if slot is None or not _fits_timeout(result, run.header, variant.target.timeout):
                continue
            if not files or files[-1][0] is not path:
                files.append((path, run))
            needs[slot] = _assess(variant, slot, result, is_resumed=run is resumed)
            numbers[slot], offsets[slot] = len(files) - 1, offset
        wanted = _still_wanted(wanted, numbers)
        if not wanted:
            break
    return StoredResults(bytes(needs), tuple(files), numbers, offsets)


def _still_wanted(wanted: dict[str, int], file_numbers: "array[int]") -> dict[str, int]:
    return {fingerprint: slot for fingerprint, slot in wanted.items() if file_numbers[slot] == _NO_FILE}


def _rank_sources(variant: PreparedVariant, runs: list[EarlierRun]) -> list[EarlierRun]:
    """The runs worth searching: the variant's own first, then those with the same settings, then the newest."""
    hashes = variant.header.hashes
    if variant.target.is_reusable:
        runs = [run for run in runs if run.header.hashes.get("variant") == hashes["variant"]]
    elif variant.attempts.is_paid:
        # Only a model's grades of an identical output can be taken, and the latest complete run will have them.
        runs = _back_to_complete([run for run in runs if run.header.variant == variant.name])
    else:
        return []
    return sorted(
        runs, key=lambda run: (run.header.variant != variant.name, run.header.hashes.get("config") != hashes["config"])
    )


def _back_to_complete(newest_first: list[EarlierRun]) -> list[EarlierRun]:
    for position, run in enumerate(newest_first):
        if run.header.status == "complete":
            return newest_first[: position + 1]
    return newest_first


def _assess(variant: PreparedVariant, slot: int, result: Result, *, is_resumed: bool) -> Need:
    if not (is_resumed or variant.target.is_reusable):
        return Need.OUTPUT
    graded_as = result["fingerprints"].get("grading")
    if graded_as is None:
        return Need.GRADES
    # A run is resumed only under the same scorers and cases, so its own grades need no check.
    if not is_resumed and graded_as != variant.attempts.grading_fingerprint(variant.case_of(slot), result):
        return Need.GRADES
    if variant.attempts.needs_retry(result):
        return Need.RETRY
    return Need.NOTHING if is_resumed else Need.COPY


def _fits_timeout(result: Result, header: Header, timeout: float) -> bool:
    """Under another time limit, only an answer that came within the new one is reused."""
    if header.settings.get("timeout") == timeout:
        return True
    return result.get("status") != "timeout" and (result.get("latency_s") or 0) < timeout

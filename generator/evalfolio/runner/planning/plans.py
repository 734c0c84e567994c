"""Decides, before anything is spent, what each variant must do and what it can reuse."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from evalfolio.files.jsonio import dump_json
from evalfolio.privacy.redaction import Redactor
from evalfolio.run_format.models import Git, Header, Result
from evalfolio.run_format.names import fingerprint, stable_id
from evalfolio.run_format.store import run_folder
from evalfolio.runner.execution.attempts import Attempt, Attempts, placed
from evalfolio.runner.execution.options import Options
from evalfolio.runner.planning.history import Earlier, EarlierRun, Need
from evalfolio.runner.planning.provenance import describe_environment, hash_files, new_id
from evalfolio.runner.scorers.model_scorer import PaidScorer
from evalfolio.runner.suite.cases import Case
from evalfolio.runner.suite.suites import Suite

_DIGEST_BYTES = 32
_JOB_KEYS = ("EVALFOLIO_RUN_KEY", "GITHUB_RUN_ID", "CI_PIPELINE_ID", "BUILDKITE_BUILD_ID", "CIRCLE_WORKFLOW_ID")


def hash_cases(cases: list[Case]) -> str:
    digest = hashlib.sha256()
    for case in cases:
        digest.update(dump_json([case.id, case.input, case.expected, case.tags, case.adversarial, case.extra]))
    return digest.hexdigest()


class Plan:
    """One variant's run. Its slots are numbered by case and then repetition."""

    def __init__(self, suite: Suite, name: str, options: Options, git: Git | None, cases_hash: str) -> None:
        self.suite, self.name, self.options = suite, name, options
        self.attempts = Attempts(suite, name)
        self.target = self.attempts.target
        with placed(suite, "variants", name):
            self._digests = self._digest_requests()
        self.header = self._describe(git, cases_hash)
        self.earlier = Earlier(self.header.planned or 0)
        self.is_resumed = self.is_unchanged = False
        self._end = len(suite.cases[: options.limit]) * suite.settings.repetitions

    @property
    def folder(self) -> Path:
        return run_folder(self.options.out, self.header)

    def slots(self) -> Iterable[int]:
        """A shard takes whole cases, dealt out in turn."""
        number, total = self.options.shard or (1, 1)
        each = self.suite.settings.repetitions
        if total == 1:
            return range(self._end)
        starts = range((number - 1) * each, self._end, total * each)
        return (slot for start in starts for slot in range(start, start + each))

    def describe_ending(self) -> dict[str, Any]:
        """The header's keys once every slot is done. A part of the suite must not pass for a complete run."""
        beyond = set(self.earlier.needs[self._end :])
        if beyond <= {Need.NOTHING} or (self.is_resumed and self.header.status == "complete"):
            return {"status": "complete"}
        return {"status": "interrupted"} | ({} if Need.NOTHING in beyond else {"limit": self.options.limit})

    def count_needs(self) -> Counter[int]:
        return Counter(map(self.earlier.needs.__getitem__, self.slots()))

    def has_work(self) -> bool:
        return bool(self.count_needs().keys() - {Need.NOTHING})

    def job(self, slot: int) -> Attempt:
        index, repetition = divmod(slot, self.suite.settings.repetitions)
        need, earlier = self.earlier.needs[slot], self.earlier.read(slot)
        case, stamp = self.suite.cases[index], self._fingerprint(slot)
        return Attempt(case, repetition, stamp, earlier, need > Need.OUTPUT, need > Need.RETRY)

    def find_twin(self, runs: list[EarlierRun]) -> EarlierRun | None:
        """The latest run of the series, if it was started with just the same suite and settings."""
        git = self.header.git
        series = (run for run in runs if run.header.variant == self.name and run.branch == (git and git.branch))
        latest = next(series, None)
        if latest is None or latest.header.hashes.get("config") != self.header.hashes["config"]:
            return None
        is_same_commit = (latest.header.git and latest.header.git.commit) == (git and git.commit)
        return latest if (self.target.is_reusable or is_same_commit) and not latest.is_redacted else None

    def settle(self, runs: list[EarlierRun], open_experiment: str | None, locks: ExitStack) -> None:
        """Choose between a new run, resuming one and doing nothing, and find what can be reused.

        `open_experiment` is one that was cut short and is now being carried on, so its finished runs stand.
        """
        own = self._choose_own(runs, open_experiment)
        if own and not self._lock(own.folder, locks):
            own = None  # Another process is at work on it.
        is_fresh = self.options.fresh or bool(own and own.header.fresh and not own.is_sample)
        self._scan(own, [] if is_fresh else self._rank_sources(runs, own))
        if own and self._must_leave(own, open_experiment):
            own, self.earlier = None, Earlier(self.header.planned or 0)
            self._scan(None, [] if self.options.fresh else self._rank_sources(runs, None))
        if own:
            self.is_resumed, self.is_unchanged = True, own.has_ended and not self.has_work()
            kept = own.header.model_dump(exclude={"limit"}, exclude_unset=True) | {"fresh": is_fresh}
            self.header = own.header if self.is_unchanged else Header.model_validate(kept)
        elif min(self.earlier.needs) >= Need.RETRY:
            source = self.earlier.main_source()
            if (origin := source.reused_from or source.id) != self.header.id:
                self.header = self.header.model_copy(update={"reused_from": origin})

    def claim(self, locks: ExitStack) -> None:
        """Mark a new run as having a live writer."""
        if not self.is_resumed:
            self._lock(self.folder, locks)

    def _choose_own(self, runs: list[EarlierRun], open_experiment: str | None) -> EarlierRun | None:
        twin = self.find_twin(runs)
        if twin is None:
            return None
        header, wanted = twin.header, self.options.experiment
        experiment = header.experiment and header.experiment.id
        if wanted and experiment != wanted.id:
            return None
        if self.options.fresh and not header.fresh:
            return None
        if self.options.shard:  # The header speaks for whichever shard wrote it last, so only the results can tell.
            return twin if header.id == self.header.id or self._stands() else None
        return twin if self._stands() or _is_open(twin, open_experiment) else None

    def _must_leave(self, own: EarlierRun, open_experiment: str | None) -> bool:
        """Whether what the run turned out to hold calls for a new one after all."""
        if self.has_work():  # A graded copy would hide whatever is added to it.
            return any(own.folder.parent.glob(f"{own.folder.name}+*"))
        return not (self._stands() or _is_open(own, open_experiment))

    def _stands(self) -> bool:
        """Whether a run that has ended makes another needless."""
        return self.target.is_reusable and not self.options.fresh

    def _lock(self, folder: Path, locks: ExitStack) -> bool:
        """The system frees the lock when its process dies, however that happens."""
        path = folder / f".lock{self.options.shard[0] if self.options.shard else ''}"
        lock = FileLock(path, blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            return False
        locks.callback(_unlock, lock, path)
        return True

    def _rank_sources(self, runs: list[EarlierRun], own: EarlierRun | None) -> list[EarlierRun]:
        if not (self.target.is_reusable or self.attempts.is_paid):
            return []
        hashes = self.header.hashes
        if self.target.is_reusable:
            runs = [run for run in runs if run.header.hashes.get("variant") == hashes["variant"]]
        else:  # Only a model's grades of an identical output can be taken, and the latest whole run will have them.
            runs = [run for run in runs if run.header.variant == self.name and run is not own]
            runs = runs[: next((n for n, run in enumerate(runs, 1) if run.header.status == "complete"), None)]
        return sorted(
            (run for run in runs if run is not own),
            key=lambda run: (run.header.variant != self.name, run.header.hashes.get("config") != hashes["config"]),
        )

    def _scan(self, own: EarlierRun | None, others: list[EarlierRun]) -> None:
        if not own and not others:
            return
        wanted = {self._fingerprint(slot): slot for slot in range(len(self.earlier.needs))}
        for run in [*filter(None, [own]), *others]:
            for path, offset, result in run.lines():
                slot = wanted.get(result["fingerprints"]["run"])
                if slot is not None and self._fits_timeout(result, run.header):
                    self.earlier.note(slot, self._assess(slot, result, run is own), run, path, offset)
            wanted = {stamp: slot for stamp, slot in wanted.items() if not self.earlier.has(slot)}
            if not wanted:
                return

    def _assess(self, slot: int, result: Result, is_own: bool) -> Need:
        if not (is_own or self.target.is_reusable):
            return Need.OUTPUT
        case = self.suite.cases[slot // self.suite.settings.repetitions]
        graded = result["fingerprints"].get("grading")
        if graded is None or not (is_own or graded == self.attempts.grading_fingerprint(case, result)):
            return Need.GRADES
        if self.attempts.needs_retry(result):
            return Need.RETRY
        return Need.NOTHING if is_own else Need.COPY

    def _fits_timeout(self, result: Result, header: Header) -> bool:
        """Under another time limit, only an answer that came within the new one stands."""
        if header.settings.get("timeout") == self.target.timeout:
            return True
        return result.get("status") != "timeout" and (result.get("latency_s") or 0) < self.target.timeout

    def _digest_requests(self) -> bytes:
        """Cases with the same request are told apart by their order, so that each keeps an answer of its own."""
        # Code that is not reused has fingerprints only to find grades by, which its edits do not spoil.
        start = (self.target.identity if self.target.is_reusable else self.name).encode()
        digests = bytearray()
        seen: dict[bytes, int] = {}
        for case in self.suite.cases:
            digest = hashlib.sha256(start + dump_json(self.target.request(case))).digest()
            seen[digest] = repeats = seen.get(digest, -1) + 1
            digests += hashlib.sha256(b"%b%d" % (digest, repeats)).digest() if repeats else digest
        return bytes(digests)

    def _fingerprint(self, slot: int) -> str:
        index, repetition = divmod(slot, self.suite.settings.repetitions)
        digest = self._digests[index * _DIGEST_BYTES : (index + 1) * _DIGEST_BYTES]
        return hashlib.sha256(b"%b:%d" % (digest, repetition)).hexdigest()

    def _describe(self, git: Git | None, cases_hash: str) -> Header:
        settings, target = self.suite.settings, self.target
        stated: dict[str, Any] = {
            "suite": settings.name,
            "variant": self.name,
            "planned": len(self.suite.cases) * settings.repetitions,
            "primary_metric": self.attempts.primary,
            "metrics": {name: metric.model_dump() for name, metric in self.attempts.metrics.items()},
            "notes": "\n\n".join(filter(None, (settings.notes, target.variant.notes))),
            "settings": Redactor(self.attempts.credentials).value(target.describe()),
            "deterministic": settings.deterministic,
            "must_pass": settings.must_pass,
        }
        hashes = {
            "suite": fingerprint(cases_hash, self.attempts.grader, settings.repetitions),
            "cases": cases_hash,
            "variant": target.identity,
            "requests": hashlib.sha256(self._digests).hexdigest(),
        }
        nearby = {} if target.is_reusable else hash_files(_nearby_modules(target.code), self.suite.folder)
        prices = [
            scorer.price.model_dump()
            for scorer in self.attempts.scorers
            if isinstance(scorer, PaidScorer) and scorer.price
        ]
        hashes["config"] = fingerprint(stated, hashes, nearby, *prices)
        shared_id = stable_id(self.name, hashes["config"], job_key(git), self.options.fresh)
        run_id = shared_id if self.options.shard else new_id(self.name)
        if self.options.fresh:
            stated["fresh"] = True
        return Header(id=run_id, git=git, hashes=hashes, environment=describe_environment(), **stated)


def _is_open(run: EarlierRun, open_experiment: str | None) -> bool:
    return not run.has_ended or (run.header.experiment is not None and run.header.experiment.id == open_experiment)


def job_key(git: Git | None) -> list[str | None]:
    """What the shards of one run have in common, on whichever machines they run."""
    git = git or Git()
    return [git.commit, git.branch, next(filter(None, map(os.environ.get, _JOB_KEYS)), None)]


def _nearby_modules(code: list[Path]) -> Iterator[Path]:
    """What a variant's file is likely to import. A run is not resumed across an edit to these."""
    for folder in {file.parent for file in code if file.suffix == ".py"}:
        yield from folder.glob("*.py")
        for package in folder.glob("*/__init__.py"):
            yield from package.parent.rglob("*.py")


def _unlock(lock: FileLock, path: Path) -> None:
    with suppress(OSError):  # Windows cannot remove an open file, and filelock removes it there.
        path.unlink()
    lock.release()

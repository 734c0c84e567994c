"""Carries out a plan: many attempts at once, each result stored as soon as it exists."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any

from evalfolio.errors import RunError
from evalfolio.run_format.store import ResultLog
from evalfolio.runner.execution.attempts import Account, Attempt, Done
from evalfolio.runner.execution.spending import Allowance, Wallet
from evalfolio.runner.execution.writing import RunWriter
from evalfolio.runner.outcome import Counts, OnOutcome, Outcome, is_priced
from evalfolio.runner.planning.locks import lock_run
from evalfolio.runner.planning.plans import RunPlan
from evalfolio.runner.planning.provenance import now, writer_name
from evalfolio.runner.planning.reuse import Need, ResultReader
from evalfolio.runner.workers import work_through

Perform = Callable[[Attempt, Callable[[bytes], None]], Awaitable[Done]]

_UNKNOWN_COST = (
    "an attempt's cost is unknown, so the limit on cost cannot be kept. "
    "Add `price` to the variant and to any judge, and have an agent report its usage."
)


class Execution:
    """One variant's run, from its plan to its outcome."""

    def __init__(self, plan: RunPlan, perform: Perform, wallet: Wallet | None, progress: OnOutcome | None) -> None:
        self._plan, self._perform, self._wallet, self._progress = plan, perform, wallet, progress
        self._variant = plan.variant
        self.outcome = Outcome(plan.header, plan.folder, Counts(sum(plan.count_needs().values())), plan.is_unchanged)
        self._allowance = Allowance(wallet) if wallet else None
        self._reader = ResultReader(plan.stored)
        self._log: ResultLog | None = None
        self._models: set[str] = set()
        self._write_error: OSError | None = None

    async def run(self, concurrency: int, locks: ExitStack) -> Outcome:
        plan, outcome = self._plan, self.outcome
        with closing(self._reader):
            self._count_resumed()
            # A run that could not make one attempt is not started, or it would be the latest of its series.
            outcome.over_budget = self._is_out_of_money()
            if not plan.is_unchanged and not outcome.over_budget:
                if not plan.is_resumed:
                    lock_run(plan.folder, self._variant.options.shard, locks)
                header = plan.header.model_copy(update={"started_at": plan.header.started_at or now()})
                with RunWriter(plan.folder, header) as writer:
                    await self._fill_slots(concurrency)
                    self._conclude(writer)
                outcome.header = writer.header
        self._report()
        return outcome

    def _count_resumed(self) -> None:
        if not self._plan.is_resumed:
            return
        for slot in self._slots_needing({Need.NOTHING}):
            if result := self._reader.read(slot):
                self.outcome.counts.resumed += 1
                self._count(self._variant.attempts.summarise(result))

    def _slots_needing(self, wanted: set[Need]) -> Iterator[int]:
        needs = self._plan.stored.needs
        return (slot for slot in self._variant.slots() if needs[slot] in wanted)

    def _is_out_of_money(self) -> bool:
        if self._wallet and (self._wallet.has_refused or self._wallet.is_empty):
            return any(map(self._may_cost, self._plan.count_needs()))
        return False

    def _may_cost(self, need: int) -> bool:
        is_graded_by_model = self._variant.attempts.is_paid and need < Need.COPY
        return is_graded_by_model or (need == Need.OUTPUT and not self._variant.target.is_free)

    async def _fill_slots(self, concurrency: int) -> None:
        # Copies go first, since they are free: a run that stops early still has them all.
        slots = chain(self._slots_needing({Need.COPY}), self._slots_needing({Need.OUTPUT, Need.GRADES, Need.RETRY}))
        try:
            await work_through(slots, self._work, concurrency, until=self._has_stopped, report=self._report)
        except OSError as error:
            raise RunError(
                f"{error.filename or self._plan.folder}: {error.strerror or error}. "
                "The results so far are kept. Put that right and run the same command again."
            ) from None
        finally:
            self._close_log()

    def _has_stopped(self) -> bool:
        return self.outcome.fault is not None or self.outcome.over_budget

    async def _work(self, slot: int) -> None:
        allowance = self._allowance if self._allowance and self._may_cost(self._plan.stored.needs[slot]) else None
        if allowance and not await allowance.admit():
            self.outcome.over_budget = True
            return
        done = Done(None, None)
        try:
            if self._has_stopped():  # It may have, while this attempt waited to be admitted.
                return
            attempt = self._make_attempt(slot)
            perform = self._variant.attempts.perform if attempt.keeps_grades else self._perform
            done = await perform(attempt, self._store)
            self._accept(attempt, done)
        finally:
            if allowance:
                allowance.book(done.account.spent if done.account else ())

    def _make_attempt(self, slot: int) -> Attempt:
        variant, need = self._variant, self._plan.stored.needs[slot]
        return Attempt(
            variant.case_of(slot),
            variant.repetition_of(slot),
            variant.fingerprint_of(slot),
            self._reader.read(slot),
            keeps_output=need != Need.OUTPUT,
            keeps_grades=need == Need.COPY,
        )

    def _accept(self, attempt: Attempt, done: Done) -> None:
        outcome = self.outcome
        if done.line and done.account:
            self._store(done.line)
            if attempt.keeps_output:
                outcome.counts.reused += 1
            else:
                outcome.counts.executed += 1
            self._count(done.account)
        if done.fatal or (self._allowance and done.account and self._is_cost_unknown(done.account)):
            outcome.fault = outcome.fault or done.fatal or _UNKNOWN_COST

    def _is_cost_unknown(self, account: Account) -> bool:
        """Whether the budget cannot be kept. Code that reports no usage may well be free, but an agent is not."""
        if not all(map(is_priced, account.spent)):
            return True
        # An agent that was cut off had no chance to report.
        has_finished = account.is_scored and not account.has_failed
        return self._variant.target.is_never_free and has_finished and not account.usage

    def _store(self, line: bytes) -> None:
        if self._write_error:  # The file may end in half a line, which nothing must follow.
            raise self._write_error
        try:
            self._log = self._log or self._open_log()
            self._log.append(line)
        except OSError as error:
            self._write_error = error
            raise

    def _open_log(self) -> ResultLog:
        is_sole_writer = not (self._plan.is_resumed or self._variant.options.shard)
        return ResultLog(self._plan.folder, None if is_sole_writer else writer_name())

    def _close_log(self) -> None:
        try:
            if self._log:
                self._log.close()
        except OSError:
            if not self._write_error:  # On a full disk, the first fault is the one to report.
                raise

    def _count(self, account: Account) -> None:
        outcome = self.outcome
        if not account.is_scored:
            outcome.counts.unscored += 1
            outcome.first_unscored = outcome.first_unscored or account.error
        elif account.has_failed:
            outcome.counts.failed += 1
            outcome.first_failure = outcome.first_failure or account.error
        outcome.cost.add(account.usage)
        if account.grading_usage:
            outcome.grading_cost.add(account.grading_usage)
        if account.is_silent:
            outcome.spent.add(None)
        for usage in account.spent:
            outcome.spent.add(usage)
        if account.model and len(self._models) < 10:
            self._models.add(account.model)

    def _report(self) -> None:
        if self._progress:
            self._progress(self.outcome)

    def _conclude(self, writer: RunWriter) -> None:
        outcome, settings = self.outcome, writer.header.settings
        if self._models:
            settings = {**settings, "resolved_model": ", ".join(sorted(self._models))}
        if outcome.fault:
            writer.update(status="failed", settings=settings)
        elif outcome.over_budget:
            writer.update(status="interrupted", settings=settings)
        else:
            writer.update(settings=settings, **self._describe_ending())

    def _describe_ending(self) -> dict[str, Any]:
        """The header's keys once this command's slots are filled. Part of a suite must not pass for a complete run."""
        plan = self._plan
        beyond_limit = set(plan.stored.needs[self._variant.slot_limit :])
        if beyond_limit <= {Need.NOTHING} or (plan.is_resumed and plan.header.status == "complete"):
            return {"status": "complete"}
        if Need.NOTHING in beyond_limit:  # A command without the limit got further, and was cut short.
            return {"status": "interrupted"}
        return {"status": "interrupted", "limit": self._variant.options.limit}

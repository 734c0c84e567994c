"""Carries out a plan: many attempts at once, each result stored as soon as it exists."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, suppress

from evalfolio.errors import RunError
from evalfolio.run_format.store import ResultLog
from evalfolio.runner.execution.attempts import Account, Attempt, Done
from evalfolio.runner.execution.options import Budget, Counts, Outcome
from evalfolio.runner.execution.writing import RunWriter
from evalfolio.runner.planning.history import Need
from evalfolio.runner.planning.plans import Plan
from evalfolio.runner.planning.provenance import now, writer_name

Perform = Callable[[Attempt, Callable[[bytes], None]], Awaitable[Done]]
OnOutcome = Callable[[Outcome], None]

_REPORT_EVERY_S = 0.1
_ROUNDING_USD = 1e-12
_UNKNOWN_COST = (
    "an attempt's cost is unknown, so the limit on cost cannot be kept. "
    "Add `price` to the variant and to any judge, and have an agent report its usage."
)


class Allowance:
    """Admits an attempt only if it, and those in flight, would fit the budget at the average cost so far."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._in_flight = self._finished = self._paid = 0
        self._spent = 0.0
        self._settled = asyncio.Event()

    async def admit(self) -> bool:
        while not self._has_room():
            if not self._in_flight:
                self._budget.is_reached = True
                return False
            self._settled.clear()
            await self._settled.wait()
        self._in_flight += 1
        return True

    def settle(self, account: Account | None) -> None:
        before = self._budget.spent.usd
        for usage in account.spent if account else ():
            self._budget.spent.add(usage)
        self._spent += self._budget.spent.usd - before
        self._paid += self._budget.spent.usd > before
        self._in_flight -= 1
        self._finished += 1
        self._settled.set()

    def _has_room(self) -> bool:
        left = self._budget.limit_usd - self._budget.spent.usd
        if self._in_flight > self._finished:  # Start slowly, while little is known of what an attempt costs.
            return False
        return left > _ROUNDING_USD and (self._in_flight + 1) * self._spent / max(self._paid, 1) <= left + _ROUNDING_USD


class Execution:
    """One variant's run, from its plan to its outcome."""

    def __init__(self, plan: Plan, perform: Perform, progress: OnOutcome | None) -> None:
        self._plan, self._perform, self._progress = plan, perform, progress
        self.outcome = Outcome(plan.header, plan.folder, Counts(sum(plan.count_needs().values())), plan.is_unchanged)
        self._allowance = Allowance(plan.options.budget) if plan.options.budget else None
        self._log: ResultLog | None = None
        self._models: set[str] = set()
        self._next_report = 0.0
        self._write_error: OSError | None = None

    async def run(self, concurrency: int, locks: ExitStack) -> Outcome:
        plan, outcome = self._plan, self.outcome
        with closing(plan.earlier):
            self._count_resumed()
            if not plan.is_unchanged and not self._is_out_of_money():
                plan.claim(locks)
                header = plan.header.model_copy(update={"started_at": plan.header.started_at or now()})
                with RunWriter(plan.folder, header) as writer:
                    await self._work_through(concurrency)
                    self._conclude(writer)
                outcome.header = writer.header
        if self._progress:
            self._progress(outcome)
        return outcome

    def _count_resumed(self) -> None:
        earlier = self._plan.earlier
        for slot in self._plan.slots() if self._plan.is_resumed else ():
            if earlier.needs[slot] == Need.NOTHING and (result := earlier.read(slot)):
                self.outcome.counts.resumed += 1
                self._count(self._plan.attempts.summarise(result))

    def _is_out_of_money(self) -> bool:
        """A run that could not make one attempt is not started, or it would be the latest of its series."""
        budget, needs = self._plan.options.budget, self._plan.count_needs()
        if budget and (budget.is_reached or budget.limit_usd - budget.spent.usd <= _ROUNDING_USD):
            self.outcome.over_budget = any(map(self._may_cost, needs))
        return self.outcome.over_budget

    def _may_cost(self, need: int) -> bool:
        is_graded_by_model = self._plan.attempts.is_paid and need < Need.COPY
        return is_graded_by_model or (need == Need.OUTPUT and not self._plan.target.is_free)

    async def _work_through(self, concurrency: int) -> None:
        needs = self._plan.earlier.needs
        # What is free goes first, so that a run that stops early has all of it.
        slots = (
            slot
            for is_free in (True, False)
            for slot in self._plan.slots()
            if needs[slot] != Need.NOTHING and (needs[slot] == Need.COPY) is is_free
        )
        workers = [asyncio.create_task(self._work(slots)) for _ in range(concurrency)]
        try:
            await asyncio.gather(*workers)
        except OSError as error:
            raise RunError(
                f"{error.filename or self._plan.folder}: {error.strerror or error}. "
                "The results so far are kept. Put that right and run the same command again."
            ) from None
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
            if self._log:
                with suppress(OSError if self._write_error else ()):  # type: ignore[arg-type]
                    self._log.close()

    async def _work(self, slots: Iterator[int]) -> None:
        outcome, plan = self.outcome, self._plan
        for slot in slots:
            allowance = self._allowance if self._allowance and self._may_cost(plan.earlier.needs[slot]) else None
            if allowance and not await allowance.admit():
                outcome.over_budget = True
                return
            done = Done(None, None)
            try:
                if outcome.fault or outcome.over_budget:
                    return
                job = plan.job(slot)
                done = await (plan.attempts.perform if job.keeps_grades else self._perform)(job, self._store)
                self._accept(job, done)
            finally:
                if allowance:
                    allowance.settle(done.account)
            if time.monotonic() > self._next_report:
                await self._report()

    def _accept(self, job: Attempt, done: Done) -> None:
        outcome = self.outcome
        if done.line and done.account:
            self._store(done.line)
            if job.keeps_output:
                outcome.counts.reused += 1
            else:
                outcome.counts.executed += 1
            self._count(done.account)
        if done.fatal or (self._allowance and done.account and self._is_cost_unknown(done.account)):
            outcome.fault = outcome.fault or done.fatal or _UNKNOWN_COST

    def _is_cost_unknown(self, account: Account) -> bool:
        """An agent that was cut off had no chance to report, so only one that finished counts as silent."""
        is_silent = self._plan.target.is_never_free and account.is_scored and not (account.usage or account.has_failed)
        return is_silent or self.outcome.spent.unpriced > 0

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
        is_sole_writer = not (self._plan.is_resumed or self._plan.options.shard)
        return ResultLog(self._plan.folder, None if is_sole_writer else writer_name())

    def _count(self, account: Account) -> None:
        outcome = self.outcome
        if not account.is_scored:
            outcome.counts.unscored += 1
            outcome.first_unscored = outcome.first_unscored or account.error
        elif account.has_failed:
            outcome.counts.failed += 1
            outcome.first_failure = outcome.first_failure or account.error
        outcome.cost.add(account.usage)
        outcome.grading_cost.add(account.grading_usage)
        for usage in account.spent:
            outcome.spent.add(usage)
        if account.model and len(self._models) < 10:
            self._models.add(account.model)

    async def _report(self) -> None:
        self._next_report = time.monotonic() + _REPORT_EVERY_S
        if self._progress:
            self._progress(self.outcome)
        await asyncio.sleep(0)  # Attempts that never wait would otherwise keep Ctrl-C from being seen.

    def _conclude(self, writer: RunWriter) -> None:
        outcome, settings = self.outcome, writer.header.settings
        if self._models:
            settings = {**settings, "resolved_model": ", ".join(sorted(self._models))}
        if outcome.fault or outcome.over_budget:
            writer.update(status="failed" if outcome.fault else "interrupted", settings=settings)
        else:
            writer.update(settings=settings, **self._plan.describe_ending())

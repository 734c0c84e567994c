"""Running a suite."""

import asyncio
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from evalfolio.errors import RunError
from evalfolio.runner.execution.engine import Execution, Perform
from evalfolio.runner.execution.spending import Wallet
from evalfolio.runner.options import Options
from evalfolio.runner.outcome import OnOutcome, Outcome
from evalfolio.runner.planning.plans import Plan, RunPlan, plan_suite
from evalfolio.runner.planning.reuse import Need
from evalfolio.runner.suite.suites import Suite, load_suite

Value = TypeVar("Value")


def run(
    suite: str | Path | Mapping[str, Any],
    out: str | Path = "runs",
    *,
    variants: str | Sequence[str] = (),
    limit: int | None = None,
    concurrency: int | None = None,
    fresh: bool = False,
    max_cost: float | None = None,
    dask: str | None = None,
    shard: tuple[int, int] | None = None,
    progress: OnOutcome | None = None,
) -> list[Outcome]:
    """Run a suite, given as a file or as a mapping with the same keys, and say what became of each variant.

    Reaching `max_cost` is not an error: see `Outcome.over_budget`. Any other stop raises `RunError`.
    """
    names = [variants] if isinstance(variants, str) else variants
    options = Options(
        variants=names, limit=limit, concurrency=concurrency, fresh=fresh, max_cost=max_cost, dask=dask, shard=shard
    )
    outcomes = run_suite(load_suite(suite), Path(out), options, progress)
    raise_faults(outcomes)
    return outcomes


def run_suite(suite: Suite, store: Path, options: Options, progress: OnOutcome | None = None) -> list[Outcome]:
    """Run the variants one after another. One that meets a fatal fault stops, and the others go on."""
    with plan_suite(suite, store, options) as plan:
        if not options.dask:  # Workers use their own keys.
            for each in plan.runs:
                _check_ready(each)
        outcomes = run_to_end(_carry_out(plan, options, progress))
    first_stopped = next((outcome for outcome in outcomes if outcome.over_budget), None)
    if first_stopped and plan.budget:
        first_stopped.fault = first_stopped.fault or plan.budget.fault
    return outcomes


def raise_faults(outcomes: Sequence[Outcome]) -> None:
    if faults := [
        f"variant {outcome.header.variant!r} stopped: {outcome.fault}" for outcome in outcomes if outcome.fault
    ]:
        raise RunError("\n".join(faults))


def _check_ready(plan: RunPlan) -> None:
    """Find a missing key before any variant has spent money."""
    needs = plan.count_needs()
    if needs[Need.OUTPUT]:
        plan.variant.target.check_ready()
    if needs[Need.OUTPUT] or needs[Need.GRADES] or needs[Need.RETRY]:
        for scorer in plan.variant.attempts.scorers:
            scorer.check_ready()


async def _carry_out(plan: Plan, options: Options, progress: OnOutcome | None) -> list[Outcome]:
    outcomes = []
    wallet = Wallet(plan.budget.limit_usd) if plan.budget else None
    async with AsyncExitStack() as stack:
        # Held until every variant is done, or a second process would take the finished ones for its own.
        locks = stack.enter_context(ExitStack())
        cluster = None
        if options.dask and not all(each.is_unchanged for each in plan.runs):
            from evalfolio.runner.execution.cluster import connect

            cluster = await stack.enter_async_context(connect(options.dask, [each.variant for each in plan.runs]))
        for each in plan.runs:
            attempts, target = each.variant.attempts, each.variant.target
            perform: Perform = partial(cluster.perform, attempts) if cluster else attempts.perform
            stated = options.concurrency or target.variant.concurrency or each.variant.suite.settings.concurrency
            concurrency = stated or (await cluster.count_threads() if cluster else target.concurrency)
            try:
                outcomes.append(await Execution(each, perform, wallet, progress).run(concurrency, locks))
            finally:
                await attempts.close()
    return outcomes


def run_to_end(work: Coroutine[Any, Any, Value]) -> Value:
    """Where an event loop is already running, as in a notebook, the work gets a thread and a loop of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        is_loop_running = False
    else:
        is_loop_running = True
    if not is_loop_running:
        return asyncio.run(work)
    started: Future[asyncio.Task[Value]] = Future()

    async def watch() -> Value:
        task = asyncio.create_task(work)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as pool:
        finished = pool.submit(asyncio.run, watch())
        try:
            return finished.result()
        except KeyboardInterrupt:
            if not finished.done():
                task = started.result()
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
